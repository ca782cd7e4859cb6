// A CSI sidecar destroys the data before it updates the PV. So a PV that exists does not prove that its data does.
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';

/** Marks a change to Retain that may have been too late. The value is the UID of the deleted PVC or of the content. */
export const RETAINED_LATE = 'stuckctl.io/retained-late';
export const BEING_DELETED = 'snapshot.storage.kubernetes.io/volumesnapshot-being-deleted';
export const BEING_CREATED = 'snapshot.storage.kubernetes.io/volumesnapshot-being-created';

/** Returns true for a finalizer of snapshot-controller or a CSI sidecar. They add their finalizers back. */
export const isCsiFinalizer = (name: string): boolean => /^[a-z]+\.storage\.kubernetes\.io\//.test(name);

/** Set on a VolumeSnapshotContent that `rescue` created. The value is the name of the original. */
export const COPY_OF = 'stuckctl.io/copy-of';

/** Names the copy after the old VolumeSnapshot's UID, so that the two manifests match even if saved separately. */
export const contentNameFor = (snapshotUid: string): string => `rescued-${snapshotUid}`;

/** Returns true if the sidecar now applies the reclaim or deletion policy, which it does not for a bound content. */
export function isReleased({ type, deletionTimestamp, annotations = {}, body }: KubeObject): boolean {
  if (type === Types.volume) return ['Released', 'Failed'].includes(body?.volume?.phase ?? '');
  const isUnbound = !!body?.snapshotContent && !body.snapshotContent.snapshotUid;
  return !!deletionTimestamp && (BEING_DELETED in annotations || isUnbound);
}

/** Returns true if the policy is Retain now, but the PV or content was released under another policy. */
export function wasRetainedLate(volume: KubeObject): boolean {
  const { uid, annotations, body } = volume;
  const mark = annotations?.[RETAINED_LATE];
  // The data is known to exist once a new PVC binds the PV, or the driver finds the snapshot for a new content.
  const since = body?.snapshotContent?.found ? uid : body?.volume?.claim?.uid;
  return (mark !== undefined && (!since || since === mark)) || (isReleased(volume) && !!body?.policySetLate);
}
