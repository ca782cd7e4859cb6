import { matchesTopic } from '../messages/topics.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import type { PendingFinalizer } from './subjects.ts';

/** Longer than any retry backoff, and than almost any cleanup. */
const SLOW_DELETION_MS = 30 * 60_000;

/** Returns true if the deletion is recent enough that it may only be slow. */
export function isRecent(view: View, { deletionTimestamp }: KubeObject): boolean {
  return view.since(deletionTimestamp) < SLOW_DELETION_MS;
}

/** Returns true if all similar objects are recent. They merge into one cause with one fix, so the oldest decides. */
export function areRecent({ view, object, finalizer }: PendingFinalizer): boolean {
  return view.memo(`recent|${object.type}|${finalizer}`, () =>
    view.objects
      .select(
        object.type,
        undefined,
        (each) => !!each.deletionTimestamp && !!each.finalizers?.includes(finalizer),
      )
      .concat(object)
      .every((each) => isRecent(view, each)),
  );
}

/** Returns true if the controller reports cleanup progress. A reference alone is then no evidence of a wait. */
export function isCleanupInProgress({ view, object, statements, current }: PendingFinalizer): boolean {
  const latest = statements.find(({ text }) => current.some((each) => each.text === text));
  return latest?.kind === 'routine' && matchesTopic('progress', latest.text) && isRecent(view, object);
}
