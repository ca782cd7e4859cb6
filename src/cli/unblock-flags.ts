import type { Risk } from '../model/report.ts';
import { isAsked } from './dialogue.ts';
import type { ClusterFlags, SourceFlags } from './flags.ts';
import type { Io } from './io.ts';

export interface UnblockFlags extends ClusterFlags, SourceFlags {
  selector?: string;
  release?: string;
  cause?: string[];
  stuckAfter: number;
  output: 'text' | 'json' | 'markdown';
  reason?: string;
  report?: string[];
  exitZero?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  why?: boolean;
  maxRisk: Risk;
  allowGrants?: boolean;
  forceFinalizer?: string[];
  retainVolumes?: boolean;
  maxChanges?: number;
  timeout: number;
  plan?: string;
  savePlan?: string;
}

/** The flags before defaults are applied. `stuckAfterGiven` is true if the user passed --stuck-after. */
export type RawUnblockFlags = Omit<UnblockFlags, 'maxRisk'> & { maxRisk?: Risk; stuckAfterGiven?: boolean };

/** Defaults --max-risk to data-loss when each step is confirmed at a prompt, and to repair otherwise. */
export function withDefaults(given: RawUnblockFlags, io: Io): UnblockFlags {
  return {
    ...given,
    maxRisk: given.maxRisk ?? (isAsked(given, io) && !given.dryRun ? 'data-loss' : 'repair'),
  };
}
