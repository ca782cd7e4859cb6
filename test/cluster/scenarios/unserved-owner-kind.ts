import { randomUUID } from 'node:crypto';
import { ownerReference } from '../api/ref.ts';
import { collectorCaughtUp } from '../control-plane/collector.ts';
import { configMap, createNamespace } from '../manifests/core.ts';
import { defineScenario } from '../scenario.ts';

const owner = configMap('portal', 'theme');
const upgraded = configMap('portal', 'fonts');
const live = configMap('portal', 'layout');
const unserved = {
  apiVersion: 'apps.retired.example.org/v1beta1',
  kind: 'Application',
  name: 'portal',
  uid: randomUUID(),
};

/**
 * A blocking dependent has a second owner whose kind or version is not served, so the garbage collector cannot
 * check it.
 */
export const unservedOwnerKind = defineScenario({
  name: 'unserved-owner-kind',
  async install(cluster) {
    await createNamespace(cluster, 'portal');
    for (const parent of [owner, upgraded, live]) {
      const second =
        parent === upgraded ? { ...unserved, apiVersion: 'apps/v1beta2', kind: 'Deployment' } : unserved;
      const ownerReferences = [ownerReference(await cluster.apply(parent)), second];
      await cluster.apply(
        configMap('portal', `${parent.metadata.name}-assets`, { metadata: { ownerReferences } }),
      );
    }
    await collectorCaughtUp(cluster);
  },
  async trigger(cluster) {
    for (const parent of [owner, upgraded]) await cluster.delete(parent, { propagationPolicy: 'Foreground' });
  },
  expected: [
    { code: 'invalid-owner-reference', objects: [owner], mentions: ['theme-assets', 'Application'] },
    { code: 'invalid-owner-reference', objects: [upgraded], mentions: ['apps/v1beta2'] },
  ],
  twins: [live],
  targets: [owner, upgraded],
  clearsAt: 'repair',
});
