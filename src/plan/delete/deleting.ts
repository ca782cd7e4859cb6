import { effectsOf } from '../../actions/reach.ts';
import { traitsOf } from '../../causes/registry.ts';
import { hasOperatorFinalizer, withPruned } from '../../preflight/cleanup.ts';
import { cascadeOf, deleting as startsOf } from '../../safety/cascade.ts';
import { awaitsReclaim, claimOf } from '../../safety/disks.ts';
import { footprint, lossesOf } from '../../safety/footprint.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import { admit, type Entry, OUTDATED, sawChange, wentWrong } from '../ledger.ts';
import type { Ending, Goal, Review } from '../next.ts';
import { SETTLING, whyLater } from '../patience.ts';
import type { Policy } from '../policy.ts';
import { startRun, track } from '../state.ts';
import type { Step } from '../step.ts';
import { unblocking } from '../unblocking.ts';
import type { DeleteReading } from './reading.ts';
import { refusalsOf } from './refusals.ts';
import {
  attemptsIn,
  type DeleteState,
  isUninstall,
  startCourse,
  stillThere,
  type Target,
  targetUidOf,
} from './state.ts';
import { stepsAhead } from './steps.ts';
import { managersOutside } from './warnings.ts';

/** The ms to watch for a recreated object: if a controller is known to manage it, or if it only has a finalizer. */
const WATCH = { managed: 5000, held: 1500 };
/** The ms that a provisioner gets to delete a Released PV before the PV is listed as a leftover. */
const RECLAIM = 10_000;
const LONGEST_PAUSE = 4000;

/** Deletes the target stage by stage. A stuck stage gets the steps that `unblock` would plan for it. */
export const deleting: Goal<DeleteState, DeleteReading> = { plan, whyLater, review, afterRound };

export function startDelete(run: string, first: DeleteReading, target: Target, policy: Policy): DeleteState {
  const taken = takenIn(first);
  return {
    ...startCourse(target),
    ...startRun(run, first, policy, 0),
    taken: new Map(taken),
    original: new Set(taken.map(([uid]) => uid)),
    watched: new Map(),
    watchUntil: 0,
    refusals: refusalsOf(first, target),
  };
}

/** Returns the objects that the delete removes or its cleanups may prune. Only ones being deleted are waited for. */
function takenIn({ view, progress }: DeleteReading): [string, KubeObject][] {
  const { request, inTarget, stranded } = progress;
  const objects = [...request.own.objects, ...stranded.map(({ object }) => object)];
  const taken = withPruned(view, { ...request.own, objects }, ['waiter', 'volume'], new Set(inTarget));
  return [...taken].map((object) => [object.uid, object]);
}

function observe(state: DeleteState, seen: DeleteReading, now: number): DeleteState {
  const { view, progress } = seen;
  const vanished = [...state.watched.values()].filter(
    ({ object }) => stillThere(view, [object]).length === 0,
  );
  return {
    ...state,
    taken: new Map([...state.taken, ...takenIn(seen)]),
    watched: new Map([...state.watched].filter(([, each]) => !vanished.includes(each))),
    watchUntil: vanished.reduce((until, { duration }) => Math.max(until, now + duration), state.watchUntil),
    clearedAt: progress.stages.length > 0 ? undefined : (state.clearedAt ?? now),
    refusals: refusalsOf(seen, state.target),
  };
}

function plan(before: DeleteState, seen: DeleteReading, now: number): DeleteState {
  const observed = observe(before, seen, now);
  if (observed.refusals.length > 0) return { ...observed, ...track(observed, seen) };
  const { detour, last } = seen;
  // Prefer an early delete to a fix: it stays within the user's own delete, and a fix would add risk.
  const inScope = detour || last ? [] : seen.inScope;
  const state = { ...observed, ...unblocking.plan({ ...observed, inScope }, seen, now) };
  if (state.timeIsUp || (!detour && now < state.watchUntil)) return state;
  const steps = stepsAhead(seen, state.target, state.policy);
  const deleted = steps.flatMap(({ origin, holders }) => (origin === 'delete' ? holders : []));
  const watched = deleted.flatMap((object) => {
    const duration =
      managersOutside(seen, object).length > 0 ? WATCH.managed : hasOperatorFinalizer(object) && WATCH.held;
    return duration ? [[object.uid, { object, duration }] as const] : [];
  });
  const hastened = detour
    ? cascadeOf(seen.view, startsOf(detour.objects, state.target.propagation)).deletions
    : [];
  return {
    ...state,
    entries: admit(state.entries, steps),
    watched: new Map([...state.watched, ...watched]),
    hastened: new Set([...state.hastened, ...[...hastened].map(([{ uid }]) => uid)]),
    secondTries: [...state.secondTries, ...(detour?.again ?? [])],
  };
}

function review(state: DeleteState, fresh: DeleteReading, step: Step): [DeleteState, Review] {
  if (step.origin !== 'delete') {
    const [reviewed, result] = unblocking.review(state, fresh, step);
    return [{ ...state, ...reviewed }, result];
  }
  const { view, premises, progress } = fresh;
  const [refusal] = refusalsOf(fresh, state.target);
  if (refusal) return [state, { refused: refusal.reason }];
  const [stage] = progress.stages;
  const ahead = [...progress.inTarget].filter(({ uid }) => state.hastened.has(uid));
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
  seen: DeleteReading,
  now: number,
): ReturnType<typeof deleting.afterRound> {
  const { progress, view } = seen;
  const entries = state.entries.slice(state.round?.from);
  const own = entries.filter(({ step }) => step.origin === 'delete' || step.origin === 'retention');
  const awaited = progress.stages[0]?.objects ?? [];
  const end = (ending: Ending): ReturnType<typeof afterRound> => [state, { to: 'end', ending }];
  const look = (after: number, objects = awaited, from = state): ReturnType<typeof afterRound> => [
    from,
    {
      to: 'look',
      after: Math.max(200, Math.min(after, LONGEST_PAUSE, state.deadline - now)),
      awaited: objects,
    },
  ];
  if (state.refusals.length > 0) return end('refused');
  if (own.some(({ status }) => status === 'declined')) return end('stopped');
  if (own.some(isFinalFailure)) return end('no-more-steps');
  if (entries.some(sawChange)) {
    const deleted = own.flatMap(({ step }) => step.holders);
    return look(LONGEST_PAUSE, seen.detour ? deleted : awaited, { ...state, lastChange: now });
  }
  if (seen.detour && !state.timeIsUp) return look(1000);
  if (now < state.watchUntil && !state.timeIsUp) return look(state.watchUntil - now, []);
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
    const isPatient = state.target.failOnLeftovers || now < (state.clearedAt ?? now) + RECLAIM;
    if (reclaimed.length > 0 && isPatient && !state.timeIsUp) return look(2000, reclaimed);
    return end(progress.unread.length > 0 ? 'progressing' : state.rounds === 1 ? 'nothing-to-do' : 'cleared');
  }
  if (state.timeIsUp) return seen.last ? end('timeout') : look(0, []);
  return entries.every(({ status }) => status !== 'failed') && isHopeless(state, seen, now)
    ? end('no-more-steps')
    : look(LONGEST_PAUSE);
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
function isHopeless(
  state: DeleteState,
  { view, causes, progress, stuckAfter }: DeleteReading,
  now: number,
): boolean {
  const isRepairing = [...state.unready.values()].some((time) => now - time < SETTLING);
  if (!state.settled || isRepairing || state.postponed.length > 0) return false;
  const withheld = new Set(
    state.entries.flatMap(({ status, step }) =>
      status === 'held-back' || status === 'declined' ? step.cause?.key : [],
    ),
  );
  const lasting = causes.filter(({ cause }) => {
    const { mayPass, symptom, unexplained } = traitsOf(cause);
    return (
      cause.confidence !== 'possible' && (withheld.has(cause.key) || !(mayPass || symptom || unexplained))
    );
  });
  const attempts = attemptsIn(state.entries);
  const [stage] = progress.stages;
  const isRefused = ({ uid }: KubeObject): boolean => {
    const result = attempts.get(uid)?.result;
    return !!result && (wentWrong(result) || result.reason === 'outdated');
  };
  return !!stage?.objects.every((object) =>
    object.deletionTimestamp
      ? view.waited(object) >= stuckAfter && lasting.some(({ waiting }) => waiting.has(object))
      : isRefused(object),
  );
}
