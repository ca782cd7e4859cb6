import { once } from 'node:events';
import type { Scene } from '../actions/change.ts';
import { ApiError } from '../kube/api-error.ts';
import type { ObjectName, Report } from '../model/report.ts';
import type { Entry } from '../plan/ledger.ts';
import type { Goal, RunState } from '../plan/next.ts';
import type { Outcome, StepRecord } from '../plan/outcome.ts';
import type { Plan } from '../plan/plan.ts';
import type { Step } from '../plan/step.ts';
import type { Reading, Terms } from '../safety/authorize.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { Clock } from './clock.ts';
import { Keeper } from './keeper.ts';
import type { Recorder } from './recorder.ts';
export type Answer = 'yes' | 'no' | 'stop' | 'nobody';

/** The person, or the flags that stand in for one. */
export interface Dialogue {
  /** Whether a person answers, which may take any time. */
  asks: boolean;
  begin(report: Pick<Report, 'source' | 'scope'>): void;
  /** The stages of a delete, each of which is planned afresh in its turn. */
  preview(stages: Step[]): void;
  /** Asked before a plan that destroys disks. */
  wantsRetain(plan: Pick<Plan, 'steps'>): Promise<Answer>;
  show(records: StepRecord[], round: number): void;
  confirm(record: StepRecord): Promise<Answer>;
  journalAt(path: string): void;
  report(record: StepRecord): void;
  waiting(objects: ObjectName[]): void;
  note(text: string): void;
  progress(text: string): void;
  /** An interrupted run has temporary changes to revert, or writes to finish. */
  stopping(): void;
}

export interface Surroundings<Document> {
  clock: Clock;
  dialogue: Dialogue;
  signal: AbortSignal;
  /** The process ends as soon as its listeners have run. */
  abandon: AbortSignal;
  /** What was changed before an error or a second Ctrl-C still has to be told. */
  brokeOff(document: Document): void;
}

/** What tells one command's run from another's. */
export interface Job<State extends RunState, Seen extends Scene> {
  goal: Goal<State, Seen>;
  /** `step` is the one that the reading is for, if any. */
  read(step?: Step): Promise<Seen>;
  /** A pause between readings that may end as soon as these have gone. */
  pause?(longest: number, awaited: KubeObject[]): Promise<void>;
  termsOf(state: State): Pick<Terms, 'retainVolumes' | 'grants'>;
  recordOf(state: State, entry: Entry): StepRecord;
  /** For a step that takes more than its writes, side by side. Each of those still needs a pass from the gate. */
  carryOut?(run: Run<State, Seen>, entry: Entry): Promise<Entry> | undefined;
}

/** A run in progress. It is kept in one place, so that one that is interrupted can still be summed up. */
export class Run<State extends RunState, Seen extends Scene> {
  readonly job: Job<State, Seen>;
  readonly around: Omit<Surroundings<unknown>, 'brokeOff'>;
  readonly recorder: Recorder;
  readonly keeper: Keeper;
  state: State;
  seen: Seen;
  /** The entry whose writes are under way, as it would stand if the run ended now. */
  underWay?: () => Entry;
  #read: Pick<Reading, 'startedAt' | 'endedAt'>;
  #notBefore = Number.NEGATIVE_INFINITY;
  #lastMoment = Number.NEGATIVE_INFINITY;

  /** `first` has only just been read. */
  constructor(
    job: Job<State, Seen>,
    around: Run<State, Seen>['around'],
    recorder: Recorder,
    state: State,
    first: Seen,
  ) {
    this.job = job;
    this.around = around;
    this.recorder = recorder;
    this.keeper = new Keeper(recorder.channel);
    this.state = state;
    this.seen = first;
    this.#read = { startedAt: this.#moment(), endedAt: this.#moment() };
  }

  /** The clock's time, but never the same twice, so that what came first can always be told. */
  #moment(): number {
    this.#lastMoment = Math.max(this.around.clock.now(), this.#lastMoment + 0.001);
    return this.#lastMoment;
  }

  /** No write may rest on what was read until now. */
  outdateReading(): void {
    this.#notBefore = this.#moment();
  }

  /** The last reading and the terms for a step that starts now, which are all that the kernel is told. */
  standing(): [Reading, Terms] {
    const { view, premises } = this.seen;
    const terms = { ...this.job.termsOf(this.state), now: this.#moment(), notBefore: this.#notBefore };
    return [{ view, premises, ...this.#read }, terms];
  }

  async read(pause: number, step?: Step): Promise<void> {
    const { clock, signal } = this.around;
    await clock.sleep(pause, signal);
    const startedAt = this.#moment();
    try {
      this.seen = await unlessInterrupted(signal, () => this.job.read(step));
    } catch (error) {
      // An API server that restarts in mid-run is waited for.
      if (!(error instanceof ApiError) || error.status === 401 || clock.now() > this.state.deadline)
        throw error;
      return this.read(2000, step);
    }
    this.#read = { startedAt, endedAt: this.#moment() };
  }
}

/** The temporary changes of a run, each with the reason if it was not reverted. */
export function takenBackIn({ keeper, seen }: { keeper: Keeper; seen: Scene }): Outcome['takenBack'] {
  return [
    ...keeper.takenBack,
    ...keeper.held.map((ref) => ({ ref, failure: 'the run was ended first' })),
  ].map(({ ref, failure }) => ({ ...seen.view.nameOf(ref), failure }));
}

/** An interruption does not wait for the reading to end. */
async function unlessInterrupted<T>(signal: AbortSignal, read: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const over = new AbortController();
  const interrupted = once(signal, 'abort', over).then(() => Promise.reject(signal.reason));
  return Promise.race([read(), interrupted]).finally(() => over.abort());
}
