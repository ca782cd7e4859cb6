import { speaksOf } from '../messages/topics.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import type { Hold } from './subjects.ts';

/** No backoff, and hardly any cleanup, takes longer. */
const PATIENCE = 30 * 60_000;

/** Whether slowness can still explain its deletion. */
export function isRecent(view: View, { deletionTimestamp }: KubeObject): boolean {
  return view.since(deletionTimestamp) < PATIENCE;
}

/** Like objects make one cause, with one piece of advice, and so the oldest speaks for all. */
export function areRecent({ view, object, finalizer }: Hold): boolean {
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

/** Its controller tells of work on the cleanup, so a mere reference is no reason to think that it waits. */
export function isUnderWay({ view, object, statements, current }: Hold): boolean {
  const latest = statements.find(({ text }) => current.some((each) => each.text === text));
  return latest?.kind === 'routine' && speaksOf('progress', latest.text) && isRecent(view, object);
}
