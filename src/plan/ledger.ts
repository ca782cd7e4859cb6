import { type Action, actionKey, describeAction } from '../actions/action.ts';
import type { ExternalId } from '../snapshot/schema/body.ts';
import { mainActions, type Step } from './step.ts';

export const MAX_TRIES = 3;

export interface WriteResult {
  /** `accepted` means that a dry run accepted the write. */
  status: 'done' | 'accepted' | 'skipped' | 'failed' | 'uncertain' | 'unchecked';
  /** The code that the run acts on. `detail` is only for display. */
  reason?: 'outdated' | 'gate-closed' | 'done-already' | 'over-quota' | 'forbidden';
  detail?: string;
  /** The object's external identifiers, as last read before a removal. */
  externalIds?: ExternalId[];
  /** The UID of the object in the server's reply. */
  uid?: string;
  /** The path of the backup that was saved before the write. */
  backup?: string;
  /** The reason why the write may have come too late. */
  doubt?: string;
}

export const OUTDATED: WriteResult = {
  status: 'skipped',
  reason: 'outdated',
  detail: 'the diagnosis has changed since the step was planned',
};

export const failedOrUncertain = ({ status }: WriteResult): boolean =>
  status === 'failed' || status === 'uncertain';

export type StepStatus =
  | 'planned'
  | 'held-back'
  /** The next three are the results of a dry run. */
  | 'accepted'
  | 'refused'
  | 'unchecked'
  /** The user said no. */
  | 'declined'
  /** The diagnosis changed, or an earlier step did not succeed. */
  | 'cancelled'
  | 'applied'
  | 'skipped'
  | 'failed'
  /** The step may have been applied: the reply was lost, and the object could not be read back. */
  | 'uncertain';

/** A step in a run's ledger, with its status and results. */
export type Entry = Readonly<{
  /** The position in the ledger, starting at 1. */
  id: number;
  step: Step;
  after: number[];
  status: StepStatus;
  detail?: string;
  results: ReadonlyMap<Action, WriteResult>;
  /** The time of the last attempt. */
  endedAt?: number;
  /** True if the step was put off in favour of a safer step, and may be planned again. */
  postponed?: true;
}>;

/** Returns the ledger with the steps added, omitting changes that it already has and that are not due for a retry. */
export function addToLedger(ledger: readonly Entry[], steps: readonly Step[]): Entry[] {
  const entries: Entry[] = [];
  const history = new Map<string, { entry: Entry; result?: WriteResult; tries: number }>();
  const enter = (entry: Entry): void => {
    entries.push(entry);
    if (entry.postponed) return;
    for (const action of mainActions(entry.step)) {
      const key = actionKey(action);
      history.set(key, {
        entry,
        result: entry.results.get(action),
        tries: (history.get(key)?.tries ?? 0) + 1,
      });
    }
  };
  ledger.forEach(enter);
  const ids = new Map<string, number | undefined>();
  for (const step of steps) {
    const main = new Set(mainActions(step));
    const isNew = (action: Action): boolean => {
      const earlier = history.get(actionKey(action));
      if (!earlier || step.heldBack) return !earlier;
      // Retry after a rejected write or a changed diagnosis, but never after a no at the prompt.
      const { result, entry } = earlier;
      // A step stops after consecutive failures, so its remaining actions have no result.
      const isRetryable = result
        ? failedOrUncertain(result) || result.reason === 'outdated'
        : entry.status === 'failed';
      return earlier.entry.status === 'held-back' || (isRetryable && earlier.tries < MAX_TRIES);
    };
    const actions = step.actions.filter((action) => !main.has(action) || isNew(action));
    const fresh = actions.find((action) => main.has(action));
    if (fresh)
      enter({
        id: entries.length + 1,
        step: { ...step, actions },
        after: step.after.flatMap((key) => ids.get(key) ?? []),
        status: step.heldBack ? 'held-back' : 'planned',
        detail: step.heldBack?.reason,
        results: new Map(),
      });
    const first = fresh ?? step.actions[0];
    ids.set(step.key, first && history.get(actionKey(first))?.entry.id);
  }
  return entries;
}

/** Returns the entry with the results of its main actions, and the status that follows from them. */
export function withResults(entry: Entry, results: Entry['results']): Entry {
  const main = mainActions(entry.step);
  const [uncertain, failed, unchecked, done, accepted, skipped] = (
    ['uncertain', 'failed', 'unchecked', 'done', 'accepted', 'skipped'] as const
  ).map((status) => main.find((action) => results.get(action)?.status === status));
  if (skipped && [...results.values()].every(({ reason }) => reason === 'outdated'))
    return { ...entry, results, status: 'cancelled', detail: results.get(skipped)?.detail };
  const decisive = uncertain ?? failed ?? unchecked ?? skipped;
  const detail =
    decisive && `${main.length > 1 ? `${describeAction(decisive)}: ` : ''}${results.get(decisive)?.detail}`;
  const status = uncertain
    ? 'uncertain'
    : failed
      ? 'failed'
      : unchecked
        ? 'unchecked'
        : (done ?? accepted)
          ? 'applied'
          : 'skipped';
  return { ...entry, results, status, detail };
}

/** A skipped step counts as a success, since another run may have just made the same change. */
export const succeeded = ({ status }: Entry): boolean => status === 'applied' || status === 'skipped';

/** Returns true if the cluster may have changed, so that another scan is worthwhile. */
export const mayHaveChanged = (entry: Entry): boolean =>
  succeeded(entry) ||
  entry.status === 'uncertain' ||
  (entry.status === 'cancelled' && entry.results.size > 0);
