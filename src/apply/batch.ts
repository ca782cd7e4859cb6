import pLimit from 'p-limit';
import type { Action } from '../actions/action.ts';
import { type WriteResult, wentWrong } from '../plan/ledger.ts';

const CONCURRENCY = 12;
/** A refusal that keeps coming is not tried on thousands more. */
const GIVE_UP_AFTER = 25;

/** Attempts the actions a few at a time. `note` hears of each, so that an error loses no result. */
export async function inBatches(
  actions: readonly Action[],
  attempt: (action: Action) => Promise<WriteResult>,
  note: (action: Action, result: WriteResult) => void,
  signal?: AbortSignal,
): Promise<void> {
  const errors: unknown[] = [];
  let failedInARow = 0;
  await pLimit(CONCURRENCY).map(actions, async (action) => {
    if (signal?.aborted || errors.length > 0 || failedInARow >= GIVE_UP_AFTER) return;
    try {
      const result = await attempt(action);
      failedInARow = wentWrong(result) ? failedInARow + 1 : 0;
      note(action, result);
    } catch (error) {
      // Every write in flight has to end before an error leads to taking temporary changes back.
      errors.push(error);
    }
  });
  if (errors.length > 0) throw errors[0];
}
