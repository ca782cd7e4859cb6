import { once } from 'node:events';
import type { PlanContext } from '../actions/change.ts';
import { ApiError } from '../kube/api-error.ts';
import type { ObjectName, Report } from '../model/report.ts';
import type { Entry } from '../plan/ledger.ts';
import type { Goal, RunState } from '../plan/next.ts';
import type { Outcome, StepRecord } from '../plan/outcome.ts';
import type { Plan } from '../plan/plan.ts';
import type { Step } from '../plan/step.ts';
import type { Terms, TimedScan } from '../safety/authorize.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { Clock } from './clock.ts';
import type { Recorder } from './recorder.ts';
import { TemporaryChangeTracker } from './temporary-change-tracker.ts';
export type Answer = 'yes' | 'no' | 'stop' | 'nobody';

/** Asks and informs the user. In a non-interactive run, flags give the answers. */
export interface Dialogue {
  /** True if a person answers, which can take any length of time. */
  asks: boolean;
  begin(report: Pick<Report, 'source' | 'scope'>): void;
  /** Shows the stages of a delete. Each stage is planned again when its turn comes. */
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
  /** Reports that an interrupted run still has temporary changes to revert, or writes to finish. */
  stopping(): void;
}

export interface RunContext<Document> {
  clock: Clock;
  dialogue: Dialogue;
  signal: AbortSignal;
  /** Aborted on a second Ctrl-C. The process exits as soon as the listeners have run. */
  abandon: AbortSignal;
  /** Reports the changes that were made before an error or a second Ctrl-C. */
  reportAborted(document: Document): void;
}

/** The parts of a run that are specific to one command. */
export interface Job<State extends RunState, Seen extends PlanContext> {
  goal: Goal<State, Seen>;
  /** Scans the cluster. `step` is the step that the scan is for, if any. */
  read(step?: Step): Promise<Seen>;
  /** Waits between scans. May return as soon as the `awaited` objects are deleted. */
  pause?(longest: number, awaited: KubeObject[]): Promise<void>;
  termsOf(state: State): Pick<Terms, 'retainVolumes' | 'grants'>;
  recordOf(state: State, entry: Entry): StepRecord;
  /** Applies a step that needs more than concurrent writes. Each write must still pass the gate. */
  applyEntry?(run: Run<State, Seen>, entry: Entry): Promise<Entry> | undefined;
}

/** A run in progress. All its state is kept here, so that an interrupted run can still be summarized. */
export class Run<State extends RunState, Seen extends PlanContext> {
  readonly job: Job<State, Seen>;
  readonly runContext: Omit<RunContext<unknown>, 'reportAborted'>;
  readonly recorder: Recorder;
  readonly tracker: TemporaryChangeTracker;
  state: State;
  seen: Seen;
  /** Returns the entry whose writes are in flight, as it would be reported if the run ended now. */
  inFlight?: () => Entry;
  #read: Pick<TimedScan, 'startedAt' | 'endedAt'>;
  #notBefore = Number.NEGATIVE_INFINITY;
  #lastMoment = Number.NEGATIVE_INFINITY;

  /** `first` must be a scan that has only just finished. */
  constructor(
    job: Job<State, Seen>,
    runContext: Run<State, Seen>['runContext'],
    recorder: Recorder,
    state: State,
    first: Seen,
  ) {
    this.job = job;
    this.runContext = runContext;
    this.recorder = recorder;
    this.tracker = new TemporaryChangeTracker(recorder.channel);
    this.state = state;
    this.seen = first;
    this.#read = { startedAt: this.#moment(), endedAt: this.#moment() };
  }

  /** Returns the time, strictly increasing, so that any two events can be ordered. */
  #moment(): number {
    this.#lastMoment = Math.max(this.runContext.clock.now(), this.#lastMoment + 0.001);
    return this.#lastMoment;
  }

  /** Marks every scan so far as too old to base a write on. */
  invalidateScan(): void {
    this.#notBefore = this.#moment();
  }

  /** Returns the safety kernel's only inputs: the last scan, and the terms for a step that starts now. */
  scanAndTerms(): [TimedScan, Terms] {
    const { view, premises } = this.seen;
    const terms = { ...this.job.termsOf(this.state), now: this.#moment(), notBefore: this.#notBefore };
    return [{ view, premises, ...this.#read }, terms];
  }

  async read(pause: number, step?: Step): Promise<void> {
    const { clock, signal } = this.runContext;
    await clock.sleep(pause, signal);
    const startedAt = this.#moment();
    try {
      this.seen = await unlessInterrupted(signal, () => this.job.read(step));
    } catch (error) {
      // Retry, in case the API server is restarting.
      if (!(error instanceof ApiError) || error.status === 401 || clock.now() > this.state.deadline)
        throw error;
      return this.read(2000, step);
    }
    this.#read = { startedAt, endedAt: this.#moment() };
  }
}

/** Returns the temporary changes of a run. Each one that was not reverted has the reason. */
export function revertedChangesOf({
  tracker,
  seen,
}: {
  tracker: TemporaryChangeTracker;
  seen: PlanContext;
}): Outcome['takenBack'] {
  return [
    ...tracker.reverted,
    ...tracker.pending.map((ref) => ({ ref, failure: 'the run ended before the revert' })),
  ].map(({ ref, failure }) => ({ ...seen.view.nameOf(ref), failure }));
}

/** Runs a scan, but rejects as soon as the run is interrupted. */
async function unlessInterrupted<T>(signal: AbortSignal, read: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const over = new AbortController();
  const interrupted = once(signal, 'abort', over).then(() => Promise.reject(signal.reason));
  return Promise.race([read(), interrupted]).finally(() => over.abort());
}
