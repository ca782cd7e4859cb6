// A CSI sidecar destroys the data first, and only then updates the volume. So a volume is no proof of its data.
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';

/** Set with a switch to Retain that may have come too late. It holds the UID of the deleted PVC, or of the content. */
export const RETAINED_LATE = 'stuckctl.io/retained-late';
export const BEING_DELETED = 'snapshot.storage.kubernetes.io/volumesnapshot-being-deleted';
export const BEING_CREATED = 'snapshot.storage.kubernetes.io/volumesnapshot-being-created';

/** One of snapshot-controller or a sidecar, which add their own again. */
export const isCsiFinalizer = (name: string): boolean => /^[a-z]+\.storage\.kubernetes\.io\//.test(name);

/** On a content that `rescue` created, with the name of the one that it stands in for. */
export const COPY_OF = 'stuckctl.io/copy-of';

/** Both halves know the UID of the old VolumeSnapshot, so their manifests fit even if they are saved apart. */
export const contentNameFor = (snapshotUid: string): string => `rescued-${snapshotUid}`;

/** Its sidecar now acts on its policy. A content that is deleted under a live VolumeSnapshot only waits. */
export function isReleased({ type, deletionTimestamp, annotations = {}, body }: KubeObject): boolean {
  if (type === Types.volume) return ['Released', 'Failed'].includes(body?.volume?.phase ?? '');
  const isUnbound = !!body?.snapshotContent && !body.snapshotContent.snapshotUid;
  return !!deletionTimestamp && (BEING_DELETED in annotations || isUnbound);
}

/** It has policy Retain now, but was released under another. */
export function wasRetainedLate(volume: KubeObject): boolean {
  const { uid, annotations, body } = volume;
  const mark = annotations?.[RETAINED_LATE];
  // The doubt ends when a new PVC binds the volume, or the driver finds the snapshot for a new content.
  const since = body?.snapshotContent?.found ? uid : body?.volume?.claim?.uid;
  return (mark !== undefined && (!since || since === mark)) || (isReleased(volume) && !!body?.policySetLate);
}
