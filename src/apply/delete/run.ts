import { commandFor, targetOf } from '../../actions/action.ts';
import { stepsToConfirm } from '../../plan/agenda.ts';
import { deleteGoal, startDelete } from '../../plan/delete/deleting.ts';
import { deleteOutcomeOf } from '../../plan/delete/outcome.ts';
import { rootsWithEarlierContent } from '../../plan/delete/progress.ts';
import type { DeleteScan } from '../../plan/delete/scan.ts';
import { type DeleteState, isUninstall } from '../../plan/delete/state.ts';
import { stageSteps } from '../../plan/delete/steps.ts';
import { addToLedger, type Entry, OUTDATED, type WriteResult, withResults } from '../../plan/ledger.ts';
import type { Ending } from '../../plan/next.ts';
import { type Outcome, recordOf } from '../../plan/outcome.ts';
import type { Policy } from '../../plan/policy.ts';
import { plainStep, type Refused, type Step } from '../../plan/step.ts';
import type { Clock } from '../clock.ts';
import { runToEnd } from '../driver.ts';
import { checkOnServer } from '../dry-run.ts';
import { applyStep, passGate } from '../gate.ts';
import { newRunId, recorderFor } from '../recorder.ts';
import { type Job, Run, type RunContext, revertedChangesOf } from '../run.ts';
import type { DeleteCluster, DeleteStart } from './cluster.ts';
import type { Helm } from './helm.ts';

const POLL_MS = 200;
const MAX_POLLED = 20;
const MIN_HOOK_TIMEOUT_MS = 10_000;

export function runDelete(
  start: DeleteStart,
  policy: Policy,
  timeout: number,
  runContext: RunContext<Outcome> & { cluster: DeleteCluster },
): Promise<Outcome> {
  const { cluster, clock, dialogue, signal } = runContext;
  const { target, first, traces } = start;
  const recorder = recorderFor(cluster, clock, dialogue.journalAt);
  const job: Job<DeleteState, DeleteScan> = {
    goal: deleteGoal,
    read: (step) => cluster.scan(run.state, !step && clock.now() > run.state.deadline, traces),
    async pause(longest, awaited) {
      const until = clock.now() + longest;
      // Every object must be deleted before the run continues, so polling a few of them is enough.
      for (const object of awaited.slice(-MAX_POLLED))
        while (clock.now() < until && !(await cluster.isGone(object))) await clock.sleep(POLL_MS, signal);
      // Always sleep, so that objects that were already absent do not cause back-to-back scans.
      await clock.sleep(
        awaited.length === 0 ? longest : awaited.length > MAX_POLLED ? POLL_MS * 5 : POLL_MS / 4,
        signal,
      );
    },
    termsOf: (state) => state.policy,
    recordOf,
    applyEntry: (_, entry) =>
      cluster.helm && entry.step.origin === 'delete'
        ? applyReleaseStage(run, entry, cluster.helm)
        : undefined,
  };
  const run: Run<DeleteState, DeleteScan> = new Run(
    job,
    runContext,
    recorder,
    startDelete(recorder.channel.run, first, target, policy),
    first,
  );
  const summarize = (state: DeleteState, ending: Ending): Outcome => ({
    ...deleteOutcomeOf(state, run.seen, ending, traces),
    takenBack: revertedChangesOf(run),
  });
  dialogue.begin(first.report);
  return runToEnd(run, runContext, summarize, async () => {
    if (run.state.refusals.length > 0) return 'refused';
    const refusals = await refusedParentDeletes(start, cluster, clock);
    run.state = { ...run.state, refusals };
    if (refusals.length > 0) return 'refused';
    const steps = stageSteps(first, target, policy);
    const isAllowed = steps.every(({ heldBack }) => !heldBack);
    if (isAllowed) dialogue.preview(steps);
    // A saved plan has already answered this question.
    const answer = policy.saved || !isAllowed ? 'no' : await dialogue.wantsRetain({ steps });
    const retainVolumes = answer === 'yes' || policy.retainVolumes;
    run.state = { ...run.state, policy: { ...policy, retainVolumes }, deadline: clock.now() + timeout };
    return answer === 'stop' ? 'stopped' : undefined;
  });
}

/**
 * Dry-runs the delete of each Namespace or other object that deletes others with it. Do not empty a Namespace for a
 * user who cannot delete it: their own `kubectl delete` would have deleted nothing.
 */
async function refusedParentDeletes(
  { first, target }: DeleteStart,
  cluster: DeleteCluster,
  clock: Clock,
): Promise<Refused[]> {
  const { view, progress } = first;
  const steps = rootsWithEarlierContent(progress).map((object) =>
    plainStep({
      ...{ key: object.uid, origin: 'delete', summary: view.label(object), reason: '', risk: 'repair' },
      actions: [
        { do: 'delete', target: targetOf(view, object), force: false, propagation: target.propagation },
      ],
    }),
  );
  const checked = await checkOnServer(addToLedger([], steps), view, cluster, clock, newRunId());
  return checked.flatMap(({ status, step, detail }) =>
    status === 'refused'
      ? {
          reason: `The API server would refuse to delete ${step.summary}, so the objects that would be deleted with it are left alone too: ${detail}`,
        }
      : [],
  );
}

/**
 * Applies one stage of deleting a release, unless the release has changed since the run began. Helm makes the writes
 * of the last stage, after the safety kernel has authorized them.
 */
async function applyReleaseStage(
  run: Run<DeleteState, DeleteScan>,
  entry: Entry,
  helm: Helm,
): Promise<Entry> {
  const { step } = entry;
  const { signal, dialogue, clock } = run.runContext;
  const ending = (result: WriteResult): Entry =>
    withResults(entry, new Map(step.actions.map((action) => [action, result])));
  const { release } = run.state.target;
  if (release && (await helm.find(release))?.revision !== release.revision) {
    const detail = 'the release was changed, uninstalled or reinstalled after this run began';
    return { ...entry, status: 'held-back', detail };
  }
  if (!step.actions.some(isUninstall)) return applyStep(run, entry);
  const passed = await passGate(run, step);
  if ('refused' in passed) return ending({ ...OUTDATED, detail: passed.refused });
  const timeout = Math.max(run.state.deadline - clock.now(), MIN_HOOK_TIMEOUT_MS);
  await run.recorder.beforeWriting();
  const interrupted = ending({ status: 'uncertain', detail: 'the run ended before helm uninstall finished' });
  run.inFlight = () => interrupted;
  try {
    for (const action of passed.actions) {
      await run.recorder.channel.record({
        type: 'write',
        step: step.summary,
        risk: step.risk,
        reason: step.reason,
        action,
      });
      dialogue.progress('Running helm uninstall');
      const error = await helm.run(commandFor(action), timeout, signal);
      if (error) return signal.aborted ? interrupted : ending({ status: 'failed', detail: error });
    }
    return ending({ status: 'done' });
  } finally {
    run.inFlight = undefined;
  }
}

/** Dry-runs every stage on the server, and the fixes for objects that are already stuck. */
export async function deleteDryRun(
  start: DeleteStart,
  policy: Policy,
  cluster: DeleteCluster,
  clock: Clock,
): Promise<{ outcome: Outcome; steps: Step[] }> {
  const { target, first, traces } = start;
  const state = startDelete(newRunId(), first, target, policy);
  const refusals =
    state.refusals.length > 0 ? state.refusals : await refusedParentDeletes(start, cluster, clock);
  const planned =
    refusals.length > 0
      ? []
      : addToLedger([], [...stepsToConfirm(first, policy), ...stageSteps(first, target, policy)]);
  const checked = await checkOnServer(planned, first.view, cluster, clock, state.run);
  // A webhook may refuse a delete only while the objects of an earlier stage still exist.
  const firstStage = planned.find(({ step }) => step.origin === 'delete')?.id ?? 0;
  const entries = checked.map(
    (entry): Entry =>
      entry.status === 'refused' && entry.step.origin === 'delete' && entry.id > firstStage
        ? {
            ...entry,
            status: 'unchecked',
            detail: `The API server refuses this step while the earlier steps have not run: ${entry.detail}`,
          }
        : entry,
  );
  return {
    outcome: deleteOutcomeOf({ ...state, entries, refusals }, first, 'dry-run', traces),
    steps: planned.map(({ step }) => step),
  };
}
