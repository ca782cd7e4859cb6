import type { Action } from '../actions/action.ts';
import type { Approval, Refusal } from '../safety/authorize.ts';
import type { Effect } from '../safety/effect.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { type Entry, succeeded } from './ledger.ts';
import { mainActions, type Step } from './step.ts';

export type Ending =
  | 'nothing-to-do'
  | 'dry-run'
  | 'cleared'
  | 'progressing'
  | 'no-more-steps'
  | 'refused'
  | 'timeout'
  | 'stopped'
  | 'interrupted'
  | 'unconfirmed'
  | 'failed';

/** What every run keeps, whatever its command. */
export type RunState = Readonly<{
  run: string;
  entries: readonly Entry[];
  deadline: number;
  rounds: number;
  /** The round under way, whose entries start at `from`. Those up to `followedUp` need no more writes. */
  round?: Readonly<{ from: number; followedUp: number }>;
}>;

export type Turn =
  | { to: 'show'; entries: Entry[] }
  | { to: 'apply' | 'report'; entry: Entry }
  | { to: 'follow-up'; entry: Entry; actions: Action[] }
  | { to: 'look'; after: number; awaited: KubeObject[] }
  | { to: 'end'; ending: Ending };

/** What a fresh reading says of a confirmed step, before the kernel judges it. */
export type Review =
  | {
      actions: readonly Action[];
      effects: Effect[];
      /** In place of the step's own, where consent covers what has come since, as it does a namespace's content. */
      approval?: Approval;
    }
  | { wait: number; why: string }
  | Refusal;

/** What a command is after. It is pure, and all that tells one command's run from another's. */
export interface Goal<State extends RunState, Seen> {
  /** The state with the entries of a new round added. */
  plan(state: State, seen: Seen, now: number): State;
  /** Why a planned step has to give way for now. */
  whyLater(state: State, seen: Seen, step: Step, now: number): string | undefined;
  review(state: State, seen: Seen, step: Step): [State, Review];
  /** Once no entry of the round is left: look again, or end. */
  afterRound(state: State, seen: Seen, now: number): [State, Extract<Turn, { to: 'look' | 'end' }>];
}

/** Plan, confirm, apply and read again, until the goal says that the run has ended. */
export function next<State extends RunState, Seen>(
  goal: Goal<State, Seen>,
  state: State,
  seen: Seen,
  now: number,
): [State, Turn] {
  const { round } = state;
  if (!round) {
    const from = state.entries.length;
    const planned = goal.plan(state, seen, now);
    return [
      { ...planned, round: { from, followedUp: 0 }, rounds: state.rounds + 1 },
      { to: 'show', entries: planned.entries.slice(from) },
    ];
  }
  const entries = state.entries.slice(round.from);
  const pending = entries.find(({ status }) => status === 'planned');
  if (pending) {
    const unmet = pending.after.flatMap((id) => state.entries[id - 1] ?? []).find((each) => !succeeded(each));
    const later = unmet ? undefined : goal.whyLater(state, seen, pending.step, now);
    if (!unmet && !later) return [state, { to: 'apply', entry: pending }];
    const detail = later ?? `It needs step ${unmet?.id}.`;
    const entry: Entry = {
      ...pending,
      status: 'cancelled',
      detail,
      postponed: later ? true : unmet?.postponed,
    };
    return [withEntry(state, entry), { to: 'report', entry }];
  }
  // Follow-ups come last, when the way is clear.
  const followUpsOf = ({ step }: Entry): Action[] => step.actions.slice(mainActions(step).length);
  const entry = entries.find(
    (each) => each.status === 'applied' && each.id > round.followedUp && followUpsOf(each).length > 0,
  );
  if (entry)
    return [
      { ...state, round: { ...round, followedUp: entry.id } },
      { to: 'follow-up', entry, actions: followUpsOf(entry) },
    ];
  const [after, turn] = goal.afterRound(state, seen, now);
  return [turn.to === 'look' ? { ...after, round: undefined } : after, turn];
}

/** The time is for the cluster, so what was `spent` at the prompt or on the writes is given back. */
export function withEntry<State extends RunState>(state: State, entry: Entry, spent = 0): State {
  return { ...state, entries: state.entries.with(entry.id - 1, entry), deadline: state.deadline + spent };
}
