import { ownerReference } from '../api/ref.ts';
import { lease, microTime } from '../manifests/lease.ts';
import { sleep } from '../wait.ts';

export const node = (name, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, ...metadata, labels: { 'kubernetes.io/hostname': name, ...metadata.labels } },
});

/**
 * Registers a Node, and renews its Lease until the signal aborts. The Node is Ready unless `state.notReady` is set.
 */
export async function registerNode(api, manifest, logPort, signal, state = {}) {
  const { name } = manifest.metadata;
  const registered = await api.apply(manifest);
  const nodeLease = lease('kube-node-lease', name, name, state.leaseSeconds ?? 40);
  nodeLease.metadata.ownerReferences = [ownerReference(registered, { blockOwnerDeletion: undefined })];

  function postStatus() {
    const now = new Date().toISOString();
    const ready = state.notReady
      ? { type: 'Ready', status: 'False', reason: 'KubeletNotReady', message: state.notReady }
      : { type: 'Ready', status: 'True', reason: 'KubeletReady' };
    const status = {
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: logPort } },
      conditions: [{ ...ready, lastHeartbeatTime: now, lastTransitionTime: now }],
    };
    return api.patch(manifest, { status }, 'status');
  }

  async function beat() {
    await api.patch(nodeLease, { spec: { renewTime: microTime() } });
    // After an API server outage, the node controller may have marked this node as unreachable.
    const { status } = await api.get(manifest);
    if (
      !status.conditions.some((c) => c.type === 'Ready' && c.status === (state.notReady ? 'False' : 'True'))
    )
      await postStatus();
  }

  await postStatus();
  await api.apply(nodeLease);
  void (async () => {
    for (await sleep(3000, signal); !signal.aborted; await sleep(3000, signal)) await beat().catch(() => {});
  })();
  return registered;
}
