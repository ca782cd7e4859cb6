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

/** A part of Ceph that has no daemons of its own, so that a strip only leaves it there. */
function part(kind: string, name: string, directory: string, ...keptBy: Setting[]): CatalogEntry {
  return {
    finalizer: `${kind.toLowerCase()}.ceph.rook.io`,
    project: 'Rook',
    controller,
    cleansUp: `the ${name}`,
    cleanup: destroys(`the Ceph ${name} and any data in it`, ...keptBy),
    loss: 'external',
    loses: `The ${name} stays in Ceph.`,
    sources: cite(REPOSITORY, `pkg/operator/ceph/${directory}/controller.go`),
  };
}

// The preserve*OnDelete fields keep data, but are no way out: the check for dependents blocks regardless.
export const rook: CatalogEntry[] = [
  {
    finalizer: 'cephcluster.ceph.rook.io',
    project: 'Rook',
    controller,
    cleansUp: 'the Ceph cluster, once its dependents and volumes are gone',
    cleanup: destroys('the Ceph cluster, and under a confirmed cleanupPolicy the data on its disks'),
    loss: 'data',
    loses: 'The Ceph daemons go while volumes still use them.',
    releases: [
      {
        setting: { field: 'spec.cleanupPolicy.allowUninstallWithVolumes', value: true },
        effect: 'Skips the check for volumes, which then lose their storage.',
        destroys: true,
      },
    ],
    advice: 'Delete the dependents that the DeletionIsBlocked condition names first.',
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
    loses: 'The pool stays in Ceph.',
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
    // preservePoolsOnDelete stands in for this switch only in the reconcile of a live object, not in its deletion.
    cleanup: destroys('the Ceph filesystem and its files', {
      field: 'spec.preserveFilesystemOnDelete',
      value: true,
    }),
    loss: 'data',
    loses: 'The daemons that serve the filesystem can go while it is in use.',
    advice: 'Delete the subvolume groups and volumes that depend on it first.',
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
    loses: 'The gateways can go while buckets are in use.',
    advice: 'Delete its buckets and users first.',
    adviceRisk: 'data-loss',
    sources: cite(
      REPOSITORY,
      'pkg/operator/ceph/object/controller.go',
      'pkg/operator/ceph/object/objectstore.go',
    ),
  },
  part('CephObjectZone', 'zone', 'object/zone', preservePools),
  part('CephFilesystemSubVolumeGroup', 'subvolume group', 'file/subvolumegroup'),
  part('CephBlockPoolRadosNamespace', 'RADOS namespace', 'pool/radosnamespace'),
  {
    finalizer: 'ceph.rook.io/disaster-protection',
    project: 'Rook',
    controller,
    cleansUp: "nothing; it guards the monitors' Secret and ConfigMap until the CephCluster is gone",
    loss: 'data',
    loses: "The Ceph cluster's keys and monitor addresses are lost.",
    sources: teardown,
  },
];
