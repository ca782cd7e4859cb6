// A CSI sidecar destroys the data first, and only then updates the volume. So a volume is no proof of its data.
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';

/** Set with a switch to Retain that may have come too late. On a PersistentVolume it holds the UID of the deleted PVC. */
export const RETAINED_LATE = 'stuckctl.io/retained-late';
export const BEING_DELETED = 'snapshot.storage.kubernetes.io/volumesnapshot-being-deleted';
export const BEING_CREATED = 'snapshot.storage.kubernetes.io/volumesnapshot-being-created';

/** Its sidecar now acts on its policy. A content that is deleted under a live VolumeSnapshot only waits. */
export function isReleased({ type, deletionTimestamp, annotations = {}, body }: KubeObject): boolean {
  if (type === Types.volume) return ['Released', 'Failed'].includes(body?.volume?.phase ?? '');
  const isUnbound = !!body?.snapshotContent && !body.snapshotContent.snapshotUid;
  return !!deletionTimestamp && (BEING_DELETED in annotations || isUnbound);
}

/** It has policy Retain now, but was released under another. A volume that a new PVC has bound starts afresh. */
export function wasRetainedLate(volume: KubeObject): boolean {
  const [mark, claim] = [volume.annotations?.[RETAINED_LATE], volume.body?.volume?.claim?.uid];
  return (
    (mark !== undefined && (!claim || claim === mark)) || (isReleased(volume) && !!volume.body?.policySetLate)
  );
}
