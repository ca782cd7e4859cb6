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
  maxRisk: Risk;
  allowGrants?: boolean;
  forceFinalizer?: string[];
  retainVolumes?: boolean;
  maxChanges?: number;
  timeout: number;
  plan?: string;
  savePlan?: string;
}

/** As typed. `stuckAfterGiven` tells that value from its default. */
export type GivenFlags = Omit<UnblockFlags, 'maxRisk'> & { maxRisk?: Risk; stuckAfterGiven?: boolean };

/** A person is asked about each step, whatever its risk. Where nobody is, only repairs run. */
export function withDefaults(given: GivenFlags, io: Io): UnblockFlags {
  return {
    ...given,
    maxRisk: given.maxRisk ?? (isAsked(given, io) && !given.dryRun ? 'data-loss' : 'repair'),
  };
}
