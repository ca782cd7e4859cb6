import { randomUUID } from 'node:crypto';
import { configMap } from '../manifests/core.ts';

/**
 * Resolves once the garbage collector runs and has seen every ConfigMap written so far. An owner that
 * is deleted before the collector knows its dependents does not wait for them.
 */
export async function collectorCaughtUp(api) {
  const owner = { apiVersion: 'v1', kind: 'ConfigMap', name: 'absent', uid: randomUUID() };
  const canary = configMap('kube-system', `canary-${owner.uid}`, { metadata: { ownerReferences: [owner] } });
  await api.create(canary);
  await api.waitGone(canary);
}
