import { randomUUID } from 'node:crypto';
import { configMap } from '../manifests/core.ts';

/**
 * Resolves once the garbage collector runs and has seen every object of the sample's kind written so far.
 * An owner that is deleted before the garbage collector knows its dependents does not wait for them.
 */
export async function collectorCaughtUp(api, sample = configMap()) {
  const owner = { apiVersion: 'v1', kind: 'ConfigMap', name: 'absent', uid: randomUUID() };
  const canary = {
    ...sample,
    metadata: { namespace: 'kube-system', name: `canary-${owner.uid}`, ownerReferences: [owner] },
  };
  await api.create(canary);
  await api.waitGone(canary);
}
