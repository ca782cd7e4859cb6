import pLimit from 'p-limit';
import type { Action } from '../actions/action.ts';
import { failedOrUncertain, type WriteResult } from '../plan/ledger.ts';

const CONCURRENCY = 12;
/** Stop after this many failures in a row, instead of repeating the same failure on thousands of objects. */
const MAX_CONSECUTIVE_FAILURES = 25;

/** Attempts the actions a few at a time. Each result is passed to `onResult` at once, so an error loses none. */
export async function inBatches(
  actions: readonly Action[],
  attempt: (action: Action) => Promise<WriteResult>,
  onResult: (action: Action, result: WriteResult) => void,
  signal?: AbortSignal,
): Promise<void> {
  const errors: unknown[] = [];
  let failedInARow = 0;
  await pLimit(CONCURRENCY).map(actions, async (action) => {
    if (signal?.aborted || errors.length > 0 || failedInARow >= MAX_CONSECUTIVE_FAILURES) return;
    try {
      const result = await attempt(action);
      failedInARow = failedOrUncertain(result) ? failedInARow + 1 : 0;
      onResult(action, result);
    } catch (error) {
      // Let every in-flight write finish before the error causes temporary changes to be reverted.
      errors.push(error);
    }
  });
  if (errors.length > 0) throw errors[0];
}
