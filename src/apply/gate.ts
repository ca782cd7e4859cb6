// Every confirmed step passes through this gate before any of its writes is sent.

import type { Action } from '../actions/action.ts';
import { isIrreversible } from '../actions/action.ts';
import type { PlanContext } from '../actions/change.ts';
import { effectsOf } from '../actions/effects.ts';
import type { Entry, WriteResult } from '../plan/ledger.ts';
import { OUTDATED, withResults } from '../plan/ledger.ts';
import type { Review, RunState } from '../plan/next.ts';
import { withEntry } from '../plan/next.ts';
import type { Step } from '../plan/step.ts';
import { mainActions } from '../plan/step.ts';
import type { Refusal } from '../safety/authorize.ts';
import { authorize, isFresh } from '../safety/authorize.ts';
import { label } from '../text/phrases.ts';
import { inBatches } from './batch.ts';
import type { Pass } from './executor.ts';
import { perform } from './executor.ts';
import type { Run } from './run.ts';

const RESCAN_INTERVAL_MS = 5000;
/** A step that runs for longer than this must pass the gate again. */
const PASS_TTL_MS = 20_000;
/** The API server takes a moment to notice a changed webhook, and a scaled-up backend takes longer to start. */
const WEBHOOK_RETRY_MS = 20_000;

export type Passed = Pass & { actions: readonly Action[] };

/**
 * Rescans the cluster unless the last scan is fresh, asks the goal which actions are still needed, and has the safety
 * kernel authorize them. If `followUps` is given, those actions are checked instead of the step's main actions.
 */
export async function passGate<State extends RunState, Seen extends PlanContext>(
  run: Run<State, Seen>,
  step: Step,
  followUps?: readonly Action[],
): Promise<Passed | (Refusal & { final?: true })> {
  const { clock, dialogue } = run.runContext;
  for (let waits = 0; ; waits++) {
    if (!isFresh(...run.scanAndTerms())) {
      const began = clock.now();
      dialogue.progress('Checking the cluster again');
      await run.read(0, step);
      run.state = { ...run.state, deadline: run.state.deadline + clock.now() - began };
    }
    const [scan, terms] = run.scanAndTerms();
    const { view } = scan;
    const effects = followUps?.flatMap((action) => effectsOf(view, action));
    const [state, review]: [State, Review] =
      followUps && effects
        ? [run.state, { actions: followUps, effects }]
        : run.job.goal.review(run.state, run.seen, step);
    run.state = state;
    if ('refused' in review) return review;
    if ('effects' in review) {
      const permit = authorize(scan, review.effects, review.approval ?? step.approval, terms);
      return 'refused' in permit ? permit : { permit, view, actions: review.actions };
    }
    // The first scan may be several seconds old, so only time out after a later scan.
    if (waits > 0 && clock.now() + review.wait > state.deadline)
      return {
        refused: `${review.why} That would exceed --timeout. Rerun with a longer --timeout.`,
        final: true,
      };
    if (waits === 1) dialogue.note(review.why);
    await run.read(waits === 0 ? 0 : Math.min(review.wait, RESCAN_INTERVAL_MS), step);
  }
}

/** Applies a step's main actions concurrently, or its `followUps` if given. */
export async function applyStep<State extends RunState, Seen extends PlanContext>(
  run: Run<State, Seen>,
  entry: Entry,
  followUps?: readonly Action[],
): Promise<Entry> {
  const { clock, signal, dialogue } = run.runContext;
  const { step } = entry;
  const actions = followUps ?? mainActions(step);
  const first = await passGate(run, step, followUps);
  if ('final' in first) return { ...entry, status: 'cancelled', detail: first.refused };
  if ('permit' in first) await run.recorder.beforeWriting();

  const began = clock.now();
  const { deadline } = run.state;
  const withSet = (passed: Passed | Refusal): (Pass & { allowed: Set<Action> }) | Refusal =>
    'permit' in passed ? { ...passed, allowed: new Set(passed.actions) } : passed;
  let pass = Promise.resolve(withSet(first));
  let passExpiresAt = began + PASS_TTL_MS;
  const currentPass = (): typeof pass => {
    if (clock.now() <= passExpiresAt) return pass;
    passExpiresAt = Number.POSITIVE_INFINITY;
    pass = passGate(run, step, followUps).then((passed) => {
      passExpiresAt = clock.now() + PASS_TTL_MS;
      return withSet(passed);
    });
    return pass;
  };
  const retryUntil = began + (step.after.length > 0 ? WEBHOOK_RETRY_MS : 0);
  const inFlight = new Set<Action>();
  const attempt = async (action: Action): Promise<WriteResult> => {
    const passed = await currentPass();
    if ('refused' in passed) return { ...OUTDATED, detail: passed.refused };
    if (!passed.allowed.has(action)) return OUTDATED;
    if (signal.aborted) return { status: 'skipped', detail: 'the run was interrupted' };
    inFlight.add(action);
    const result = await perform(run.tracker, passed, step, action).finally(() => inFlight.delete(action));
    if (result.reason !== 'gate-closed' || clock.now() >= retryUntil) return result;
    await clock.sleep(1000);
    return attempt(action);
  };

  const results = new Map(entry.results);
  const summarize = (all: Entry['results']): Entry =>
    followUps ? { ...entry, results: all } : withResults(entry, all);
  const onResult = (action: Action, result: WriteResult): void => {
    const done = results.set(action, result).size - entry.results.size;
    const bar = '#'.repeat(Math.floor((done / actions.length) * 10)).padEnd(10, '-');
    dialogue.progress(
      `Step ${entry.id} [${bar}] ${done} of ${actions.length}${'target' in action ? `: ${label(action.target)}` : ''}`,
    );
  };
  run.inFlight = () => {
    const unanswered = [...inFlight].map((action): [Action, WriteResult] => {
      const object =
        'target' in action && isIrreversible(action) ? run.seen.view.objects.get(action.target) : undefined;
      return [
        action,
        {
          status: 'uncertain',
          detail: 'the run ended before the API server replied',
          externalIds: object?.body?.externalIds,
        },
      ];
    });
    return summarize(new Map([...results, ...unanswered]));
  };
  try {
    await inBatches(actions, attempt, onResult, signal);
  } finally {
    run.inFlight = undefined;
    run.state = withEntry({ ...run.state, deadline }, summarize(results), clock.now() - began);
  }
  return summarize(results);
}
