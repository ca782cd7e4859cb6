import { effectsOf } from '../../actions/effects.ts';
import { traitsOf } from '../../causes/registry.ts';
import { hasOperatorFinalizer, withPruned } from '../../preflight/cleanup.ts';
import { cascadeOf, deleteStarts as startsOf } from '../../safety/cascade.ts';
import { awaitsReclaim, claimOf } from '../../safety/disks.ts';
import { footprint, lossesOf } from '../../safety/footprint.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import { addToLedger, type Entry, failedOrUncertain, mayHaveChanged, OUTDATED } from '../ledger.ts';
import type { Ending, Goal, Review } from '../next.ts';
import type { Policy } from '../policy.ts';
import { SETTLE_MS, whyPostponed } from '../settling.ts';
import { startRun, track } from '../state.ts';
import type { Step } from '../step.ts';
import { unblockGoal } from '../unblocking.ts';
import { refusalsOf } from './refusals.ts';
import type { DeleteScan } from './scan.ts';
import {
  attemptsIn,
  type DeleteState,
  type DeleteTarget,
  isUninstall,
  startHistory,
  stillExisting,
  targetUidOf,
} from './state.ts';
import { stepsAhead } from './steps.ts';
import { managersOutside } from './warnings.ts';

/** The ms to watch for a recreated object: if a controller is known to manage it, or if it only has a finalizer. */
const RECREATION_WATCH_MS = { managed: 5000, withFinalizer: 1500 };
/** The ms that a provisioner gets to delete a Released PV before the PV is listed as a leftover. */
const RECLAIM_WAIT_MS = 10_000;
const MAX_PAUSE_MS = 4000;

/** Deletes the target stage by stage. A stuck stage gets the steps that `unblock` would plan for it. */
export const deleteGoal: Goal<DeleteState, DeleteScan> = { plan, whyPostponed, review, afterRound };

export function startDelete(
  run: string,
  first: DeleteScan,
  target: DeleteTarget,
  policy: Policy,
): DeleteState {
  const taken = deletedWithTarget(first);
  return {
    ...startHistory(target),
    ...startRun(run, first, policy, 0),
    taken: new Map(taken),
    original: new Set(taken.map(([uid]) => uid)),
    watched: new Map(),
    watchUntil: 0,
    refusals: refusalsOf(first, target),
  };
}

/** Returns the objects that the delete removes or its cleanups may prune. Only ones being deleted are waited for. */
function deletedWithTarget({ view, progress }: DeleteScan): [string, KubeObject][] {
  const { request, inTarget, stranded } = progress;
  const objects = [...request.own.objects, ...stranded.map(({ object }) => object)];
  const taken = withPruned(view, { ...request.own, objects }, ['waiter', 'volume'], new Set(inTarget));
  return [...taken].map((object) => [object.uid, object]);
}

function observe(state: DeleteState, seen: DeleteScan, now: number): DeleteState {
  const { view, progress } = seen;
  const vanished = [...state.watched.values()].filter(
    ({ object }) => stillExisting(view, [object]).length === 0,
  );
  return {
    ...state,
    taken: new Map([...state.taken, ...deletedWithTarget(seen)]),
    watched: new Map([...state.watched].filter(([, each]) => !vanished.includes(each))),
    watchUntil: vanished.reduce((until, { duration }) => Math.max(until, now + duration), state.watchUntil),
    clearedAt: progress.stages.length > 0 ? undefined : (state.clearedAt ?? now),
    refusals: refusalsOf(seen, state.target),
  };
}

function plan(before: DeleteState, seen: DeleteScan, now: number): DeleteState {
  const observed = observe(before, seen, now);
  if (observed.refusals.length > 0) return { ...observed, ...track(observed, seen) };
  const { earlyDelete, last } = seen;
  // Prefer an early delete to a fix: it stays within the user's own delete, and a fix would add risk.
  const inScope = earlyDelete || last ? [] : seen.inScope;
  const state = { ...observed, ...unblockGoal.plan({ ...observed, inScope }, seen, now) };
  if (state.timeIsUp || (!earlyDelete && now < state.watchUntil)) return state;
  const steps = stepsAhead(seen, state.target, state.policy);
  const deleted = steps.flatMap(({ origin, chainEnds }) => (origin === 'delete' ? chainEnds : []));
  const watched = deleted.flatMap((object) => {
    const duration =
      managersOutside(seen, object).length > 0
        ? RECREATION_WATCH_MS.managed
        : hasOperatorFinalizer(object) && RECREATION_WATCH_MS.withFinalizer;
    return duration ? [[object.uid, { object, duration }] as const] : [];
  });
  const hastened = earlyDelete
    ? cascadeOf(seen.view, startsOf(earlyDelete.objects, state.target.propagation)).deletions
    : [];
  return {
    ...state,
    entries: addToLedger(state.entries, steps),
    watched: new Map([...state.watched, ...watched]),
    deletedEarly: new Set([...state.deletedEarly, ...[...hastened].map(([{ uid }]) => uid)]),
    deletedAgain: [...state.deletedAgain, ...(earlyDelete?.again ?? [])],
  };
}

function review(state: DeleteState, fresh: DeleteScan, step: Step): [DeleteState, Review] {
  if (step.origin !== 'delete') {
    const [reviewed, result] = unblockGoal.review(state, fresh, step);
    return [{ ...state, ...reviewed }, result];
  }
  const { view, premises, progress } = fresh;
  const [refusal] = refusalsOf(fresh, state.target);
  if (refusal) return [state, { refused: refusal.reason }];
  const [stage] = progress.stages;
  const ahead = [...progress.inTarget].filter(({ uid }) => state.deletedEarly.has(uid));
  const due = new Set([...(stage?.due ?? []), ...ahead].map(({ uid }): unknown => uid));
  const actions = step.actions.filter((action) =>
    isUninstall(action) ? stage?.byHelm : due.has(targetUidOf(action)),
  );
  if (actions.length === 0) return [state, { refused: OUTDATED.detail ?? '' }];
  const effects = actions.flatMap((action) => effectsOf(view, action));
  if (state.policy.saved) return [state, { actions, effects }];
  // Objects added to the target since confirmation are deleted too, as with kubectl. A disk must have been shown.
  const print = footprint(view, effects, premises);
  const disks = new Set(print.disks.map(({ lostWith }) => lostWith));
  const ordered = (objects: KubeObject[]): string[] =>
    objects.flatMap((each) => (premises.ordered?.has(each) && !disks.has(each) ? each.uid : []));
  const { approval } = step;
  const objects = new Set([...approval.objects, ...ordered([...print.deletions.keys()])]);
  const losses = new Set([...approval.losses, ...ordered(lossesOf(print, false))]);
  return [state, { actions, effects, approval: { ...approval, objects, losses } }];
}

function afterRound(
  state: DeleteState,
  seen: DeleteScan,
  now: number,
): ReturnType<typeof deleteGoal.afterRound> {
  const { progress, view } = seen;
  const entries = state.entries.slice(state.round?.from);
  const own = entries.filter(({ step }) => step.origin === 'delete' || step.origin === 'retention');
  const awaited = progress.stages[0]?.objects ?? [];
  const end = (ending: Ending): ReturnType<typeof afterRound> => [state, { to: 'end', ending }];
  const rescan = (after: number, objects = awaited, from = state): ReturnType<typeof afterRound> => [
    from,
    {
      to: 'look',
      after: Math.max(200, Math.min(after, MAX_PAUSE_MS, state.deadline - now)),
      awaited: objects,
    },
  ];
  if (state.refusals.length > 0) return end('refused');
  if (own.some(({ status }) => status === 'declined')) return end('stopped');
  if (own.some(isFinalFailure)) return end('no-more-steps');
  if (entries.some(mayHaveChanged)) {
    const deleted = own.flatMap(({ step }) => step.chainEnds);
    return rescan(MAX_PAUSE_MS, seen.earlyDelete ? deleted : awaited, { ...state, lastChange: now });
  }
  if (seen.earlyDelete && !state.timeIsUp) return rescan(1000);
  if (now < state.watchUntil && !state.timeIsUp) return rescan(state.watchUntil - now, []);
  if (progress.stages.length === 0 && progress.recreated.length === 0) {
    const claims = new Set(
      [...state.taken.values()].flatMap((each) => (each.type === Types.claim ? idOf(each) : [])),
    );
    const reclaimed = view.objects.select(Types.volume, undefined, (volume) => {
      const claim = claims.size > 0 && claimOf(volume);
      return (
        !!claim &&
        claims.has(idOf(claim)) &&
        (awaitsReclaim(volume) || volume.body?.volume?.reclaimPolicy === 'Delete')
      );
    });
    const keepsWaiting = state.target.failOnLeftovers || now < (state.clearedAt ?? now) + RECLAIM_WAIT_MS;
    if (reclaimed.length > 0 && keepsWaiting && !state.timeIsUp) return rescan(2000, reclaimed);
    return end(progress.unread.length > 0 ? 'progressing' : state.rounds === 1 ? 'nothing-to-do' : 'cleared');
  }
  if (state.timeIsUp) return seen.last ? end('timeout') : rescan(0, []);
  return entries.every(({ status }) => status !== 'failed') && needsManualFix(state, seen, now)
    ? end('no-more-steps')
    : rescan(MAX_PAUSE_MS);
}

/** Returns true if the step is not retried. Helm never runs twice, since a failed hook may have done half its work. */
function isFinalFailure({ status, step }: Entry): boolean {
  if (status === 'held-back') return true;
  return (
    (status === 'failed' || status === 'uncertain') &&
    (step.origin === 'retention' || step.actions.some(isUninstall))
  );
}

/** Returns true if only the user can unblock every object left in the stage. A slow cleanup gets the whole timeout. */
function needsManualFix(
  state: DeleteState,
  { view, causes, progress, stuckAfter }: DeleteScan,
  now: number,
): boolean {
  const isRepairing = [...state.unready.values()].some((time) => now - time < SETTLE_MS);
  if (!state.settled || isRepairing || state.postponed.length > 0) return false;
  const notApplied = new Set(
    state.entries.flatMap(({ status, step }) =>
      status === 'held-back' || status === 'declined' ? step.cause?.key : [],
    ),
  );
  const lasting = causes.filter(({ cause }) => {
    const { mayPass, symptom, unexplained } = traitsOf(cause);
    return (
      cause.confidence !== 'possible' && (notApplied.has(cause.key) || !(mayPass || symptom || unexplained))
    );
  });
  const attempts = attemptsIn(state.entries);
  const [stage] = progress.stages;
  const isRefused = ({ uid }: KubeObject): boolean => {
    const result = attempts.get(uid)?.result;
    return !!result && (failedOrUncertain(result) || result.reason === 'outdated');
  };
  return !!stage?.objects.every((object) =>
    object.deletionTimestamp
      ? view.waited(object) >= stuckAfter && lasting.some(({ waiting }) => waiting.has(object))
      : isRefused(object),
  );
}
