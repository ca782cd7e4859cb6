import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { workLoop } from '../../cluster/api/work-loop.ts';
import { manifest } from '../../cluster/manifests/core.ts';
import { NODE_NAME } from '../machine/confine.ts';

export const STORAGE_CLASS = 'directory';
const PROVISIONER = 'directory.example.com';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
const FINALIZER = 'external-provisioner.volume.kubernetes.io/finalizer';

const volume = (name, fields) => manifest('v1', 'PersistentVolume', undefined, name, fields);

async function provision(api, { metadata: { namespace, name, uid, deletionTimestamp }, spec }) {
  if (spec.storageClassName !== STORAGE_CLASS || spec.volumeName || deletionTimestamp) return;
  if (await api.exists(volume(`pvc-${uid}`))) return;
  const path = join('/var/lib/disks', uid);
  mkdirSync(path, { recursive: true });
  const onNode = { key: 'kubernetes.io/hostname', operator: 'In', values: [NODE_NAME] };
  await api.create(
    volume(`pvc-${uid}`, {
      metadata: { annotations: { [PROVISIONED_BY]: PROVISIONER }, finalizers: [FINALIZER] },
      spec: {
        storageClassName: STORAGE_CLASS,
        accessModes: spec.accessModes,
        capacity: spec.resources.requests,
        persistentVolumeReclaimPolicy: 'Delete',
        claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name, uid },
        local: { path },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } },
      },
    }),
  );
}

async function reclaim(api, found) {
  const { metadata, spec, status } = found;
  if (metadata.annotations?.[PROVISIONED_BY] !== PROVISIONER) return;
  if (spec.persistentVolumeReclaimPolicy === 'Delete') {
    if (status.phase !== 'Released') return;
    // As a CSI provisioner does, delete the disk before the PV.
    rmSync(spec.local.path, { recursive: true, force: true });
    if (!metadata.deletionTimestamp) return api.delete(found, { preconditions: { uid: metadata.uid } });
  }
  if (!metadata.finalizers?.includes(FINALIZER)) return;
  const finalizers = metadata.finalizers.filter((each) => each !== FINALIZER);
  await api.patch(found, { metadata: { finalizers, resourceVersion: metadata.resourceVersion } });
}

/** A stand-in provisioner whose disks are directories. The kubelet mounts them, and the policy Delete destroys them. */
export async function startProvisioner({ api, onStop }) {
  await api.create(
    manifest('storage.k8s.io/v1', 'StorageClass', undefined, STORAGE_CLASS, { provisioner: PROVISIONER }),
  );
  const stopping = new AbortController();
  onStop(() => stopping.abort());
  const watch = (kind, reconcile) =>
    workLoop({ api, type: { apiVersion: 'v1', kind }, signal: stopping.signal, reconcile });
  // The PV controller names the provisioner only after it has found no PV that fits, such as a reserved one.
  const asked = ({ metadata }) => metadata.annotations?.['volume.kubernetes.io/storage-provisioner'];
  void watch('PersistentVolumeClaim', async (claim) => asked(claim) && provision(api, claim));
  void watch('PersistentVolume', (found) => reclaim(api, found));
}
