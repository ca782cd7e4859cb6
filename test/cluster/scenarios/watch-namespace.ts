import { createNamespace } from '../manifests/core.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

function covers({ metadata }, { pod }) {
  const watched = pod.spec.containers[0].env?.find(({ name }) => name === 'WATCH_NAMESPACE')?.value;
  return !watched || watched === metadata.namespace;
}

const project = sampleProject('redis', 'Redis', { controller: { covers } });
const { operator } = project;
const outside = project.type.named('sessions', 'storefront');
const inside = project.object('rate-limits', slowly);

/** The operator was narrowed to one namespace after it had put its finalizer on objects elsewhere. */
export const watchNamespace = defineScenario({
  name: 'watch-namespace',
  crds: project.crds,
  async install(cluster) {
    await createNamespace(cluster, 'storefront');
    await project.install(cluster, outside, inside);
  },
  async trigger(cluster) {
    await operator.rollOut(cluster, { env: [{ name: 'WATCH_NAMESPACE', value: 'redis' }] });
    await operator.rolledOut(cluster);
    await cluster.delete(outside);
    await cluster.delete(inside);
    await operator.logged(cluster, 'Draining');
  },
  expected: [{ code: 'controller-ignoring', objects: [outside], mentions: ['WATCH_NAMESPACE'] }],
  twins: [inside],
  targets: [outside],
});
