import { isIrreversible } from '../actions/action.ts';
import { effectsOf } from '../actions/reach.ts';
import { traitsOf } from '../causes/registry.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { sawChange } from './ledger.ts';
import type { Observation } from './policy.ts';
import type { UnblockState } from './state.ts';
import type { Step } from './step.ts';

/** The ids of the causes of each stuck object, by UID. */
function stuckIn({ report }: Observation): Map<string, string[]> {
  return new Map(
    report.objects.flatMap(({ uid, state, causes }) => (state === 'stuck' ? [[uid, causes]] : [])),
  );
}

const freedBy = (steps: Step[]): Set<string> =>
  new Set(steps.flatMap(({ frees }) => frees.map(({ uid }) => uid)));

/** What is still there and counts against the run: not a deletion that has only been taking its course. */
export function overdue({ owed, progressing, entries }: UnblockState, latest: Observation): KubeObject[] {
  const [stuck, planned] = [stuckIn(latest), freedBy(entries.map(({ step }) => step))];
  return owed.filter(({ uid }) => !progressing.has(uid) || stuck.has(uid) || planned.has(uid));
}

/** The named targets that may yet go by themselves, or turn out to be stuck. */
export function undecided({ owed, policy }: UnblockState, latest: Observation): KubeObject[] {
  const stuck = stuckIn(latest);
  return policy.named ? owed.filter(({ uid }) => !stuck.has(uid)) : [];
}

/** The objects that the steps taken so far may yet free. */
export function awaited(state: UnblockState, latest: Observation, settled: boolean): KubeObject[] {
  const taken = state.entries.filter(sawChange).map(({ step }) => step);
  if (taken.length === 0) return [];
  const [stuck, hoped] = [stuckIn(latest), freedBy(taken)];
  // These are how a controller looks while it starts, or works through a slow cleanup.
  const passing = new Set(
    latest.report.causes
      .filter((cause) => traitsOf(cause).mayPass || cause.confidence === 'possible')
      .map(({ id }) => id),
  );
  // A pod may be Ready before its webhooks answer, and those then hold objects that the step did not name.
  const hasStarted =
    !settled &&
    taken.some(({ actions }) =>
      actions.some((action) => effectsOf(latest.view, action).some((effect) => 'starts' in effect)),
    );
  const refusing = new Set(
    latest.report.causes.filter((cause) => hasStarted && traitsOf(cause).refusesWrites).map(({ id }) => id),
  );
  const going = overdue(state, latest).filter(
    ({ uid }) =>
      !stuck.has(uid) ||
      stuck.get(uid)?.some((id) => refusing.has(id)) ||
      (hoped.has(uid) && (!settled || stuck.get(uid)?.every((id) => passing.has(id)))),
  );
  if (going.length > 0 || settled) return going;
  // A repair needs its time even where another cause will keep the object.
  const mends = ({ frees, origin, actions }: Step): boolean =>
    frees.length === 0 && origin === 'cause' && !actions.some(isIrreversible);
  return [...new Set(taken.filter(mends).flatMap(({ holders }) => holders))];
}
