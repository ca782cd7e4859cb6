import { cite } from '../cite.ts';
import { destroys } from '../cleanup.ts';
import type { CatalogController, CatalogEntry, Setting } from '../entry.ts';

const controller: CatalogController = {
  description: 'the Rook operator',
  runs: 'in-cluster',
  workloads: ['rook-ceph-operator'],
  labels: { app: 'rook-ceph-operator' },
  namespaces: ['rook-ceph'],
};

const REPOSITORY = 'rook/rook';
const teardown = cite(REPOSITORY, 'Documentation/Storage-Configuration/ceph-teardown.md');

const preservePools: Setting = { field: 'spec.preservePoolsOnDelete', value: true };

/** Returns the entry for a Ceph resource that has no daemons, so removing its finalizer only orphans it in Ceph. */
function cephResource(kind: string, name: string, directory: string, ...keptBy: Setting[]): CatalogEntry {
  return {
    finalizer: `${kind.toLowerCase()}.ceph.rook.io`,
    project: 'Rook',
    controller,
    cleansUp: `the ${name}`,
    cleanup: destroys(`the Ceph ${name} and any data in it`, ...keptBy),
    loss: 'external',
    loses: `The ${name} is orphaned in Ceph.`,
    sources: cite(REPOSITORY, `pkg/operator/ceph/${directory}/controller.go`),
  };
}

// The preserve*OnDelete fields keep data but do not unblock a deletion: Rook still checks for dependents.
export const rook: CatalogEntry[] = [
  {
    finalizer: 'cephcluster.ceph.rook.io',
    project: 'Rook',
    controller,
    cleansUp: 'the Ceph cluster, once its dependents and volumes are deleted',
    cleanup: destroys('the Ceph cluster and, if its cleanupPolicy is confirmed, the data on its disks'),
    loss: 'data',
    loses: 'The Ceph daemons are deleted while volumes still use them.',
    releases: [
      {
        setting: { field: 'spec.cleanupPolicy.allowUninstallWithVolumes', value: true },
        effect: 'Skips the check for remaining volumes. Those volumes lose their storage.',
        destroys: true,
      },
    ],
    advice: 'First delete the dependents listed in the DeletionIsBlocked condition.',
    adviceRisk: 'data-loss',
    sources: teardown,
  },
  {
    finalizer: 'cephblockpool.ceph.rook.io',
    project: 'Rook',
    controller,
    cleansUp: 'the pool, once it is empty',
    cleanup: destroys('the Ceph pool and any data in it'),
    loss: 'external',
    loses: 'The pool is orphaned in Ceph.',
    releases: [
      {
        setting: { annotation: 'rook.io/force-deletion', value: 'true' },
        effect: 'Destroys the images and snapshots in the pool, then deletes it.',
        destroys: true,
      },
    ],
    sources: teardown,
  },
  {
    finalizer: 'cephfilesystem.ceph.rook.io',
    project: 'Rook',
    controller,
    cleansUp: 'the Ceph filesystem, once it has no dependents',
    // Rook treats preservePoolsOnDelete like this switch only when it reconciles a live object, not on deletion.
    cleanup: destroys('the Ceph filesystem and its files', {
      field: 'spec.preserveFilesystemOnDelete',
      value: true,
    }),
    loss: 'data',
    loses: "The filesystem's daemons can be deleted while it is in use.",
    advice: 'First delete the subvolume groups and volumes that depend on the filesystem.',
    adviceRisk: 'data-loss',
    sources: cite(REPOSITORY, 'pkg/operator/ceph/file/controller.go', 'pkg/operator/ceph/file/filesystem.go'),
  },
  {
    finalizer: 'cephobjectstore.ceph.rook.io',
    project: 'Rook',
    controller,
    cleansUp: 'the object store, once it has no dependents',
    cleanup: destroys('the Ceph object store and its pools', preservePools),
    loss: 'data',
    loses: 'The gateways can be deleted while buckets are in use.',
    advice: "First delete the object store's buckets and users.",
    adviceRisk: 'data-loss',
    sources: cite(
      REPOSITORY,
      'pkg/operator/ceph/object/controller.go',
      'pkg/operator/ceph/object/objectstore.go',
    ),
  },
  cephResource('CephObjectZone', 'zone', 'object/zone', preservePools),
  cephResource('CephFilesystemSubVolumeGroup', 'subvolume group', 'file/subvolumegroup'),
  cephResource('CephBlockPoolRadosNamespace', 'RADOS namespace', 'pool/radosnamespace'),
  {
    finalizer: 'ceph.rook.io/disaster-protection',
    project: 'Rook',
    controller,
    cleansUp: "nothing; it protects the monitors' Secret and ConfigMap until the CephCluster is deleted",
    loss: 'data',
    loses: "The Ceph cluster's keys and monitor addresses are lost.",
    sources: teardown,
  },
];
