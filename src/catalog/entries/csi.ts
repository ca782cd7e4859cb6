import { cite } from '../cite.ts';
import type { CatalogController, CatalogEntry } from '../entry.ts';

// Managed clusters often run the controller half of their own CSI drivers beside the API server.
const provisioner: CatalogController = {
  description: "the provisioner sidecar of the CSI driver's controller",
  runs: 'maybe-outside',
  containers: ['csi-provisioner', 'external-provisioner'],
  perCsiDriver: true,
};

const snapshotController: CatalogController = {
  description: 'snapshot-controller',
  runs: 'maybe-outside',
  workloads: ['*snapshot-controller'],
  namespaces: ['kube-system'],
};

const snapshotter = cite('kubernetes-csi/external-snapshotter', 'pkg/utils/util.go');

export const csi: CatalogEntry[] = [
  {
    finalizer: 'external-provisioner.volume.kubernetes.io/finalizer',
    project: 'CSI',
    controller: provisioner,
    cleansUp: "the PV's disk",
    loss: 'external',
    loses: 'The disk is orphaned at the storage provider.',
    releases: [
      {
        setting: { field: 'spec.persistentVolumeReclaimPolicy', value: 'Retain' },
        effect: 'Keeps the disk. A running provisioner then removes the finalizer from the PV.',
      },
    ],
    sources: cite('kubernetes-sigs/sig-storage-lib-external-provisioner', 'controller/controller.go'),
  },
  {
    finalizer: 'provisioner.storage.kubernetes.io/cloning-protection',
    project: 'CSI',
    controller: provisioner,
    cleansUp: 'nothing; it waits while the PVC is being cloned',
    loss: 'data',
    loses: 'The clone in progress may fail, and its source PVC is deleted.',
    advice: 'Wait for the Pending PVC that clones this PVC to bind.',
    adviceRisk: 'repair',
    sources: cite('kubernetes-csi/external-provisioner', 'pkg/controller/clone_controller.go'),
  },
  {
    finalizer: 'provisioner.storage.kubernetes.io/volumesnapshot-as-source-protection',
    project: 'CSI',
    controller: { ...provisioner, sweepSeconds: 300 },
    cleansUp: 'nothing; it waits while a volume is provisioned from the snapshot',
    loss: 'data',
    loses: 'The restore in progress may fail, and its source VolumeSnapshot is deleted.',
    advice: 'Wait for the Pending PVC that restores this VolumeSnapshot to bind.',
    adviceRisk: 'repair',
    sources: cite('kubernetes-csi/external-provisioner', 'pkg/controller/controller.go'),
  },
  {
    finalizer: 'external-attacher/*',
    project: 'CSI',
    controller: {
      description: 'the attacher sidecar of the CSI driver named in the suffix (dots become dashes)',
      runs: 'maybe-outside',
      containers: ['csi-attacher', 'external-attacher'],
      perCsiDriver: true,
    },
    cleansUp: "the disk's attachment to a node",
    loss: 'external',
    loses:
      'Kubernetes treats the disk as detached while it is still attached. Attaching it elsewhere or deleting it can then fail.',
    advice:
      "Read the VolumeAttachment's status.detachError. A detach needs the PV to exist, but not the Node.",
    adviceRisk: 'repair',
    sources: cite('kubernetes-csi/external-attacher', 'pkg/controller/util.go'),
  },
  {
    finalizer: 'snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection',
    project: 'CSI',
    controller: {
      description: "the snapshotter sidecar of the CSI driver's controller",
      runs: 'maybe-outside',
      containers: ['csi-snapshotter', 'external-snapshotter'],
      perCsiDriver: true,
      // snapshot-controller adds it, and never removes it.
      addedByAnother: true,
    },
    cleansUp: 'the snapshot at the storage provider, under deletion policy Delete',
    loss: 'external',
    loses: 'The snapshot is orphaned at the storage provider.',
    sources: cite('kubernetes-csi/external-snapshotter', 'pkg/sidecar-controller/snapshot_controller.go'),
  },
  {
    finalizer: 'snapshot.storage.kubernetes.io/volumesnapshot-bound-protection',
    project: 'CSI',
    controller: snapshotController,
    cleansUp: 'its VolumeSnapshotContent, under deletion policy Delete',
    loss: 'external',
    loses: 'The VolumeSnapshotContent and the snapshot at the storage provider may be orphaned.',
    sources: snapshotter,
  },
  {
    finalizer: 'snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection',
    project: 'CSI',
    controller: snapshotController,
    cleansUp: 'nothing; it waits while a PVC is being created from the snapshot',
    loss: 'data',
    loses: 'The restore in progress may fail, and its source VolumeSnapshot is deleted.',
    advice: 'Wait for the Pending PVC that restores this VolumeSnapshot to bind.',
    adviceRisk: 'repair',
    sources: snapshotter,
  },
  {
    finalizer: 'snapshot.storage.kubernetes.io/pvc-as-source-protection',
    project: 'CSI',
    controller: snapshotController,
    cleansUp: 'nothing; it waits while a snapshot of the PVC is not ready',
    loss: 'data',
    loses: 'The snapshot in progress may fail, and its source PVC is deleted.',
    advice: 'Wait for the VolumeSnapshot to become ready.',
    adviceRisk: 'repair',
    sources: snapshotter,
  },
];
