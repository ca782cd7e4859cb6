import { createNamespace, pod, runPod } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { read, rule } from '../manifests/rbac.ts';
import { runSlowPod, slowPod } from '../manifests/slow-pod.ts';
import { csiDriver } from '../operator/csi-driver.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { defineScenario } from '../scenario.ts';

const namespace = 'warehouse';
const csi = csiDriver('san');
const disk = csi.attachedVolume(namespace, 'facts', 'retired-2');
const { claim, volume } = disk;
const loader = pod(namespace, 'loader', { volumes: [disk.mount] });

const annotations = { 'api-approved.kubernetes.io': 'unapproved, a stand-in for tests' };
const snapshotType = customType('snapshot.storage.k8s.io', 'VolumeSnapshot', { annotations });
const snapshot = snapshotType.named('before-upgrade', namespace, {
  spec: { source: { persistentVolumeClaimName: 'facts' } },
});

// The same chain, but the Node exists, the pod is terminating and the VolumeSnapshot is ready.
const sound = csi.attachedVolume(namespace, 'dimensions', 'worker-1');
const leaving = slowPod(namespace, 'exporter', { nodeName: 'worker-1', volumes: [sound.mount] });
const taken = snapshotType.named('nightly', namespace, {
  spec: { source: { persistentVolumeClaimName: 'dimensions' } },
});
const twins = [leaving, sound.claim, sound.volume];

async function noSnapshotPending({ metadata }, { api }) {
  const snapshots = await api.list(snapshotType, { namespace: metadata.namespace });
  return snapshots.every(
    ({ spec, status }) => status?.readyToUse || spec.source.persistentVolumeClaimName !== metadata.name,
  );
}

const snapshotter = defineOperator({
  namespace: 'snapshots',
  name: 'snapshot-controller',
  manager: 'snapshot-controller',
  logShape: 'klog',
  leaseName: 'snapshot-controller-leader',
  rules: [snapshotType, claim].map((type) => rule(type, [...read, 'update', 'patch'])),
  controllers: [
    {
      type: snapshotType,
      namespace,
      finalizer: 'snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection',
    },
    {
      type: claim,
      namespace,
      finalizer: 'snapshot.storage.kubernetes.io/pvc-as-source-protection',
      cleanup: noSnapshotPending,
    },
  ],
});

/**
 * A PV waits for its PVC and for a VolumeAttachment to a missing Node. The PVC waits for a pod and a
 * VolumeSnapshot.
 */
export const storageChain = defineScenario({
  name: 'storage-chain',
  crds: [snapshotType.crd],
  parts: { claim, volume, attachment: disk.attachment, handle: disk.handle, pod: loader, snapshot },
  async install(cluster) {
    await Promise.all([
      csi.operator.install(cluster),
      snapshotter.install(cluster),
      createNamespace(cluster, namespace),
    ]);
    await Promise.all([disk.install(cluster), sound.install(cluster)]);
    await Promise.all([runPod(cluster, loader), runSlowPod(cluster, leaving)]);
    await createManaged(cluster, [snapshot, taken]);
    await cluster.patch(taken, { status: { readyToUse: true } }, 'status');
    await cluster.patch(snapshot, { status: { readyToUse: false } }, 'status');
    for (const each of [claim, sound.claim])
      await cluster.waitFor(each, ({ metadata }) => metadata.finalizers.length === 2);
  },
  async trigger(cluster) {
    for (const each of [claim, volume, ...twins]) await cluster.delete(each);
    await cluster.waitFor(sound.claim, ({ metadata }) => metadata.finalizers.length === 1);
  },
  expected: [
    { code: 'in-use', objects: [claim, volume], mentions: ['loader'] },
    { code: 'in-use', objects: [claim, volume], mentions: ['before-upgrade'] },
    { code: 'node-unreachable', objects: [volume], mentions: ['retired-2'] },
  ],
  twins,
  targets: [claim, volume],
  clearsAt: 'data-loss',
});
