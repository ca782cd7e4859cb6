// Finds the deletes of this run that were rejected, and the objects that were recreated.
import { type DeleteRequest, isBeingDeleted, type SafeOrder } from '../../preflight/safe-order.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';
import { failedOrUncertain, type WriteResult } from '../ledger.ts';
import { attemptsIn, type DeleteHistory, isNew, stillExisting } from './state.ts';

/** After deleting new objects of one type this many times, leave them to the deletion of their namespace. */
const MAX_GENERATIONS = 2;

export function refusedDeletesIn(view: View, { entries }: DeleteHistory): Map<KubeObject, WriteResult> {
  return new Map(
    [...attemptsIn(entries).values()].flatMap(({ object, result }) =>
      stillExisting(view, failedOrUncertain(result) ? [object] : []).flatMap((each) =>
        each.deletionTimestamp ? [] : [[each, result] as const],
      ),
    ),
  );
}

export function recreatedIn(view: View, { target, entries, deletedAgain }: DeleteHistory): KubeObject[] {
  const deleted = [...attemptsIn(entries).values()].flatMap(({ object, result }) =>
    result.status === 'done' ? object : [],
  );
  const known = new Set([...target.roots, ...deleted, ...deletedAgain].map(({ uid }) => uid));
  const rootIds = new Set(target.roots.map(idOf));
  return [...new Set([...target.roots, ...deleted].flatMap((each) => view.objects.get(each) ?? []))].filter(
    (each) => !known.has(each.uid) && (rootIds.has(idOf(each)) || !isBeingDeleted(view, each)),
  );
}

/** Returns the early-stage objects that are instead left to be deleted with their Namespace, CRD or owner. */
export function leftToParentIn(
  { asked }: DeleteRequest,
  history: DeleteHistory,
  order: SafeOrder | undefined,
  { denials, recreated }: { denials: ReadonlyMap<KubeObject, WriteResult>; recreated: KubeObject[] },
): KubeObject[] {
  const keepsReappearing = (object: KubeObject): boolean =>
    isNew(history, object) &&
    history.entries.filter(
      ({ step, status }) =>
        step.origin === 'delete' &&
        status === 'applied' &&
        step.chainEnds.some((each) => each.type === object.type && isNew(history, each)),
    ).length >= MAX_GENERATIONS;
  const hazardous = new Set(order?.hazards.map(({ first }) => first));
  return (
    (order?.early ?? [])
      .flatMap(({ objects }) => objects)
      .filter(
        (each) =>
          !each.deletionTimestamp &&
          asked.get(each)?.through &&
          !hazardous.has(each) &&
          !recreated.includes(each),
      )
      // Kubernetes can delete an object that RBAC does not allow the user to delete.
      .filter((each) => keepsReappearing(each) || denials.get(each)?.reason === 'forbidden')
  );
}
