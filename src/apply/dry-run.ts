import type { Action } from '../actions/action.ts';
import { type Entry, succeeded, type WriteResult, withResults } from '../plan/ledger.ts';
import { mainActions } from '../plan/step.ts';
import type { View } from '../snapshot/view.ts';
import { inBatches } from './batch.ts';
import type { Clock } from './clock.ts';
import type { WritableCluster } from './cluster.ts';
import { dryRunPass, perform } from './executor.ts';
import { dryChannel } from './recorder.ts';
import { TemporaryChangeTracker } from './temporary-change-tracker.ts';

const MAX_DRY_RUN_ACTIONS = 20;

/** Sends each step, or a sample of a large step, to the API server as a dry run. */
export async function checkOnServer(
  entries: readonly Entry[],
  view: View,
  cluster: WritableCluster,
  clock: Clock,
  run: string,
): Promise<Entry[]> {
  const tracker = new TemporaryChangeTracker(dryChannel(cluster, clock, run));
  const check = async (entry: Entry): Promise<Entry> => {
    const waitsFor = entry.after.filter((id) => entries[id - 1]?.step.origin !== 'retention').join(' and ');
    if (waitsFor)
      return {
        ...entry,
        status: 'unchecked',
        detail: `Step ${waitsFor} must run first.`,
      };
    const results = new Map<Action, WriteResult>();
    const pass = dryRunPass(view, entry.step, run);
    const sample = mainActions(entry.step).slice(0, MAX_DRY_RUN_ACTIONS);
    await inBatches(
      sample,
      (action) => perform(tracker, pass, entry.step, action),
      results.set.bind(results),
    );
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
  return checked;
}
