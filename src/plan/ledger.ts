import { type Action, actionKey, describeAction } from '../actions/action.ts';
import type { ExternalId } from '../snapshot/schema/body.ts';
import { mainActions, type Step } from './step.ts';

export const MOST_TRIES = 3;

export interface WriteResult {
  /** `accepted`: by a dry run. */
  status: 'done' | 'accepted' | 'skipped' | 'failed' | 'uncertain' | 'unchecked';
  /** What the run acts on. `detail` is only for people. */
  reason?: 'outdated' | 'gate-closed' | 'done-already' | 'over-quota' | 'forbidden';
  detail?: string;
  /** Of the object as it was last read before a removal. */
  externalIds?: ExternalId[];
  /** Of the object in the server's reply. */
  uid?: string;
  /** The path of the backup that was saved before the write. */
  backup?: string;
  /** Why the write may have come too late. */
  doubt?: string;
}

export const OUTDATED: WriteResult = {
  status: 'skipped',
  reason: 'outdated',
  detail: 'the diagnosis has changed since it was planned',
};

export const wentWrong = ({ status }: WriteResult): boolean => status === 'failed' || status === 'uncertain';

export type StepStatus =
  | 'planned'
  | 'held-back'
  /** By a dry run. */
  | 'accepted'
  | 'refused'
  | 'unchecked'
  /** By the user. */
  | 'declined'
  /** The diagnosis changed, or an earlier step did not succeed. */
  | 'cancelled'
  | 'applied'
  | 'skipped'
  | 'failed'
  /** It may have been applied: the reply was lost, and the object could not be read back. */
  | 'uncertain';

/** A step that a run has taken up, and what has become of it. */
export type Entry = Readonly<{
  /** Its position in the ledger, from 1. */
  id: number;
  step: Step;
  after: number[];
  status: StepStatus;
  detail?: string;
  results: ReadonlyMap<Action, WriteResult>;
  /** When it was last tried. */
  endedAt?: number;
  /** It gave way to a safer step, and may be taken up again. */
  postponed?: true;
}>;

/** The ledger with these steps added, less the changes that it has had before. */
export function admit(ledger: readonly Entry[], steps: readonly Step[]): Entry[] {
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
      // A refusal or a changed diagnosis may have passed. A no at the prompt has not.
      const { result, entry } = earlier;
      // A step gives up after a run of failures, and leaves the rest unsent.
      const passing = result ? wentWrong(result) || result.reason === 'outdated' : entry.status === 'failed';
      return earlier.entry.status === 'held-back' || (passing && earlier.tries < MOST_TRIES);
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

/** The entry once its main actions have been tried. */
export function withResults(entry: Entry, results: Entry['results']): Entry {
  const main = mainActions(entry.step);
  const [uncertain, failed, unchecked, done, accepted, skipped] = (
    ['uncertain', 'failed', 'unchecked', 'done', 'accepted', 'skipped'] as const
  ).map((status) => main.find((action) => results.get(action)?.status === status));
  if (skipped && [...results.values()].every(({ reason }) => reason === 'outdated'))
    return { ...entry, results, status: 'cancelled', detail: results.get(skipped)?.detail };
  const telling = uncertain ?? failed ?? unchecked ?? skipped;
  const detail =
    telling && `${main.length > 1 ? `${describeAction(telling)}: ` : ''}${results.get(telling)?.detail}`;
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

/** What another run has just done is as good as done by this one. */
export const succeeded = ({ status }: Entry): boolean => status === 'applied' || status === 'skipped';

/** Whether the cluster is worth another look after it. */
export const sawChange = (entry: Entry): boolean =>
  succeeded(entry) ||
  entry.status === 'uncertain' ||
  (entry.status === 'cancelled' && entry.results.size > 0);
