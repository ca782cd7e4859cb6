import { createNamespace } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { read, rule } from '../manifests/rbac.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const boat = customType('marina.example.com', 'Boat');
const ferry = customType('ferries.example.org', 'Ferry');

/** Keeps the finalizer while any object refers to the BerthClass. `spec.manner` sets what the controller reports. */
async function cleanup({ metadata, spec }, { api }) {
  if (spec.manner === 'broken') throw new Error('the harbour office answered 503');
  if (spec.manner === 'slow') return false;
  const moored = [...(await api.list(boat)), ...(await api.list(ferry))].filter((each) =>
    JSON.stringify([each.spec, each.status]).includes(`"${metadata.name}"`),
  );
  if (moored.length > 0 && spec.manner === 'curt')
    throw new Error(`not with ${moored.length} boats alongside`);
  return moored.length === 0;
}

const project = sampleProject('marina', 'BerthClass', {
  controller: { cleanup },
  extraRules: [rule(boat, read), rule(ferry, read)],
});
const [north, south, east, west, inner] = Object.entries({
  north: 'silent',
  south: 'curt',
  east: 'silent',
  west: 'broken',
  inner: 'slow',
}).map(([name, manner]) => project.object(name, { manner }));
const users = [
  boat.named('heron', 'marina', { spec: { berthClassName: 'north' } }),
  boat.named('tern', 'marina', { spec: { moorings: { berthClassRefs: [{ name: 'south' }] } } }),
  ferry.named('islander', 'crossings', {
    spec: { home: { kind: 'BerthClass', namespace: 'marina', name: 'east' } },
  }),
  boat.named('plover', 'marina', { spec: { berthClassRef: { name: 'west' } } }),
  // Not references to `inner`: the first is in another namespace, and "channel" is not a kind.
  boat.named('gannet', 'crossings', { spec: { berthClassRef: { name: 'inner' } } }),
  boat.named('skua', 'marina', { spec: { channelName: 'inner' } }),
];

/** Live objects refer to a terminating one, in each form of reference. An unrelated error still wins as the cause. */
export const referenced = defineScenario({
  name: 'referenced',
  crds: [...project.crds, boat.crd, ferry.crd],
  async install(cluster) {
    await Promise.all([
      project.install(cluster, north, south, east, west, inner),
      createNamespace(cluster, 'crossings'),
    ]);
    await cluster.apply(users);
  },
  async trigger(cluster) {
    for (const berth of [north, south, east, west, inner]) await cluster.delete(berth);
    await project.operator.logged(cluster, 'alongside');
    await project.operator.logged(cluster, 'harbour office');
  },
  expected: [
    { code: 'in-use', confidence: 'possible', objects: [north], mentions: ['heron', 'spec.berthClassName'] },
    { code: 'in-use', confidence: 'likely', objects: [south], mentions: ['tern', 'alongside'] },
    { code: 'in-use', confidence: 'possible', objects: [east], mentions: ['crossings/islander'] },
    { code: 'controller-error', objects: [west], mentions: ['503'] },
  ],
  twins: [inner],
  targets: [north, south, east, west],
});
