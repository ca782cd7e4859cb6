import { ownerReference } from '../api/ref.ts';
import { createNamespace, pod, runPod, secret } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { controllerRules, read, rule } from '../manifests/rbac.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { defineScenario } from '../scenario.ts';

const namespace = 'opera';
const group = 'opera.example.com';
const finalizer = `${group}/in-use`;
const [stage, rig] = ['Stage', 'LightingRig'].map((kind) => customType(group, kind, { scope: 'Cluster' }));
const [booking, show, booth] = ['Booking', 'Show', 'Booth'].map((kind) => customType(group, kind));

const lit = (name, rigName) =>
  stage.named(name, undefined, { spec: { zones: [{ rigs: [{ name: rigName, channels: 12 }] }] } });
const [grand, studio, attic] = [lit('grand', 'flood'), lit('studio', 'spot'), lit('attic', 'flood')];
const [flood, spot, strobe] = ['flood', 'spot', 'strobe'].map((name) => rig.named(name));
// A Booking only refers to a Stage. The blocker is the Show that was granted the Stage.
const matinees = booking.named('matinees', namespace, { spec: { stage: 'grand', mood: 'attic' } });
const tempest = show.named('tempest', namespace, { spec: { bookingName: 'matinees' } });
const [alto, tenor, soloist] = ['alto', 'tenor', 'soloist'].map((name) =>
  pod(namespace, name, { metadata: { finalizers: [finalizer] } }),
);
const [sound, prompt] = ['sound', 'prompt'].map((name) =>
  booth.named(name, namespace, { spec: { doorSecret: `${name}-door` } }),
);
const door = (name) => secret(namespace, name, { code: 'not-a-real-code' });

/** Like a real controller, logs every reconcile and nearby objects, but never why it waits. */
const reconciling = (type, isFree) => ({
  type,
  finalizer,
  async cleanup(object, context) {
    context.log({ object, message: `Reconcile ${type.kind}` });
    context.log({ object, message: 'Booking update event' });
    return isFree(object, context.api);
  },
});

/** The twins are merely slow, so nothing here ever ends. */
const never = () => false;

async function lockBooth({ spec }, api) {
  if (await api.get(door(spec.doorSecret))) return false;
  throw new Error(`locking up: could not read secret: "${namespace}/${spec.doorSecret}"`);
}

const operator = defineOperator({
  namespace: 'opera-system',
  name: 'stage-manager',
  manager: 'stage-manager',
  rules: [
    ...[stage, rig, booking, show, booth].flatMap(controllerRules),
    rule(alto, read),
    rule(alto, ['update'], { resourceNames: ['alto', 'tenor', 'soloist'] }),
    rule(door('any'), ['get']),
  ],
  controllers: [
    ...[stage, rig, show].map((type) => reconciling(type, never)),
    { ...reconciling(alto, never), namespace },
    reconciling(booth, lockBooth),
  ],
  background: async ({ log }) =>
    log({ message: 'Refreshing the programme', error: 'the printer is offline' }),
});

/**
 * References that only their values reveal, a pod that is kept for its group, and a plain field whose Secret was
 * deleted.
 */
export const namedByValue = defineScenario({
  name: 'named-by-value',
  crds: [stage, rig, booking, show, booth].map(({ crd }) => crd),
  async install(cluster) {
    await Promise.all([operator.install(cluster), createNamespace(cluster, namespace)]);
    await Promise.all([alto, tenor, soloist].map((each) => runPod(cluster, each)));
    const ownedBy = async (name, ...pods) => {
      const owners = await Promise.all(pods.map((each) => cluster.get(each)));
      const ownerReferences = owners.map((each) => ownerReference(each, { controller: undefined }));
      return show.named(name, namespace, { metadata: { ownerReferences } });
    };
    const shows = [tempest, await ownedBy('duet', alto, tenor), await ownedBy('recital', soloist)];
    await cluster.apply(matinees, door('sound-door'), door('prompt-door'));
    await createManaged(cluster, [grand, studio, attic, flood, spot, strobe, sound, prompt, ...shows]);
    await cluster.patch(tempest, { status: { granted: { stage: 'grand' } } }, 'status');
  },
  async trigger(cluster) {
    for (const object of [door('sound-door'), grand, attic, spot, strobe, alto, soloist, sound, prompt])
      await cluster.delete(object);
    for (const each of [alto, soloist])
      await cluster.waitFor(each, ({ metadata }) => metadata.deletionGracePeriodSeconds === 0);
    await operator.logged(cluster, 'locking up');
  },
  expected: [
    {
      code: 'in-use',
      confidence: 'possible',
      objects: [grand],
      mentions: ['Show opera/tempest', 'status.granted.stage', 'Booking opera/matinees'],
    },
    { code: 'in-use', objects: [spot], mentions: ['Stage studio', 'spec.zones.rigs.name'] },
    { code: 'in-use', objects: [alto], mentions: ['Show opera/duet'] },
    { code: 'prerequisite-missing', objects: [sound], mentions: ['Secret opera/sound-door'] },
  ],
  twins: [attic, strobe, soloist, prompt],
  targets: [grand, spot, alto, sound],
});
