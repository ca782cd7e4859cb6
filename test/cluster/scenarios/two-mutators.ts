import { sampleProject, slowly } from '../operator/sample.ts';
import { admissionShows, allow, mutate, webhookBackend, webhookConfiguration } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('atlas', 'Chart', { elects: false });
const { finalizer, type } = project;
let probes = 0;

function answer({ object, dryRun }) {
  if (object.metadata.labels.shaky) {
    // An answer to another request is a failed call. Of any two probes in a row, one gets through.
    return dryRun && object.metadata.deletionTimestamp && probes++ % 2 === 0 ? { uid: 'lost' } : allow();
  }
  const finalizers = object.metadata.finalizers ?? [];
  if (finalizers.includes(finalizer)) return allow();
  return mutate([{ op: 'add', path: '/metadata/finalizers', value: [...finalizers, finalizer] }]);
}

const innocent = webhookBackend('surveyors', 'annotator');
const guilty = webhookBackend('surveyors', 'keeper', answer);
const coast = project.object('coast', {}, { labels: { surveyed: 'true' } });
const shaky = project.object('delta', slowly, { labels: { shaky: 'true' } });

/** Two mutating webhooks see an update, and one puts the finalizer back. The twin's webhook only drops a call. */
export const twoMutators = defineScenario({
  name: 'two-mutators',
  crds: project.crds,
  async install(cluster) {
    await project.install(cluster, coast, shaky);
    const [first, second] = await Promise.all([innocent.install(cluster), guilty.install(cluster)]);
    const hook = (flavour, name, labels, clientConfig) =>
      webhookConfiguration(flavour, name, {
        name: `${name}.surveyors.example.org`,
        type,
        labels,
        clientConfig,
        // On a busy machine, a call that times out would be a second failure beside the one that is staged.
        timeoutSeconds: 30,
      });
    await cluster.apply(
      hook('Validating', 'checks', shaky.metadata.labels, second),
      hook('Mutating', 'annotate', coast.metadata.labels, first),
      hook('Mutating', 'keep', coast.metadata.labels, second),
    );
    await admissionShows(cluster, coast, `"finalizers":["${finalizer}"]`, { metadata: { finalizers: null } });
  },
  async trigger(cluster) {
    await cluster.delete(coast);
    await cluster.delete(shaky);
  },
  expected: [
    {
      code: 'admission-denied',
      confidence: 'likely',
      objects: [coast],
      mentions: ['suspects', 'annotate.surveyors', 'keep.surveyors'],
    },
  ],
  twins: [shaky],
  targets: [coast],
});
