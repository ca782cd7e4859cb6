import { groupBy } from '../model/group-by.ts';
import { ownerTypeOf } from '../snapshot/ownership.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { type Cascade, cascadeOf, deleting } from './cascade.ts';

/** To collect a live one of these is to lose data. */
export const PRECIOUS_TYPES: string[] = [Types.namespace, Types.crd, Types.claim];

export const isPrecious = (object: KubeObject): boolean =>
  !object.deletionTimestamp && PRECIOUS_TYPES.includes(object.type);

/** Those of its deletions that a disk or something precious goes with. */
function leadingToLoss({ deletions, disks, leadingTo }: Cascade): Set<KubeObject> {
  return leadingTo([...[...deletions.keys()].filter(isPrecious), ...disks.map(({ lostWith }) => lostWith)]);
}

/** Every dump leaves types out, and nothing is applied from one: `unblock` judges again on the cluster. */
export const gapsCount = (view: View): boolean => view.snapshot.source.type === 'cluster';

/** Some of its objects could not be listed or read. A body that has yet to be asked for is no such gap. */
export function isUnreadable(view: View, type: string, namespace?: string): boolean {
  return gapsCount(view) && (view.coverage(type, namespace) === 'none' || failedTypes(view).has(type));
}

const failedTypes = (view: View): Set<string> =>
  view.memo(
    'failed types',
    () => new Set(Object.values(view.snapshot.failures).map(({ resource }) => resource)),
  );

/** Stands for the deletions of a type that could not be read. No snapshot holds it. */
export function unseen(view: View, type: string, namespace?: string): KubeObject {
  const deletionTimestamp = view.snapshot.source.observedAt;
  return { type, namespace, name: '', uid: '', deletionTimestamp, finalizers: ['unknown'] };
}

export const isSeen = ({ name }: ObjectRef): boolean => name !== '';

/** One for each unlisted type that may hide a loss, in each place. */
export function allUnseen(view: View): KubeObject[] {
  if (!gapsCount(view) || view.snapshot.gaps.length === 0) return [];
  return [undefined, ...view.objects.select(Types.namespace).map(({ name }) => name)].flatMap((namespace) =>
    unreadBelow(view, { namespace }).map((type) => unseen(view, type, namespace)),
  );
}

/**
 * The types that were not listed, and could hide a precious dependent of this object. A dependent names its
 * owner, so a type that is not precious itself hides one only if something that was seen points into it.
 */
export function unreadBelow(view: View, { namespace }: { namespace?: string }): string[] {
  return view.memo(`unread below|${namespace}`, () => {
    // A namespaced owner has dependents in its own namespace only.
    const types = [
      ...[Types.claim, Types.volumeSnapshot],
      ...(namespace ? [] : [Types.namespace, Types.crd, Types.volume, Types.volumeSnapshotContent]),
    ];
    const links = hiddenLinks(view);
    return [
      ...types.filter((type) => view.coverage(type, namespace) === 'none'),
      ...new Set(
        (namespace ? (links.get(namespace) ?? []) : [...links.values()].flat()).map(({ type }) => type),
      ),
    ];
  });
}

/** By namespace, the unlisted types on which something precious hangs. */
function hiddenLinks(view: View): Map<string | undefined, { type: string }[]> {
  return view.memo('hidden links', () => {
    if (view.snapshot.gaps.length === 0 && !failedTypes(view).has(Types.pod)) return new Map();
    const links = view.objects
      .select(undefined, undefined, (object) => !!object.owners || object.type === Types.claim)
      .flatMap((object) => unlistedHoldersOf(view, object).map((type) => ({ object, type })));
    const grave = leadingToLoss(cascadeOf(view, deleting(links.map(({ object }) => object))));
    return groupBy(
      links.filter(({ object }) => grave.has(object)),
      ({ object }) => object.namespace,
    );
  });
}

function unlistedHoldersOf(view: View, object: KubeObject): string[] {
  const isUnlisted = (type: string): boolean => view.coverage(type, object.namespace) === 'none';
  if (!object.deletionTimestamp)
    return (object.owners ?? []).map((owner) => ownerTypeOf(view, owner)).filter(isUnlisted);
  // Only its body tells which claims a pod holds.
  const isUnknown =
    object.type === Types.claim && view.bodies(Types.pod, object.namespace).coverage === 'none';
  return isUnknown ? [Types.pod] : [];
}
