import { groupBy } from '../model/group-by.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { type Cascade, cascadeOf, deleting } from './cascade.ts';
import { ownerTypeOf } from './ownership.ts';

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
    if (view.snapshot.gaps.length === 0) return new Map();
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
  const types = object.deletionTimestamp
    ? object.type === Types.claim
      ? [Types.pod]
      : []
    : (object.owners ?? []).map((owner) => ownerTypeOf(view, owner));
  return types.filter((type) => view.coverage(type, object.namespace) === 'none');
}
