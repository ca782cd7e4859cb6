import type { Action } from '../actions/action.ts';
import { agendaFor } from '../plan/agenda.ts';
import { type Entry, succeeded, type WriteResult, withResults } from '../plan/ledger.ts';
import { admitWithin } from '../plan/limit.ts';
import type { Ending } from '../plan/next.ts';
import { type Outcome, outcomeOf, recordOf } from '../plan/outcome.ts';
import { planFor } from '../plan/plan.ts';
import type { Observation, Policy } from '../plan/policy.ts';
import type { UnblockState } from '../plan/state.ts';
import { startRun } from '../plan/state.ts';
import { mainActions } from '../plan/step.ts';
import { unblocking } from '../plan/unblocking.ts';
import { inBatches } from './batch.ts';
import type { Clock } from './clock.ts';
import type { Cluster } from './cluster.ts';
import { runToEnd } from './driver.ts';
import { dryRunPass, perform } from './executor.ts';
import { Keeper } from './keeper.ts';
import { dryChannel, newRunId, recorderFor } from './recorder.ts';
import type { Job, Surroundings } from './run.ts';
import { Run } from './run.ts';

const MOST_CHECKED = 20;

export function unblock(
  first: Observation,
  policy: Policy,
  timeout: number,
  around: Surroundings<Outcome> & { cluster: Cluster },
): Promise<Outcome> {
  const { cluster, clock, dialogue } = around;
  const recorder = recorderFor(cluster, clock, dialogue.journalAt);
  const job: Job<UnblockState, Observation> = {
    goal: unblocking,
    read: () => cluster.look(),
    termsOf: (state) => state.policy,
    recordOf,
  };
  const run = new Run(job, around, recorder, startRun(recorder.channel.run, first, policy, 0), first);
  const sumUp = (state: UnblockState, ending: Ending): Outcome => ({
    ...outcomeOf(state, run.seen, ending),
    takenBack: [
      ...run.keeper.takenBack,
      ...run.keeper.held.map((ref) => ({ ref, failure: 'the run was ended first' })),
    ].map(({ ref, failure }) => ({ ...first.view.nameOf(ref), failure })),
  });
  dialogue.begin(first.report);
  return runToEnd(run, around, sumUp, async () => {
    // A saved plan has settled that already.
    const answer = policy.saved ? 'no' : await dialogue.wantsRetain(planFor(first, policy));
    const retainVolumes = answer === 'yes' || policy.retainVolumes;
    run.state = { ...run.state, policy: { ...policy, retainVolumes }, deadline: clock.now() + timeout };
    return answer === 'stop' ? 'stopped' : undefined;
  });
}

/** With a cluster, the server judges each step, or a sample of a large one, without changing anything. */
export async function dryRun(
  first: Observation,
  policy: Policy,
  live?: { cluster: Cluster; clock: Clock },
): Promise<Outcome> {
  const state = startRun(newRunId(), first, policy, 0);
  const entries = admitWithin([], agendaFor(first, policy), policy);
  const keeper = live && new Keeper(dryChannel(live.cluster, live.clock, state.run));
  const check = async (entry: Entry): Promise<Entry> => {
    if (!keeper) return entry;
    const waitsFor = entry.after.filter((id) => entries[id - 1]?.step.origin !== 'retention').join(' and ');
    if (waitsFor)
      return {
        ...entry,
        status: 'unchecked',
        detail: `It cannot be checked until step ${waitsFor} has run.`,
      };
    const results = new Map<Action, WriteResult>();
    const pass = dryRunPass(first.view, entry.step, state.run);
    const sample = mainActions(entry.step).slice(0, MOST_CHECKED);
    await inBatches(sample, (action) => perform(keeper, pass, entry.step, action), results.set.bind(results));
    const tried = withResults(entry, results);
    return {
      ...tried,
      status: succeeded(tried) ? 'accepted' : tried.status === 'failed' ? 'refused' : 'unchecked',
    };
  };
  const checked: Entry[] = [];
  for (const entry of entries) {
    const tried = await check(entry);
    const detail =
      tried.status === 'refused' ? `${entry.detail} A dry run was refused: ${tried.detail}` : entry.detail;
    checked.push(entry.step.heldBack ? { ...tried, status: entry.status, detail } : tried);
  }
  return outcomeOf({ ...state, entries: checked }, first, 'dry-run');
}
