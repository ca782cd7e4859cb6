// Reapplying a VolumeSnapshot takes a new snapshot, and its old content can never be bound to another VolumeSnapshot,
// because `spec.source` is immutable in both. So the same snapshot is restored as a new, pre-provisioned pair.
import { at, isRecord, type Json, nonEmpty, recordAt, textAt, textsAt } from '../model/json.ts';
import { BEING_CREATED, BEING_DELETED, contentNameFor, isCsiFinalizer } from '../snapshot/reclaim.ts';
import { Types } from '../snapshot/types.ts';

/** Rewrites a copy of a VolumeSnapshot or its content in place, and returns the replaced values by path. */
export function pointAtSameSnapshot(type: string, object: Json): Json {
  if (type !== Types.volumeSnapshot && type !== Types.volumeSnapshotContent) return {};
  const [metadata, spec, status] = [recordAt(object, 'metadata'), recordAt(object, 'spec'), object.status];
  const replaced = { 'spec.source': spec.source, 'metadata.name': metadata.name };
  delete object.status;
  metadata.finalizers = nonEmpty(textsAt(metadata, 'finalizers').filter((name) => !isCsiFinalizer(name)));
  if (type === Types.volumeSnapshot) {
    if (textAt(status, 'boundVolumeSnapshotContentName') || !at(spec, 'source', 'volumeSnapshotContentName'))
      spec.source = { volumeSnapshotContentName: contentNameFor(textAt(metadata, 'uid') ?? '') };
    return replaced;
  }
  const { uid, resourceVersion: _, ...reference } = recordAt(spec, 'volumeSnapshotRef');
  if (typeof uid === 'string' && uid) metadata.name = contentNameFor(uid);
  // Without a handle the server refuses the manifest. With the old source, it would take a new snapshot.
  spec.source = {
    snapshotHandle: textAt(status, 'snapshotHandle') ?? textAt(spec, 'source', 'snapshotHandle'),
  };
  Object.assign(spec, { volumeSnapshotRef: reference, deletionPolicy: 'Retain' });
  if (isRecord(metadata.annotations))
    for (const key of [BEING_DELETED, BEING_CREATED]) delete metadata.annotations[key];
  return replaced;
}

/** Returns the VolumeSnapshot that binds a content, given the content's manifest from `restorable`. */
export function snapshotFor(content: Json): Json {
  const { namespace, name } = recordAt(content, 'spec', 'volumeSnapshotRef');
  return {
    apiVersion: content.apiVersion,
    kind: 'VolumeSnapshot',
    metadata: { namespace, name },
    spec: {
      source: { volumeSnapshotContentName: textAt(content, 'metadata', 'name') },
      volumeSnapshotClassName: textAt(content, 'spec', 'volumeSnapshotClassName'),
    },
  };
}
