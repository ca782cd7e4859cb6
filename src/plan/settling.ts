// A run waits for its own repairs to take effect before it retries a step or tries a riskier one.

import { actionKey, isIrreversible } from '../actions/action.ts';
import type { PlanContext } from '../actions/change.ts';
import { effectsOfChanges } from '../actions/change.ts';
import { effectsOf } from '../actions/effects.ts';
import { exceeds } from '../model/risk.ts';
import type { Effect, Identity } from '../safety/effect.ts';
import { workOf } from '../safety/reach.ts';
import type { View } from '../snapshot/view.ts';
import type { Entry } from './ledger.ts';
import { MAX_TRIES, succeeded } from './ledger.ts';
import type { UnblockState } from './state.ts';
import type { Step } from './step.ts';
import { mainActions } from './step.ts';

/** The ms that a repair may need to take effect, after the write or after its workload becomes ready. */
export const SETTLE_MS = 30_000;
const RETRY_DELAY_MS = 10_000;

const effectsIn = (view: View, { step }: Entry): Effect[] =>
  step.actions.flatMap((action) => effectsOf(view, action));

/** Returns the steps that repair something instead of removing it, even if someone else made the write. */
function repairsIn({ entries }: UnblockState): Entry[] {
  return entries.filter(
    (entry) =>
      (succeeded(entry) || entry.status === 'uncertain') &&
      entry.step.origin === 'cause' &&
      !entry.step.actions.some(isIrreversible),
  );
}

const workloadsOf = (view: View, entry: Entry): Identity[] =>
  effectsIn(view, entry).flatMap((effect) => ('starts' in effect ? effect.starts : []));

const isStarting = (view: View, entry: Entry): boolean =>
  workloadsOf(view, entry).some((workload) => view.fetch(workload)?.body?.workload?.ready === 0);

export function withReadiness(state: UnblockState, view: View, now: number): UnblockState {
  const starting = repairsIn(state).filter((entry) => isStarting(view, entry));
  return { ...state, unready: new Map([...state.unready, ...starting.map(({ id }) => [id, now] as const)]) };
}

/** Returns the repairs whose workload is not ready yet, or that are less than SETTLE_MS old. */
function settlingRepairs(state: UnblockState, view: View, now: number): Entry[] {
  return repairsIn(state).filter(
    (entry) =>
      isStarting(view, entry) ||
      now - Math.max(entry.endedAt ?? 0, state.unready.get(entry.id) ?? 0) < SETTLE_MS,
  );
}

/** Returns the UIDs of the objects that a repair may unblock. */
function reachedBy(view: View, entry: Entry): Set<string> {
  return view.memoFor(reachedBy, entry, () => {
    const { chainEnds, changes } = entry.step;
    const lists = new Set(effectsOfChanges(view, changes).map((effect) => workOf(view, effect)));
    return new Set([...chainEnds, ...[...lists].flat().map(({ object }) => object)].map(({ uid }) => uid));
  });
}

/** Returns the reason to postpone a step: a safer step that may unblock the same object is still taking effect. */
export function whyPostponed(
  state: UnblockState,
  { view }: PlanContext,
  step: Step,
  now: number,
): string | undefined {
  if (step.heldBack || step.ownRisk === 'repair') return undefined;
  const safer = view
    .memoFor(state.entries, now, () => settlingRepairs(state, view, now))
    .find((entry) => {
      // A step that is only a prerequisite of this step is finished once its workload is ready.
      const isPrerequisite = step.after.includes(entry.step.key) && !isStarting(view, entry);
      return (
        exceeds(step.ownRisk, entry.step.ownRisk) &&
        !isPrerequisite &&
        step.chainEnds.some(({ uid }) => reachedBy(view, entry).has(uid))
      );
    });
  return safer && `Step ${safer.id} is safer and may still work. If it does not, this step is offered again.`;
}

/** Spaces out retries, since a write may be rejected until a workload that the run started is serving. */
export function isTooSoonToRetry(
  state: UnblockState,
  { view }: PlanContext,
  step: Step,
  now: number,
): boolean {
  const started = repairsIn(state).filter((entry) => workloadsOf(view, entry).length > 0);
  const [first] = mainActions(step);
  if (started.length === 0 || !first || step.heldBack) return false;
  const failures = state.entries.filter(
    (entry) =>
      entry.status === 'failed' && entry.step.actions.some((each) => actionKey(each) === actionKey(first)),
  );
  const last = failures.at(-1);
  if (!last || failures.length >= MAX_TRIES) return false;
  return (
    started.some((entry) => isStarting(view, entry)) ||
    now - (last.endedAt ?? 0) < RETRY_DELAY_MS * failures.length
  );
}
