// Finds the deletes of this run that were rejected, and the objects that were recreated.
import { isLeaving, type Order, type Request } from '../../preflight/safe-order.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';
import { type WriteResult, wentWrong } from '../ledger.ts';
import { attemptsIn, type Course, isNew, stillThere } from './state.ts';

/** After deleting new objects of one type this many times, leave them to the deletion of their namespace. */
const MOST_GENERATIONS = 2;

export function refusedDeletesIn(view: View, { entries }: Course): Map<KubeObject, WriteResult> {
  return new Map(
    [...attemptsIn(entries).values()].flatMap(({ object, result }) =>
      stillThere(view, wentWrong(result) ? [object] : []).flatMap((each) =>
        each.deletionTimestamp ? [] : [[each, result] as const],
      ),
    ),
  );
}

export function recreatedIn(view: View, { target, entries, secondTries }: Course): KubeObject[] {
  const deleted = [...attemptsIn(entries).values()].flatMap(({ object, result }) =>
    result.status === 'done' ? object : [],
  );
  const known = new Set([...target.roots, ...deleted, ...secondTries].map(({ uid }) => uid));
  const rootIds = new Set(target.roots.map(idOf));
  return [...new Set([...target.roots, ...deleted].flatMap((each) => view.objects.get(each) ?? []))].filter(
    (each) => !known.has(each.uid) && (rootIds.has(idOf(each)) || !isLeaving(view, each)),
  );
}

/** Returns the early-stage objects that are instead left to be deleted with their Namespace, CRD or owner. */
export function passedOverIn(
  { asked }: Request,
  course: Course,
  order: Order | undefined,
  { denials, recreated }: { denials: ReadonlyMap<KubeObject, WriteResult>; recreated: KubeObject[] },
): KubeObject[] {
  const keepsComing = (object: KubeObject): boolean =>
    isNew(course, object) &&
    course.entries.filter(
      ({ step, status }) =>
        step.origin === 'delete' &&
        status === 'applied' &&
        step.holders.some((each) => each.type === object.type && isNew(course, each)),
    ).length >= MOST_GENERATIONS;
  const threatened = new Set(order?.threats.map(({ first }) => first));
  return (
    (order?.early ?? [])
      .flatMap(({ objects }) => objects)
      .filter(
        (each) =>
          !each.deletionTimestamp &&
          asked.get(each)?.through &&
          !threatened.has(each) &&
          !recreated.includes(each),
      )
      // Kubernetes can delete an object that RBAC does not allow the user to delete.
      .filter((each) => keepsComing(each) || denials.get(each)?.reason === 'forbidden')
  );
}
