import { stepsToConfirm } from '../plan/agenda.ts';
import { addWithinMaxChanges } from '../plan/limit.ts';
import type { Ending } from '../plan/next.ts';
import { type Outcome, outcomeOf, recordOf } from '../plan/outcome.ts';
import { planFor } from '../plan/plan.ts';
import type { Observation, Policy } from '../plan/policy.ts';
import type { UnblockState } from '../plan/state.ts';
import { startRun } from '../plan/state.ts';
import { unblockGoal } from '../plan/unblocking.ts';
import type { Clock } from './clock.ts';
import type { Cluster } from './cluster.ts';
import { runToEnd } from './driver.ts';
import { checkOnServer } from './dry-run.ts';
import { newRunId, recorderFor } from './recorder.ts';
import type { Job, RunContext } from './run.ts';
import { Run, revertedChangesOf } from './run.ts';

export function unblock(
  first: Observation,
  policy: Policy,
  timeout: number,
  runContext: RunContext<Outcome> & { cluster: Cluster },
): Promise<Outcome> {
  const { cluster, clock, dialogue } = runContext;
  const recorder = recorderFor(cluster, clock, dialogue.journalAt);
  const job: Job<UnblockState, Observation> = {
    goal: unblockGoal,
    read: () => cluster.scan(),
    termsOf: (state) => state.policy,
    recordOf,
  };
  const run = new Run(job, runContext, recorder, startRun(recorder.channel.run, first, policy, 0), first);
  const summarize = (state: UnblockState, ending: Ending): Outcome => ({
    ...outcomeOf(state, run.seen, ending),
    takenBack: revertedChangesOf(run),
  });
  dialogue.begin(first.report);
  return runToEnd(run, runContext, summarize, async () => {
    // A saved plan has already answered this question.
    const answer = policy.saved ? 'no' : await dialogue.wantsRetain(planFor(first, policy));
    const retainVolumes = answer === 'yes' || policy.retainVolumes;
    run.state = { ...run.state, policy: { ...policy, retainVolumes }, deadline: clock.now() + timeout };
    return answer === 'stop' ? 'stopped' : undefined;
  });
}

/** Plans without changing anything. With `live`, the API server dry-runs each step, or a sample of a large step. */
export async function dryRun(
  first: Observation,
  policy: Policy,
  live?: { cluster: Cluster; clock: Clock },
): Promise<Outcome> {
  const state = startRun(newRunId(), first, policy, 0);
  const entries = addWithinMaxChanges([], stepsToConfirm(first, policy), policy);
  const checked = live
    ? await checkOnServer(entries, first.view, live.cluster, live.clock, state.run)
    : entries;
  return outcomeOf({ ...state, entries: checked }, first, 'dry-run');
}
