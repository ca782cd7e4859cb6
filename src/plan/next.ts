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

/** The state that every run keeps, whatever the command. */
export type RunState = Readonly<{
  run: string;
  entries: readonly Entry[];
  deadline: number;
  rounds: number;
  /** The current round, whose entries start at `from`. Entries up to `followedUp` need no more writes. */
  round?: Readonly<{ from: number; followedUp: number }>;
}>;

export type Turn =
  | { to: 'show'; entries: Entry[] }
  | { to: 'apply' | 'report'; entry: Entry }
  | { to: 'follow-up'; entry: Entry; actions: Action[] }
  | { to: 'look'; after: number; awaited: KubeObject[] }
  | { to: 'end'; ending: Ending };

/** The result of checking a confirmed step against a fresh scan, before the safety kernel authorizes it. */
export type Review =
  | {
      actions: readonly Action[];
      effects: Effect[];
      /** Replaces the step's approval if consent covers newer objects, such as new content in a namespace. */
      approval?: Approval;
    }
  | { wait: number; why: string }
  | Refusal;

/** The planning logic of a command. Its functions are pure, and are the only difference between commands' runs. */
export interface Goal<State extends RunState, Seen> {
  /** Returns the state with the entries of a new round added. */
  plan(state: State, seen: Seen, now: number): State;
  /** Returns the reason why a planned step must be postponed. */
  whyPostponed(state: State, seen: Seen, step: Step, now: number): string | undefined;
  review(state: State, seen: Seen, step: Step): [State, Review];
  /** Decides whether to scan again or end the run, once the round has no entries left. */
  afterRound(state: State, seen: Seen, now: number): [State, Extract<Turn, { to: 'look' | 'end' }>];
}

/** Returns the run's next turn: show the plan, apply a step or scan again, until the goal ends the run. */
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
    const later = unmet ? undefined : goal.whyPostponed(state, seen, pending.step, now);
    if (!unmet && !later) return [state, { to: 'apply', entry: pending }];
    const detail = later ?? `Step ${unmet?.id} must succeed first.`;
    const entry: Entry = {
      ...pending,
      status: 'cancelled',
      detail,
      postponed: later ? true : unmet?.postponed,
    };
    return [withEntry(state, entry), { to: 'report', entry }];
  }
  // Follow-ups come last, once the blockers are fixed.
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

/** Replaces an entry. Time `spent` at the prompt or on writes does not count against the timeout. */
export function withEntry<State extends RunState>(state: State, entry: Entry, spent = 0): State {
  return { ...state, entries: state.entries.with(entry.id - 1, entry), deadline: state.deadline + spent };
}
