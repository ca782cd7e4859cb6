import { actionKey, definitionOf } from '../actions/action.ts';
import { effectsOf } from '../actions/effects.ts';
import { exceeds } from '../model/risk.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { controllerAbsences, describeReinstallWait, reinstallWaitMs } from './absence.ts';
import { stepsToConfirm } from './agenda.ts';
import { mayHaveChanged, OUTDATED } from './ledger.ts';
import { addWithinMaxChanges } from './limit.ts';
import { liveTargets } from './named-targets.ts';
import type { Ending, Goal, Review } from './next.ts';
import { whyNotAgreed } from './overruled.ts';
import { planFor } from './plan.ts';
import type { Observation } from './policy.ts';
import { isTooSoonToRetry, SETTLE_MS, whyPostponed, withReadiness } from './settling.ts';
import type { UnblockState } from './state.ts';
import { track } from './state.ts';
import type { Step } from './step.ts';
import { mainActions } from './step.ts';
import { awaited, overdue, undecided } from './waiting.ts';

/** The lifetime of a temporary change, in ms. Keep it short, so that another machine soon detects a dead run. */
export const EXPIRY_MS = 45_000;

/** Runs until every object in scope is deleted, no more steps are allowed, or the timeout expires. */
export const unblockGoal: Goal<UnblockState, Observation> = { plan, whyPostponed, review, afterRound };

function plan(before: UnblockState, latest: Observation, now: number): UnblockState {
  const state = withReadiness(track(before, latest), latest.view, now);
  const lastChange = state.outstanding.length < before.outstanding.length ? now : state.lastChange;
  const settled = now - lastChange > SETTLE_MS;
  const timeIsUp = state.rounds > 0 && now > state.deadline;
  // Once every object in scope is deleted, only revert dead runs' changes and retain disks.
  const steps = (timeIsUp ? [] : stepsToConfirm(latest, { ...state.policy, actOnGuesses: settled })).filter(
    ({ origin }) => state.outstanding.length > 0 || origin === 'leftover' || origin === 'retention',
  );
  const later = new Set<string>();
  for (const step of steps)
    if (
      step.after.some((key) => later.has(key)) ||
      whyPostponed(state, latest, step, now) ||
      isTooSoonToRetry(state, latest, step, now)
    )
      later.add(step.key);
  return {
    ...state,
    ...{ lastChange, settled, timeIsUp },
    entries: addWithinMaxChanges(
      state.entries,
      steps.filter(({ key }) => !later.has(key)),
      state.policy,
    ),
    postponed: steps.flatMap(({ key, chainEnds }) => (later.has(key) ? chainEnds : [])),
  };
}

function afterRound(
  state: UnblockState,
  latest: Observation,
  now: number,
): ReturnType<typeof unblockGoal.afterRound> {
  const rescan = (from: UnblockState, objects: KubeObject[]): ReturnType<typeof afterRound> => [
    { ...from, idle: from.idle + 1 },
    {
      to: 'look',
      after: Math.max(200, Math.min(500 * 2 ** from.idle, 4000, from.deadline - now)),
      awaited: objects,
    },
  ];
  const entries = state.entries.slice(state.round?.from);
  if (entries.some(mayHaveChanged))
    return rescan({ ...state, lastChange: now, idle: 0 }, awaited(state, latest, false));

  const expiries = expiriesOfOthers(state, latest);
  const firstExpiry = new Map([...expiries, ...state.firstExpiry]);
  // A run on another machine shows that it is alive only by renewing its changes, so wait for a renewal.
  const watching =
    !state.timeIsUp &&
    [...expiries].some(
      ([run, time]) => firstExpiry.get(run) === time && -latest.view.since(time) <= EXPIRY_MS + 5000,
    );
  const end = (ending: Ending): ReturnType<typeof afterRound> => [state, { to: 'end', ending }];
  // A named target that is live has not been deleted, whatever was written for it.
  const untouched = state.rounds === 1 || (state.inScope.length === 0 && latest.inScope.length > 0);
  if (state.outstanding.length === 0 && !watching)
    return end(
      untouched ? 'nothing-to-do' : liveTargets(state, latest).length > 0 ? 'no-more-steps' : 'cleared',
    );
  const notYetStuck = undecided(state, latest);
  if (!watching && notYetStuck.length + overdue(state, latest).length === 0) return end('progressing');
  if (state.timeIsUp) return end('timeout');
  // A step that has just failed may be retried in the next round.
  const pending = entries.filter(
    ({ postponed, step }) => postponed || isTooSoonToRetry(state, latest, step, now),
  );
  const objects = new Set([
    ...awaited(state, latest, state.settled),
    ...notYetStuck,
    ...state.postponed,
    // No step is planned until a pod is overdue by --stuck-after, so wait for that if it is before the deadline.
    ...latest.graph.blockages.flatMap(({ chainEnd }) => {
      const left = (chainEnd.gracePeriodSeconds ? latest.stuckAfter : 0) - latest.view.waited(chainEnd);
      return left > 0 && left < state.deadline - now ? chainEnd : [];
    }),
    ...pending.flatMap(({ step }) => step.chainEnds),
  ]);
  if (!watching && objects.size === 0) return end('no-more-steps');
  return rescan({ ...state, firstExpiry }, [...objects]);
}

/** Returns the earliest expiry time of each other run that may or may not be alive. */
function expiriesOfOthers(state: UnblockState, { report, runs }: Observation): Map<string, string> {
  return new Map(
    report.temporaryChanges
      .filter(({ run, abandoned }) => run !== state.run && !abandoned && runs?.get(run) !== 'going')
      .sort((a, b) => Date.parse(b.expiresAt) - Date.parse(a.expiresAt))
      .map(({ run, expiresAt }) => [run, expiresAt]),
  );
}

/** Returns the confirmed step's actions that a fresh diagnosis still calls for. The kernel checks their effects. */
function review(before: UnblockState, fresh: Observation, step: Step): [UnblockState, Review] {
  const { view } = fresh;
  const state = { ...before, absences: controllerAbsences(fresh, before.absences) };
  const wait = reinstallWaitMs(step, state.absences, fresh);
  if (wait > 0) return [state, { wait, why: describeReinstallWait(wait) }];
  const current = view.memoFor(review, state.settled, () => {
    const { steps } = planFor(fresh, { ...state.policy, actOnGuesses: state.settled });
    return new Map(steps.flatMap((each) => each.actions.map((action) => [actionKey(action), each] as const)));
  });
  const main = mainActions(step);
  // Retain a volume whether or not its deletion is still in progress.
  const actions = main.filter((action) => {
    const now = current.get(actionKey(action));
    return step.origin === 'retention' || (now && !now.heldBack && !exceeds(now.ownRisk, step.risk));
  });
  const heldBack = main.map((action) => current.get(actionKey(action))?.heldBack?.reason).find(Boolean);
  if (actions.length === 0)
    return [state, { refused: [OUTDATED.detail, heldBack].filter(Boolean).join('. ') }];
  // Include the step's current intended effects, for whichever objects it now serves.
  const serving = new Set(actions.flatMap((action) => current.get(actionKey(action)) ?? []));
  const keys = new Set(actions.map(actionKey));
  const forced = [...serving]
    .flatMap(({ origin, changes }) => (origin === 'force' ? changes : []))
    .flatMap(({ action, chainEnd }) => (keys.has(actionKey(action)) ? chainEnd : []));
  const disagreement = whyNotAgreed(fresh, forced, step.overrules ?? []);
  if (disagreement) return [state, { refused: disagreement }];
  const intended = [...serving].flatMap(({ changes }) =>
    changes.flatMap(({ action, intended }) =>
      keys.has(actionKey(action)) || definitionOf(action).merge ? intended : [],
    ),
  );
  const effects = [...actions.flatMap((action) => effectsOf(view, action, state.run)), ...new Set(intended)];
  return [state, { actions, effects }];
}
