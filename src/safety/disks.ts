// Finds the storage that a deletion destroys. Here "volume" means a PersistentVolume or a VolumeSnapshotContent.
import { groupBy } from '../model/group-by.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

/** A disk or storage snapshot that is destroyed, or may be. */
export interface Disk {
  /** The object whose deletion destroys the disk: the volume, or its claim if the volume could not be read. */
  lostWith: KubeObject;
  /** The PVC or VolumeSnapshot. */
  claim: ObjectRef | undefined;
  /** The volume; undefined if its policy could not be read. */
  volume: KubeObject | undefined;
}

export const isVolume = ({ type }: ObjectRef): boolean =>
  type === Types.volume || type === Types.volumeSnapshotContent;

export function policyOf({ body }: KubeObject): string | undefined {
  return body?.volume?.reclaimPolicy ?? body?.switches?.['spec.deletionPolicy']?.toString();
}

export const isRetained = (volume: KubeObject): boolean => policyOf(volume) === 'Retain';

export function claimOf({ type, body }: KubeObject): ObjectRef | undefined {
  const isDisk = type === Types.volume;
  const named = isDisk
    ? body?.volume?.claim
    : body?.references?.find(({ path }) => path === 'spec.volumeSnapshotRef');
  return (
    named && {
      type: isDisk ? Types.claim : Types.volumeSnapshot,
      namespace: named.namespace,
      name: named.name,
    }
  );
}

export function volumeOf(view: View, object: KubeObject): KubeObject | undefined {
  if (object.type === Types.volume) return object;
  const name = object.body?.claim?.volume ?? object.body?.attachment?.volume;
  if (!name) return undefined;
  view.bodies(Types.volume);
  return view.objects.get({ type: Types.volume, name });
}

function contentsOf(view: View, snapshot: KubeObject): KubeObject[] {
  const bySnapshot = view.memo('contents by snapshot', () =>
    groupBy(view.bodies(Types.volumeSnapshotContent).items, (content) => idOf(claimOf(content) ?? content)),
  );
  return bySnapshot.get(idOf(snapshot)) ?? [];
}

/** Returns true if the PV's PVC has been deleted, and the PV waits only for its provisioner. */
export function awaitsReclaim(volume: KubeObject): boolean {
  return ['Released', 'Failed'].includes(volume.body?.volume?.phase ?? '') && !isRetained(volume);
}

/** Returns the volumes that are deleted after a PVC, VolumeSnapshot or VolumeAttachment. */
export function volumesReleasedBy(view: View, object: KubeObject): KubeObject[] {
  if (object.type === Types.volumeSnapshot)
    return contentsOf(view, object).filter((content) => !isRetained(content) || content.deletionTimestamp);
  if (object.type !== Types.claim && object.type !== Types.attachment) return [];
  view.bodies(object.type, object.namespace);
  const volume = volumeOf(view, object);
  if (!volume?.body) return [];
  const reclaimed = object.type === Types.claim ? !isRetained(volume) : awaitsReclaim(volume);
  return reclaimed || volume.deletionTimestamp ? [volume] : [];
}

/** Returns the disk that is destroyed with the object. A disk counts as lost unless it is known to survive. */
export function diskLostWith(view: View, object: KubeObject): Disk | undefined {
  if (isVolume(object)) {
    view.bodies(object.type);
    const disk = { lostWith: object, claim: claimOf(object), volume: object.body && object };
    return isRetained(object) ? undefined : disk;
  }
  const unread = { lostWith: object, claim: object, volume: undefined };
  if (object.type === Types.volumeSnapshot) {
    const isListed = view.bodies(Types.volumeSnapshotContent).coverage === 'whole';
    return isListed || contentsOf(view, object).length > 0 ? undefined : unread;
  }
  if (object.type !== Types.claim) return undefined;
  const volume = volumeOf(view, object);
  const known = volume
    ? volume.body
    : object.body && (!object.body.claim?.volume || view.coverage(Types.volume) === 'whole');
  return known ? undefined : unread;
}
