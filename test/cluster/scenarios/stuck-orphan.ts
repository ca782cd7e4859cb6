import { ownerReference } from '../api/ref.ts';
import { collectorCaughtUp } from '../control-plane/collector.ts';
import { configMap, createNamespace } from '../manifests/core.ts';
import { admissionShows, deny, webhookBackend, webhookConfiguration } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';

const backend = webhookBackend('change-control', 'freeze', () => deny('released configuration is frozen'));
const labels = { 'change-control.example.org/frozen': 'true' };
const owner = configMap('releases', 'release-7');
const dependent = configMap('releases', 'release-7-values');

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
    await collectorCaughtUp(cluster);
  },
  trigger: (cluster) => cluster.delete(owner, { propagationPolicy: 'Orphan' }),
  expected: [{ code: 'admission-denied', objects: [owner], mentions: ['change-freeze'] }],
  targets: [owner],
});
