import { actionKey, definitionOf } from '../actions/action.ts';
import { effectsOf } from '../actions/reach.ts';
import { exceeds } from '../model/risk.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { absencesIn, describeWait, waitBefore } from './absence.ts';
import { agendaFor } from './agenda.ts';
import { OUTDATED, sawChange } from './ledger.ts';
import { admitWithin } from './limit.ts';
import { liveTargets } from './named.ts';
import type { Ending, Goal, Review } from './next.ts';
import { whyNotAgreed } from './overruled.ts';
import { isTooSoonToRetry, SETTLING, whyLater, withReadiness } from './patience.ts';
import { planFor } from './plan.ts';
import type { Observation } from './policy.ts';
import type { UnblockState } from './state.ts';
import { track } from './state.ts';
import type { Step } from './step.ts';
import { mainActions } from './step.ts';
import { awaited, overdue, undecided } from './waiting.ts';

/** The lifetime of a temporary change, in ms. Keep it short, so that another machine soon detects a dead run. */
export const EXPIRY = 45_000;

/** Runs until every object in scope is deleted, no more steps are allowed, or the timeout expires. */
export const unblocking: Goal<UnblockState, Observation> = { plan, whyLater, review, afterRound };

function plan(before: UnblockState, latest: Observation, now: number): UnblockState {
  const state = withReadiness(track(before, latest), latest.view, now);
  const lastChange = state.owed.length < before.owed.length ? now : state.lastChange;
  const settled = now - lastChange > SETTLING;
  const timeIsUp = state.rounds > 0 && now > state.deadline;
  // Once every object in scope is deleted, only revert dead runs' changes and retain disks.
  const steps = (timeIsUp ? [] : agendaFor(latest, { ...state.policy, actOnGuesses: settled })).filter(
    ({ origin }) => state.owed.length > 0 || origin === 'leftover' || origin === 'retention',
  );
  const later = new Set<string>();
  for (const step of steps)
    if (
      step.after.some((key) => later.has(key)) ||
      whyLater(state, latest, step, now) ||
      isTooSoonToRetry(state, latest, step, now)
    )
      later.add(step.key);
  return {
    ...state,
    ...{ lastChange, settled, timeIsUp },
    entries: admitWithin(
      state.entries,
      steps.filter(({ key }) => !later.has(key)),
      state.policy,
    ),
    postponed: steps.flatMap(({ key, holders }) => (later.has(key) ? holders : [])),
  };
}

function afterRound(
  state: UnblockState,
  latest: Observation,
  now: number,
): ReturnType<typeof unblocking.afterRound> {
  const lookAgain = (from: UnblockState, objects: KubeObject[]): ReturnType<typeof afterRound> => [
    { ...from, idle: from.idle + 1 },
    {
      to: 'look',
      after: Math.max(200, Math.min(500 * 2 ** from.idle, 4000, from.deadline - now)),
      awaited: objects,
    },
  ];
  const entries = state.entries.slice(state.round?.from);
  if (entries.some(sawChange))
    return lookAgain({ ...state, lastChange: now, idle: 0 }, awaited(state, latest, false));

  const expiries = expiriesOfOthers(state, latest);
  const firstExpiry = new Map([...expiries, ...state.firstExpiry]);
  // A run on another machine shows that it is alive only by renewing its changes, so wait for a renewal.
  const watching =
    !state.timeIsUp &&
    [...expiries].some(
      ([run, time]) => firstExpiry.get(run) === time && -latest.view.since(time) <= EXPIRY + 5000,
    );
  const end = (ending: Ending): ReturnType<typeof afterRound> => [state, { to: 'end', ending }];
  // A named target that is live has not been deleted, whatever was written for it.
  const untouched = state.rounds === 1 || (state.inScope.length === 0 && latest.inScope.length > 0);
  if (state.owed.length === 0 && !watching)
    return end(
      untouched ? 'nothing-to-do' : liveTargets(state, latest).length > 0 ? 'no-more-steps' : 'cleared',
    );
  const young = undecided(state, latest);
  if (!watching && young.length + overdue(state, latest).length === 0) return end('progressing');
  if (state.timeIsUp) return end('timeout');
  // A step that has just failed may be retried in the next round.
  const pending = entries.filter(
    ({ postponed, step }) => postponed || isTooSoonToRetry(state, latest, step, now),
  );
  const objects = new Set([
    ...awaited(state, latest, state.settled),
    ...young,
    ...state.postponed,
    // No step is planned until a pod is overdue by --stuck-after, so wait for that if it is before the deadline.
    ...latest.graph.blockages.flatMap(({ holder }) => {
      const left = (holder.gracePeriodSeconds ? latest.stuckAfter : 0) - latest.view.waited(holder);
      return left > 0 && left < state.deadline - now ? holder : [];
    }),
    ...pending.flatMap(({ step }) => step.holders),
  ]);
  if (!watching && objects.size === 0) return end('no-more-steps');
  return lookAgain({ ...state, firstExpiry }, [...objects]);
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
  const state = { ...before, absences: absencesIn(fresh, before.absences) };
  const wait = waitBefore(step, state.absences, fresh);
  if (wait > 0) return [state, { wait, why: describeWait(wait) }];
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
    .flatMap(({ action, holder }) => (keys.has(actionKey(action)) ? holder : []));
  const news = whyNotAgreed(fresh, forced, step.overrules ?? []);
  if (news) return [state, { refused: news }];
  const intended = [...serving].flatMap(({ changes }) =>
    changes.flatMap(({ action, intended }) =>
      keys.has(actionKey(action)) || definitionOf(action).merge ? intended : [],
    ),
  );
  const effects = [...actions.flatMap((action) => effectsOf(view, action, state.run)), ...new Set(intended)];
  return [state, { actions, effects }];
}
