import { ownerReference } from '../api/ref.ts';
import { collectorCaughtUp } from '../control-plane/collector.ts';
import { configMap, createNamespace } from '../manifests/core.ts';
import { drain } from '../operator/controller.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { slowly } from '../operator/sample.ts';
import { admissionShows, deny, webhookBackend, webhookConfiguration } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';

const backend = webhookBackend('change-control', 'freeze', () => deny('released configuration is frozen'));
const labels = { 'change-control.example.org/frozen': 'true' };
const owner = configMap('releases', 'release-7');
const dependent = configMap('releases', 'release-7-values');

// The webhook does not select this owner's dependent. A slow operator keeps the owner Terminating after orphaning.
const draft = configMap('releases', 'release-8');
const archiver = defineOperator({
  namespace: 'release-archive',
  manager: 'release-archiver',
  controllers: [
    {
      type: draft,
      namespace: 'releases',
      finalizer: 'release-archive.example.org/archive',
      covers: ({ metadata }) => metadata.name === draft.metadata.name,
      cleanup: (object, context) => drain({ ...object, spec: slowly }, context),
    },
  ],
});

async function installDraft(cluster) {
  await archiver.install(cluster);
  await createManaged(cluster, [draft]);
  const ownerReferences = [ownerReference(await cluster.get(draft), { blockOwnerDeletion: false })];
  await cluster.apply(configMap('releases', 'release-8-values', { metadata: { ownerReferences } }));
}

/** Orphaning has to edit each dependent, blocking or not, and a webhook forbids that. */
export const stuckOrphan = defineScenario({
  name: 'stuck-orphan',
  async install(cluster) {
    const [clientConfig] = await Promise.all([
      backend.install(cluster),
      createNamespace(cluster, 'releases'),
    ]);
    const ownerReferences = [ownerReference(await cluster.apply(owner), { blockOwnerDeletion: false })];
    await cluster.apply(
      configMap('releases', dependent.metadata.name, { metadata: { labels, ownerReferences } }),
    );
    const webhook = { name: 'freeze.change-control.example.org', type: dependent, labels, clientConfig };
    await cluster.apply(webhookConfiguration('Validating', 'change-freeze', webhook));
    await admissionShows(cluster, dependent, 'is frozen');
    await installDraft(cluster);
    await collectorCaughtUp(cluster);
  },
  async trigger(cluster) {
    for (const each of [owner, draft]) await cluster.delete(each, { propagationPolicy: 'Orphan' });
    await cluster.waitFor(draft, ({ metadata }) => !metadata.finalizers.includes('orphan'));
  },
  expected: [{ code: 'admission-denied', objects: [owner], mentions: ['change-freeze'] }],
  twins: [draft],
  targets: [owner],
});
