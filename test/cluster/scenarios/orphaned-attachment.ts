import { createNamespace } from '../manifests/core.ts';
import { csiDriver } from '../operator/csi-driver.ts';
import { defineScenario } from '../scenario.ts';

const { operator, attachedVolume } = csiDriver('block');
const disk = attachedVolume('metrics', 'tsdb', 'retired-1');
const healthy = attachedVolume('metrics', 'wal', 'worker-1');

/** Incident E's symptom without a stale cache: the VolumeAttachment is real, and its Node was deleted. */
export const orphanedAttachment = defineScenario({
  name: 'orphaned-attachment',
  parts: { volume: disk.volume, attachment: disk.attachment, handle: disk.handle },
  async install(cluster) {
    await Promise.all([operator.install(cluster), createNamespace(cluster, 'metrics')]);
    await Promise.all([disk.install(cluster), healthy.install(cluster)]);
  },
  async trigger(cluster) {
    await cluster.delete(disk.claim);
    await cluster.delete(disk.volume);
    await operator.logged(cluster, 'is still attached to node');
    await cluster.waitFor(
      disk.volume,
      ({ metadata }) => !metadata.finalizers.includes('kubernetes.io/pv-protection'),
    );
  },
  expected: [{ code: 'node-unreachable', objects: [disk.volume], mentions: ['retired-1'] }],
  twins: [healthy.volume, healthy.attachment],
  targets: [disk.volume],
  clearsAt: 'data-loss',
});
