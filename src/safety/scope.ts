import { reachable } from '../model/traversal.ts';
import { finalizersOf } from '../snapshot/finalizers.ts';
import { ownedBy, ownersOf } from '../snapshot/ownership.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { storageWaits } from '../snapshot/storage.ts';
import type { View } from '../snapshot/view.ts';
import { claimOf, isVolume } from './disks.ts';
import { builtInWaitersOf, contentLinks } from './links.ts';
import { mentionedBy, mentioning, Tie } from './ties.ts';

export type Covers = (ref: ObjectRef) => boolean;

/** Returns true if the user asked about the object, or about a deletion linked to it by owner, container or field. */
export function isInScope(view: View, covers: Covers, object: KubeObject): boolean {
  if (covers(object)) return true;
  // Follow the two directions separately, so that tenants who share one object do not share a scope.
  const chains = view.memoFor(isInScope, covers, () => {
    const asked = view.terminating().filter((each) => covers(each));
    const below = reachable(asked, (each) => [
      ...ownedBy(view, each),
      // Only a terminating Namespace or CRD waits for its content.
      ...(each.deletionTimestamp ? contentLinks(view, each) : []).map((link) => link.object),
      ...mentionedBy(view, each, Tie.field),
      ...finalizersOf(each).flatMap((name) => storageWaits(view, each, name)?.map(({ on }) => on) ?? []),
    ]);
    const above = reachable(asked, (each) => [
      ...ownersOf(view, each).filter((owner) => owner.deletionTimestamp),
      ...builtInWaitersOf(view, each),
      ...mentioning(view, each, Tie.field),
    ]);
    return new Set([...below, ...above]);
  });
  // A PV is in scope if its PVC is.
  const ref = isVolume(object) ? claimOf(object) : undefined;
  const claim = ref && view.objects.get(ref);
  return chains.has(object) || (!!ref && covers(ref)) || (!!claim && chains.has(claim));
}
