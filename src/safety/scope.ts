import { reachable } from '../model/traversal.ts';
import { finalizersOf } from '../snapshot/finalizers.ts';
import { ownedBy, ownersOf } from '../snapshot/ownership.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { storageWaits } from '../snapshot/storage.ts';
import type { View } from '../snapshot/view.ts';
import { claimOf, isVolume } from './disks.ts';
import { builtInWaitersOf, heldIn } from './links.ts';
import { namedBy, naming, Tie } from './ties.ts';

export type Covers = (ref: ObjectRef) => boolean;

/**
 * Whether the user asked about an object, or about a deletion that it is above or below, by ownership, containment
 * or a field. The two directions are followed apart, so that tenants who share one object do not share a scope.
 */
export function isInScope(view: View, covers: Covers, object: KubeObject): boolean {
  if (covers(object)) return true;
  const chains = view.memoFor(isInScope, covers, () => {
    const asked = view.terminating().filter((each) => covers(each));
    const below = reachable(asked, (each) => [
      ...ownedBy(view, each),
      // Nothing waits on the content of a Namespace or CRD that nobody has deleted.
      ...(each.deletionTimestamp ? heldIn(view, each) : []).map((link) => link.object),
      ...namedBy(view, each, Tie.field),
      ...finalizersOf(each).flatMap((name) => storageWaits(view, each, name)?.map(({ on }) => on) ?? []),
    ]);
    const above = reachable(asked, (each) => [
      ...ownersOf(view, each).filter((owner) => owner.deletionTimestamp),
      ...builtInWaitersOf(view, each),
      ...naming(view, each, Tie.field),
    ]);
    return new Set([...below, ...above]);
  });
  // A volume lies where its claim does.
  const ref = isVolume(object) ? claimOf(object) : undefined;
  const claim = ref && view.objects.get(ref);
  return chains.has(object) || (!!ref && covers(ref)) || (!!claim && chains.has(claim));
}
