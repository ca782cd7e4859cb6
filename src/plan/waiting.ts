import { isIrreversible } from '../actions/action.ts';
import { effectsOf } from '../actions/effects.ts';
import { traitsOf } from '../causes/registry.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { mayHaveChanged } from './ledger.ts';
import type { Observation } from './policy.ts';
import type { UnblockState } from './state.ts';
import type { Step } from './step.ts';

/** Returns the ids of each stuck object's causes, by UID. */
function stuckIn({ report }: Observation): Map<string, string[]> {
  return new Map(
    report.objects.flatMap(({ uid, state, causes }) => (state === 'stuck' ? [[uid, causes]] : [])),
  );
}

const freedBy = (steps: Step[]): Set<string> =>
  new Set(steps.flatMap(({ frees }) => frees.map(({ uid }) => uid)));

/** Returns the remaining objects that make the run fail. A deletion that is progressing normally does not. */
export function overdue(
  { outstanding, progressing, entries }: UnblockState,
  latest: Observation,
): KubeObject[] {
  const [stuck, planned] = [stuckIn(latest), freedBy(entries.map(({ step }) => step))];
  return outstanding.filter(({ uid }) => !progressing.has(uid) || stuck.has(uid) || planned.has(uid));
}

/** Returns the named targets that may still finish deleting by themselves, or turn out to be stuck. */
export function undecided({ outstanding, policy }: UnblockState, latest: Observation): KubeObject[] {
  const stuck = stuckIn(latest);
  return policy.named ? outstanding.filter(({ uid }) => !stuck.has(uid)) : [];
}

/** Returns the objects that the steps applied so far may still unblock. */
export function awaited(state: UnblockState, latest: Observation, settled: boolean): KubeObject[] {
  const taken = state.entries.filter(mayHaveChanged).map(({ step }) => step);
  if (taken.length === 0) return [];
  const [stuck, expectedFreed] = [stuckIn(latest), freedBy(taken)];
  // A controller that is starting, or working through a slow cleanup, shows up as one of these causes.
  const transient = new Set(
    latest.report.causes
      .filter((cause) => traitsOf(cause).mayPass || cause.confidence === 'possible')
      .map(({ id }) => id),
  );
  // A pod may be Ready before its webhooks respond, and the webhooks then block objects that the step did not name.
  const hasStarted =
    !settled &&
    taken.some(({ actions }) =>
      actions.some((action) => effectsOf(latest.view, action).some((effect) => 'starts' in effect)),
    );
  const refusing = new Set(
    latest.report.causes.filter((cause) => hasStarted && traitsOf(cause).refusesWrites).map(({ id }) => id),
  );
  const finishing = overdue(state, latest).filter(
    ({ uid }) =>
      !stuck.has(uid) ||
      stuck.get(uid)?.some((id) => refusing.has(id)) ||
      (expectedFreed.has(uid) && (!settled || stuck.get(uid)?.every((id) => transient.has(id)))),
  );
  if (finishing.length > 0 || settled) return finishing;
  // Give a repair time to work, even if another cause will still block the object.
  const isRepair = ({ frees, origin, actions }: Step): boolean =>
    frees.length === 0 && origin === 'cause' && !actions.some(isIrreversible);
  return [...new Set(taken.filter(isRepair).flatMap(({ chainEnds }) => chainEnds))];
}
