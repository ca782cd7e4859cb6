import type { ObjectName } from '../model/report.ts';
import type { Leak } from './leaks.ts';

/** Who ran a command, and what it has put on disk. */
export interface Provenance {
  run?: string;
  startedAt?: string;
  /** As the API server knows them. */
  user?: string;
  /** The text of --reason. */
  reason?: string;
  journal?: string;
  backups?: string[];
}

/** A step, as much of it as a journal keeps. Its words may be those of another release. */
export interface StepAccount {
  id: number;
  summary: string;
  status: string;
  detail?: string;
  risk?: string;
  reason?: string;
  loses?: string;
  /** When its first write was sent. */
  at?: string;
  changes: { description: string; status?: string; detail?: string }[];
}

/** An object that the run saw terminating. */
export interface Deletion extends ObjectName {
  deletedAt: string;
  /** From then until it was first seen to have gone, or else until it was last seen. */
  seconds: number;
  gone?: true;
}

export interface CauseAccount {
  key: string;
  code: string;
  confidence: string;
  summary: string;
  evidence: { text: string; source?: string }[];
}

/** What a run did, in the one form for its ending, its journal, `history` and an incident note. */
export interface Account {
  /** Absent if the run was killed, is still going, or was made by the first release. */
  ended?: string;
  steps: StepAccount[];
  leaks: Leak[];
  takenBack: (ObjectName & { failure?: string })[];
  remaining: ObjectName[];
  remnants: ObjectName[];
  deletions?: Deletion[];
  /** All that the run met, mended or not. */
  causes?: CauseAccount[];
  /** What the target of a `delete` left behind. */
  leftovers?: (ObjectName & { reason: string })[];
}

/** A run in `history -o json`. Scripts depend on it: add fields, never rename or drop one. */
export interface RunAccount extends Account, Omit<Provenance, 'user'> {
  command: string;
  scope: string[];
  /** Whether --controller-stopped was given. */
  controllerStopped?: true;
  context?: string;
  server?: string;
  /** The local login stands in where the server gave no name. Null if the journal has neither. */
  user: string | null;
  login?: string;
  host?: string;
  /** Whether its journal has its last entry. */
  complete: boolean;
  /** How many lines of its journal could not be read. */
  damagedLines?: number;
}

export function accountOf(outcome: Pick<Account, 'steps'> & Partial<Account>): Account {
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

/** Every change that was made, or may have been. */
export function changesIn(steps: readonly StepAccount[]): string[] {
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
