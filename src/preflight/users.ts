// Finds the objects that may block another object's deletion for as long as they exist.
import { objectsContainingName } from '../graph/links.ts';
import { claimOf, volumeOf } from '../safety/disks.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { Finalizers, finalizersOf } from '../snapshot/finalizers.ts';
import { isCustomType } from '../snapshot/names.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { storageWaits, usersOf } from '../snapshot/storage.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

/**
 * Returns the objects that use this storage object; undefined if they could not be read. No finalizer keeps a
 * VolumeAttachment for its pod, and deleting the VolumeAttachment detaches the disk.
 */
export function storageUsersOf(view: View, object: KubeObject): KubeObject[] | undefined {
  const blockersOf = (blocked: KubeObject, finalizers: string[]): KubeObject[] =>
    finalizers.flatMap((name) => storageWaits(view, blocked, name) ?? []).map(({ on }) => on);
  if (object.type === Types.volumeSnapshotContent) {
    const snapshot = claimOf(object);
    return object.body && [snapshot && view.objects.get(snapshot)].flatMap((each) => each ?? []);
  }
  if (object.type !== Types.volume && object.type !== Types.attachment)
    return blockersOf(object, finalizersOf(object));
  const volume = volumeOf(view, object);
  const claim = volume && claimOf(volume);
  if (!volume?.body) return undefined;
  if (
    claim &&
    [Types.claim, Types.pod].some((type) => view.bodies(type, claim.namespace).coverage === 'none')
  )
    return undefined;
  if (volume === object) return blockersOf(volume, [Finalizers.volume, ...finalizersOf(volume)]);
  return claim ? usersOf(view, claim) : [];
}

/**
 * Returns a function that finds the objects that name a given object in any field. It searches `known`, and other
 * objects of the same API groups. A PV names its PVC, but does not count as using it.
 */
export function referrersAmong(view: View, known: KubeObject[]): (object: KubeObject) => KubeObject[] {
  const groupOf = ({ type }: KubeObject): string => splitTypeKey(type).group;
  const groupScopes = new Set(known.map((each) => `${groupOf(each)}|${each.namespace}`));
  const related = view.objects.select(
    undefined,
    undefined,
    (each) =>
      isCustomType(each.type) &&
      [each.namespace, undefined].some((namespace) => groupScopes.has(`${groupOf(each)}|${namespace}`)),
  );
  readBodies(view, related);
  const among = new Set([...known, ...related]);
  return (object) =>
    objectsContainingName(view, object).filter(
      (from) => among.has(from) && !storageUsersOf(view, from)?.includes(object),
    );
}
