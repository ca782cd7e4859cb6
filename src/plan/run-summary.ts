import type { ObjectName } from '../model/report.ts';
import type { Orphaned } from './orphaned.ts';

/** The user who ran a command, and the files that it wrote. */
export interface Provenance {
  run?: string;
  startedAt?: string;
  /** The user name that the API server reports. */
  user?: string;
  /** The text of --reason. */
  reason?: string;
  journal?: string;
  backups?: string[];
}

/** A step as the journal stores it. The text may come from another version of stuckctl. */
export interface StepSummary {
  id: number;
  summary: string;
  status: string;
  detail?: string;
  risk?: string;
  reason?: string;
  loses?: string;
  /** The time at which the step's first write was sent. */
  at?: string;
  changes: { description: string; status?: string; detail?: string }[];
}

/** An object that the run saw terminating. */
export interface DeletionTiming extends ObjectName {
  deletedAt: string;
  /** The seconds from `deletedAt` until the object was first seen to be deleted, or else until it was last seen. */
  seconds: number;
  gone?: true;
}

export interface CauseSummary {
  key: string;
  code: string;
  confidence: string;
  summary: string;
  evidence: { text: string; source?: string }[];
}

/** The record of a run, shared by its final summary, its journal, `history` and the incident note. */
export interface RunSummary {
  /** Undefined if the run was killed, is still in progress, or was made by the first version of stuckctl. */
  ended?: string;
  steps: StepSummary[];
  leaks: Orphaned[];
  takenBack: (ObjectName & { failure?: string })[];
  remaining: ObjectName[];
  remnants: ObjectName[];
  deletions?: DeletionTiming[];
  /** Every cause that the run found, fixed or not. */
  causes?: CauseSummary[];
  /** The objects that the target of a `delete` left behind. */
  leftovers?: (ObjectName & { reason: string })[];
}

/** A run in `history -o json`. Scripts depend on it: add fields, never rename or drop one. */
export interface RunHistoryEntry extends RunSummary, Omit<Provenance, 'user'> {
  command: string;
  scope: string[];
  /** True if --controller-stopped was given. */
  controllerStopped?: true;
  context?: string;
  server?: string;
  /** The user name from the API server, or else the local login. Null if the journal has neither. */
  user: string | null;
  login?: string;
  host?: string;
  /** True if the journal has its final entry. */
  complete: boolean;
  /** The number of journal lines that could not be read. */
  damagedLines?: number;
}

export function runSummaryOf(outcome: Pick<RunSummary, 'steps'> & Partial<RunSummary>): RunSummary {
  const { ended, leaks = [], takenBack = [], remaining = [], remnants = [] } = outcome;
  const steps = outcome.steps.map(({ id, summary, status, detail, risk, reason, loses, changes }) => ({
    ...{ id, summary, status, detail, risk, reason, loses },
    changes: changes.map(({ description, status, detail }) => ({ description, status, detail })),
  }));
  const names = remaining.map(({ kind, namespace, name }) => ({ kind, namespace, name }));
  const { deletions, causes } = outcome;
  const leftovers = outcome.leftovers?.map(({ kind, namespace, name, reason }) => ({
    kind,
    namespace,
    name,
    reason,
  }));
  return { ended, steps, leaks, takenBack, remaining: names, remnants, deletions, causes, leftovers };
}

/** Describes every change that was applied, or may have been. */
export function changesIn(steps: readonly StepSummary[]): string[] {
  return steps.flatMap(({ changes }) =>
    changes.flatMap(({ description, status }) =>
      status === 'done'
        ? description
        : status === 'uncertain'
          ? `${description} (may have been applied)`
          : [],
    ),
  );
}

export function statusWords(status: string): string {
  return status === 'uncertain' ? 'may have been applied' : status.replace('-', ' ');
}
