import { snapshotContents, volumeSnapshots } from '../../cluster/manifests/snapshots.ts';
import { csiStorage, snapshotController } from '../../cluster/operator/csi-storage.ts';
import { run } from '../../faults/run.ts';
import { cluster, crds, stateOf } from './rig.ts';

// The CSI drivers and helpers that volumes.ts and snapshots.ts share.

export const array = csiStorage('array');
/** This driver is not allowed to delete PV objects, and cannot look up snapshots. */
export const limited = csiStorage('limited', { mayDelete: false, lists: false });
crds.push(volumeSnapshots.crd, snapshotContents.crd);

let installed = null;

/** Installs the drivers and the snapshot controller on the first call. */
export function installDrivers() {
  installed ??= Promise.all(
    [array.operator, limited.operator, snapshotController].map((each) => each.install(cluster)),
  );
  return installed;
}

export const nameOf = ({ metadata }) => metadata.name;

export async function unblockRetaining(name, args) {
  const words = ['unblock', ...args, '--retain-volumes', '--yes', '-ojson'];
  return JSON.parse((await run(cluster.kubeconfig, words, stateOf(name))).stdout);
}
