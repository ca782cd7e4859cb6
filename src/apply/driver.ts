import type { PlanContext } from '../actions/change.ts';
import { effectsOf } from '../actions/effects.ts';
import { type Entry, mayHaveChanged } from '../plan/ledger.ts';
import type { Ending, RunState } from '../plan/next.ts';
import { next, withEntry } from '../plan/next.ts';
import { runSummaryOf } from '../plan/run-summary.ts';
import { mayStillExist } from '../plan/state.ts';
import type { Step } from '../plan/step.ts';
import type { View } from '../snapshot/view.ts';
import { applyStep } from './gate.ts';
import type { Answer, Run, RunContext } from './run.ts';

/**
 * Runs the turns that `next` returns, and returns the outcome that `summarize` builds. However the run ends, its
 * temporary changes are reverted and its journal is closed.
 */
export async function runToEnd<
  State extends RunState,
  Seen extends PlanContext,
  Document extends Parameters<typeof runSummaryOf>[0],
>(
  run: Run<State, Seen>,
  { reportAborted }: Pick<RunContext<Document>, 'reportAborted'>,
  summarize: (state: State, ending: Ending) => Document,
  beforeStart: () => Promise<Ending | undefined> = async () => undefined,
): Promise<Document> {
  const { tracker, recorder } = run;
  const { dialogue, signal, abandon } = run.runContext;
  const document = (ending: Ending): Document => ({
    ...summarize(run.inFlight ? withEntry(run.state, run.inFlight()) : run.state, ending),
    ...recorder.provenance(),
  });
  signal.addEventListener('abort', () => (run.inFlight || tracker.pending.length > 0) && dialogue.stopping());
  abandon.addEventListener('abort', () => reportAborted(document('interrupted')));

  const [result] = await Promise.allSettled([beforeStart().then((ending) => ending ?? drive(run))]);
  if (tracker.pending.length > 0) dialogue.progress('Reverting temporary changes');
  await tracker.revertAll();
  const outcome = document(
    result.status === 'fulfilled' ? result.value : signal.aborted ? 'interrupted' : 'failed',
  );
  await recorder.close(runSummaryOf(outcome));
  if (result.status === 'fulfilled' || signal.aborted) return outcome;
  if (recorder.provenance().journal) reportAborted(outcome);
  throw result.reason;
}

async function drive<State extends RunState, Seen extends PlanContext>(
  run: Run<State, Seen>,
): Promise<Ending> {
  const { dialogue, clock, signal } = run.runContext;
  const { goal, recordOf } = run.job;
  const rescan = async (pause: number): Promise<void> => {
    await run.read(pause);
    await run.tracker.revertUnneeded((object) => !mayStillExist(run.seen, object));
  };
  for (;;) {
    const [state, turn] = next(goal, run.state, run.seen, clock.now());
    run.state = state;
    if (turn.to === 'end') return turn.ending;
    if (turn.to === 'look') {
      dialogue.waiting(turn.awaited.map((object) => run.seen.view.nameOf(object)));
      await run.job.pause?.(turn.after, turn.awaited);
      await rescan(run.job.pause ? 0 : turn.after);
    }
    if (turn.to === 'report') dialogue.report(recordOf(state, turn.entry));
    if (turn.to === 'show' && (state.rounds === 1 || turn.entries.length > 0))
      dialogue.show(
        turn.entries.map((entry) => recordOf(state, entry)),
        state.rounds,
      );
    if (turn.to === 'follow-up') await applyStep(run, turn.entry, turn.actions);
    const answer = turn.to === 'apply' && (await confirmAndApply(run, turn.entry));
    if (answer === 'nobody') return 'unconfirmed';
    if (answer === 'stop') {
      // Rescan, so that the summary does not report an object as stuck after an earlier step unblocked it.
      if (state.entries.some(mayHaveChanged)) await rescan(0);
      return 'stopped';
    }
    signal.throwIfAborted();
  }
}

async function confirmAndApply<State extends RunState, Seen extends PlanContext>(
  run: Run<State, Seen>,
  entry: Entry,
): Promise<Answer> {
  const { dialogue, clock } = run.runContext;
  const asked = clock.now();
  const answer = await dialogue.confirm(run.job.recordOf(run.state, entry));
  if (answer === 'nobody') return answer;
  run.state = withEntry(run.state, entry, clock.now() - asked);
  if (dialogue.asks) run.invalidateScan();
  const after: Entry =
    answer === 'yes'
      ? await (run.job.applyEntry?.(run, entry) ?? applyStep(run, entry))
      : { ...entry, status: 'declined' };
  if (answer === 'yes' && needsRescan(run.seen.view, entry.step)) run.invalidateScan();
  run.state = withEntry(run.state, { ...after, endedAt: clock.now() });
  dialogue.report(run.job.recordOf(run.state, after));
  return answer;
}

/**
 * Returns true if the next step needs a new scan. A footprint assumes that every deletion in progress finishes, so a
 * step that only finishes some of them leaves the scan valid.
 */
function needsRescan(view: View, { actions, origin }: Step): boolean {
  const effects = actions.flatMap((action) => effectsOf(view, action));
  const endsDeletions = effects.every(
    (effect) => 'changes' in effect || 'strips' in effect || 'releases' in effect,
  );
  return !endsDeletions || origin === 'retention' || origin === 'rescue';
}
