import { secret } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { read, rule } from '../manifests/rbac.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const apiary = customType('bees.example.com', 'Apiary');
const key = (name) => secret('bees', name, { key: 'not-a-real-key' });

async function cleanup({ spec }, { api }) {
  const home = spec.apiaryRef && (await api.get(apiary.named(spec.apiaryRef.name, 'bees')));
  if (spec.apiaryRef && !home) throw new Error('could not look up the apiary');
  return false;
}

const project = sampleProject('bees', 'Hive', {
  controller: { cleanup },
  extraRules: [rule(apiary, read), rule(key('any'), read)],
});
const [meadow, orchard] = [
  apiary.named('meadow', 'bees'),
  apiary.named('orchard', 'bees', { spec: { paused: true } }),
];
const heath = apiary.named('heath', 'bees', { spec: { paused: false } });
const homeless = project.object('buckfast', { apiaryRef: { name: 'meadow' } });
const lockedOut = project.object('carniolan', { gateKeySecretName: 'gate-1' });
const resting = project.object('italian', { apiaryRef: { name: 'orchard' } });
// `roleName` and `serviceName` look like references to a Role and a Service, but are not.
const provided = project.object('russian', {
  apiaryRef: { name: 'heath' },
  gateKeySecretName: 'gate-2',
  roleName: 'pollinator',
  serviceName: 'honey',
});

/** A referenced object was deleted, or is paused. The controller reports that in its own words, or not at all. */
export const danglingReference = defineScenario({
  name: 'dangling-reference',
  crds: [...project.crds, apiary.crd],
  async install(cluster) {
    await project.install(cluster, homeless, lockedOut, resting, provided);
    await cluster.apply(meadow, orchard, heath, key('gate-1'), key('gate-2'));
  },
  async trigger(cluster) {
    for (const object of [meadow, key('gate-1'), homeless, lockedOut, resting, provided])
      await cluster.delete(object);
    await project.operator.logged(cluster, 'look up the apiary');
  },
  expected: [
    {
      code: 'prerequisite-missing',
      confidence: 'likely',
      objects: [homeless],
      mentions: ['Apiary bees/meadow'],
    },
    {
      code: 'prerequisite-missing',
      confidence: 'possible',
      objects: [lockedOut],
      mentions: ['Secret bees/gate-1'],
    },
    { code: 'paused', confidence: 'possible', objects: [resting], mentions: ['Apiary bees/orchard'] },
  ],
  twins: [provided],
  targets: [homeless, lockedOut, resting],
});
