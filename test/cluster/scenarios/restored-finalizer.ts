import { sampleProject, slowly } from '../operator/sample.ts';
import { admissionShows, allow, mutate, webhookBackend, webhookConfiguration } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('registry', 'Repository', { elects: false });
const { finalizer } = project;
const backend = webhookBackend('safeguards', 'finalizer-defaulter', ({ object }) => {
  const finalizers = object.metadata.finalizers ?? [];
  if (finalizers.includes(finalizer)) return allow();
  return mutate([{ op: 'add', path: '/metadata/finalizers', value: [...finalizers, finalizer] }]);
});
const labels = { 'safeguards.example.org/managed': 'true' };
const repository = project.object('base-images', {}, { labels });
const unselected = project.object('nightlies', slowly);

/** A defaulting webhook ignores the deletionTimestamp. Every finalizer removal returns 200 and changes nothing. */
export const restoredFinalizer = defineScenario({
  name: 'restored-finalizer',
  crds: project.crds,
  async install(cluster) {
    const [clientConfig] = await Promise.all([
      backend.install(cluster),
      project.install(cluster, repository, unselected),
    ]);
    const webhook = { name: 'finalizers.safeguards.example.org', type: project.type, labels, clientConfig };
    await cluster.apply(webhookConfiguration('Mutating', 'ensure-finalizers', webhook));
    await admissionShows(cluster, repository, `"finalizers":["${finalizer}"]`, {
      metadata: { finalizers: null },
    });
  },
  async trigger(cluster) {
    await cluster.delete(repository);
    await cluster.delete(unselected);
  },
  expected: [{ code: 'admission-denied', objects: [repository], mentions: ['ensure-finalizers'] }],
  twins: [unselected],
  targets: [repository],
});
