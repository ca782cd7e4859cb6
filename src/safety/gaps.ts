import { groupBy } from '../model/group-by.ts';
import { ownerTypeOf } from '../snapshot/ownership.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { type Cascade, cascadeOf, deleteStarts } from './cascade.ts';

/** Deleting a live object of one of these types loses data. */
export const DATA_TYPES: string[] = [Types.namespace, Types.crd, Types.claim];

export const storesData = (object: KubeObject): boolean =>
  !object.deletionTimestamp && DATA_TYPES.includes(object.type);

/** Returns the cascade's deletions that lead to the loss of a disk, or of an object that stores data. */
function leadingToLoss({ deletions, disks, leadingTo }: Cascade): Set<KubeObject> {
  return leadingTo([...[...deletions.keys()].filter(storesData), ...disks.map(({ lostWith }) => lostWith)]);
}

/** Returns false for a dump. Every dump omits types, and `unblock` checks the cluster before any write. */
export const gapsCount = (view: View): boolean => view.snapshot.source.type === 'cluster';

/** Returns true if listing or reading some objects of the type failed. A body not yet requested is not a gap. */
export function isUnreadable(view: View, type: string, namespace?: string): boolean {
  return gapsCount(view) && (view.coverage(type, namespace) === 'none' || failedTypes(view).has(type));
}

const failedTypes = (view: View): Set<string> =>
  view.memo(
    'failed types',
    () => new Set(Object.values(view.snapshot.failures).map(({ resource }) => resource)),
  );

/** Returns a placeholder for the deletions of an unreadable type. The placeholder is in no snapshot. */
export function placeholder(view: View, type: string, namespace?: string): KubeObject {
  const deletionTimestamp = view.snapshot.source.observedAt;
  return { type, namespace, name: '', uid: '', deletionTimestamp, finalizers: ['unknown'] };
}

export const isSeen = ({ name }: ObjectRef): boolean => name !== '';

/** Returns a placeholder for each unlisted type that may hide a loss, in each namespace and at cluster scope. */
export function placeholders(view: View): KubeObject[] {
  if (!gapsCount(view) || view.snapshot.gaps.length === 0) return [];
  return [undefined, ...view.objects.select(Types.namespace).map(({ name }) => name)].flatMap((namespace) =>
    unreadBelow(view, { namespace }).map((type) => placeholder(view, type, namespace)),
  );
}

/** Returns the unlisted types that could hide a dependent that stores data, for an owner in `namespace`. */
export function unreadBelow(view: View, { namespace }: { namespace?: string }): string[] {
  return view.memo(`unread below|${namespace}`, () => {
    // A namespaced owner has dependents in its own namespace only.
    const types = [
      ...[Types.claim, Types.volumeSnapshot],
      ...(namespace ? [] : [Types.namespace, Types.crd, Types.volume, Types.volumeSnapshotContent]),
    ];
    // A type that stores no data itself counts only if an object that was seen has an owner or user of that type.
    const links = hiddenLinks(view);
    return [
      ...types.filter((type) => view.coverage(type, namespace) === 'none'),
      ...new Set(
        (namespace ? (links.get(namespace) ?? []) : [...links.values()].flat()).map(({ type }) => type),
      ),
    ];
  });
}

/** Returns, by namespace, the unlisted types whose deletion could lead to a data loss. */
function hiddenLinks(view: View): Map<string | undefined, { type: string }[]> {
  return view.memo('hidden links', () => {
    if (view.snapshot.gaps.length === 0 && !failedTypes(view).has(Types.pod)) return new Map();
    const links = view.objects
      .select(undefined, undefined, (object) => !!object.owners || object.type === Types.claim)
      .flatMap((object) => unlistedParentsOf(view, object).map((type) => ({ object, type })));
    const lossy = leadingToLoss(cascadeOf(view, deleteStarts(links.map(({ object }) => object))));
    return groupBy(
      links.filter(({ object }) => lossy.has(object)),
      ({ object }) => object.namespace,
    );
  });
}

function unlistedParentsOf(view: View, object: KubeObject): string[] {
  const isUnlisted = (type: string): boolean => view.coverage(type, object.namespace) === 'none';
  if (!object.deletionTimestamp)
    return (object.owners ?? []).map((owner) => ownerTypeOf(view, owner)).filter(isUnlisted);
  // Only a pod's spec shows which PVCs it uses.
  const isUnknown =
    object.type === Types.claim && view.bodies(Types.pod, object.namespace).coverage === 'none';
  return isUnknown ? [Types.pod] : [];
}
