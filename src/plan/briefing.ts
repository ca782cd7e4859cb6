import { definitionOf } from '../actions/action.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import { mayHaveExternalIds } from '../snapshot/distil/object.ts';
import { type Briefing, mainActions, type Step } from './step.ts';

/** Large groups are diagnosed from samples. Objects past this limit are read only just before each write. */
const MAX_FETCHED = 20;

export function briefingFor({ view }: Diagnosis, step: Step): Briefing {
  const edits = mainActions(step).flatMap((action) => ('target' in action ? action : []));
  const removedTargets = edits.flatMap((action) =>
    definitionOf(action).removes === 'nothing' ? [] : action.target,
  );
  const removed = [
    ...new Map([...removedTargets, ...step.cleans].map((target) => [target.uid, target])).values(),
  ]
    .filter(({ type }) => mayHaveExternalIds(type))
    .map((target, index) => ({ target, body: view.fetch(target, index < MAX_FETCHED)?.body }));
  const externalIds = removed.flatMap(({ target, body }) =>
    (body?.externalIds ?? []).map((id) => ({ object: view.nameOf(target), ...id })),
  );
  return {
    targets: [...new Map(edits.map(({ target }) => [target.uid, view.nameOf(target)])).values()],
    overrules: step.overrules?.map(({ code, confidence, summary }) => ({ code, confidence, summary })),
    externalIds: externalIds.length > 0 ? externalIds : undefined,
    externalIdsUnread: removed.filter(({ body }) => !body).length || undefined,
  };
}
