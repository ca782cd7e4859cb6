import { manifest } from './core.ts';

/** A PVC and the CSI PV that was provisioned for it, with reclaim policy Delete. */
export function provisionedVolume(namespace, name, { driver = 'disk.csi.example.com', finalizers } = {}) {
  const common = { accessModes: ['ReadWriteOnce'], storageClassName: 'standard' };
  const handle = `vol-${namespace}-${name}`;
  const volume = manifest('v1', 'PersistentVolume', undefined, `pvc-${namespace}-${name}`, {
    metadata: { annotations: { 'pv.kubernetes.io/provisioned-by': driver }, finalizers },
    spec: {
      ...common,
      capacity: { storage: '10Gi' },
      persistentVolumeReclaimPolicy: 'Delete',
      csi: { driver, volumeHandle: handle },
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name },
    },
  });
  const claim = manifest('v1', 'PersistentVolumeClaim', namespace, name, {
    spec: { ...common, resources: { requests: { storage: '10Gi' } }, volumeName: volume.metadata.name },
  });
  return {
    claim,
    volume,
    handle,
    /** For a pod's `volumes`. */
    mount: { name: 'data', persistentVolumeClaim: { claimName: name } },
    async install(cluster) {
      await cluster.apply(volume, claim);
      await cluster.waitFor(claim, ({ status }) => status.phase === 'Bound');
    },
  };
}
