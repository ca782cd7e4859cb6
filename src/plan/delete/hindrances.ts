// What the run's own attempts have shown: deletes that were refused, and objects that came back.
import { isLeaving, type Order, type Request } from '../../preflight/safe-order.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { View } from '../../snapshot/view.ts';
import { type WriteResult, wentWrong } from '../ledger.ts';
import { attemptsIn, type Course, isNew, stillThere } from './state.ts';

/** Once newcomers of a type have been deleted so often, only the deletion of their namespace will end them. */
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

/** The objects of the early stages that are left to go with their Namespace, CRD or owner after all. */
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
      // Kubernetes is allowed a delete that RBAC forbids the user.
      .filter((each) => keepsComing(each) || denials.get(each)?.reason === 'forbidden')
  );
}
