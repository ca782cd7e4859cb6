import { ownersOf, ownerTypeOf, referenceFlawOf } from '../../snapshot/ownership.ts';
import type { KubeObject, Owner } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';
import type { Departed, Gone } from './departed.ts';
import type { Suspect } from './suspect.ts';

/** Returns the dependents that the delete orphans, and those that the garbage collector can never delete. */
export function strandedDependents(view: View, departed: Departed, orphansToo: boolean): Suspect[] {
  const absent = [...departed.refs.values()].filter((ref) => !ref.uid);
  const departedOwner = (owner: Owner, { namespace }: KubeObject): Gone | undefined =>
    departed.objects.get(owner.uid) ??
    absent.find(
      (ref) =>
        ref.name === owner.name &&
        ref.type === ownerTypeOf(view, owner) &&
        (!namespace || !ref.namespace || ref.namespace === namespace),
    );
  return view.objects
    .select(undefined, undefined, (object) => !!object.owners && !departed.takes(object))
    .flatMap((object) => {
      const [owner] = object.owners?.flatMap((each) => departedOwner(each, object) ?? []) ?? [];
      if (!owner) return [];
      const flaw = referenceFlawOf(view, object, object);
      if (flaw)
        return { object, reason: `Its owner ${view.label(owner)} was deleted with the target. ${flaw.long}` };
      // The garbage collector deletes a dependent whose owner is not in the dependent's namespace.
      const isOrphaned =
        orphansToo && !!owner.uid && (!owner.namespace || owner.namespace === object.namespace);
      return isOrphaned && ownersOf(view, object).every((each) => departed.takes(each))
        ? { object, reason: `Orphaned when its owner, ${view.label(owner)}, was deleted.` }
        : [];
    });
}
