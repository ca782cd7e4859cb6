import { ownerReferenceProblem, ownersOf, ownerTypeOf } from '../../snapshot/ownership.ts';
import type { KubeObject, Owner } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';
import type { LeftoverCandidate } from './candidate.ts';
import type { DeletedRef, DeletedSet } from './deleted-set.ts';

/** Returns the dependents that the delete orphans, and those that the garbage collector can never delete. */
export function strandedDependents(
  view: View,
  deleted: DeletedSet,
  orphansToo: boolean,
): LeftoverCandidate[] {
  const absent = [...deleted.refs.values()].filter((ref) => !ref.uid);
  const deletedOwner = (owner: Owner, { namespace }: KubeObject): DeletedRef | undefined =>
    deleted.objects.get(owner.uid) ??
    absent.find(
      (ref) =>
        ref.name === owner.name &&
        ref.type === ownerTypeOf(view, owner) &&
        (!namespace || !ref.namespace || ref.namespace === namespace),
    );
  return view.objects
    .select(undefined, undefined, (object) => !!object.owners && !deleted.has(object))
    .flatMap((object) => {
      const [owner] = object.owners?.flatMap((each) => deletedOwner(each, object) ?? []) ?? [];
      if (!owner) return [];
      const flaw = ownerReferenceProblem(view, object, object);
      if (flaw)
        return { object, reason: `Its owner ${view.label(owner)} is deleted with the target. ${flaw.long}` };
      // The garbage collector deletes a dependent whose owner is not in the dependent's namespace.
      const isOrphaned =
        orphansToo && !!owner.uid && (!owner.namespace || owner.namespace === object.namespace);
      return isOrphaned && ownersOf(view, object).every((each) => deleted.has(each))
        ? { object, reason: `Orphaned when its owner, ${view.label(owner)}, was deleted.` }
        : [];
    });
}
