import type { Confidence, Evidence, ObjectName, Risk } from '../diagnosis/report.ts';
import type { Action } from '../remedies/action.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { CauseCode } from './code.ts';

/** A way to end a cause, for one object. Fixes with the same summary merge into one remedy. */
export interface Fix {
  summary: string;
  risk: Risk;
  loses?: string;
  /** What `unblock` would do. Absent for a fix that is left to a person. */
  actions?: Action[];
  /** The claim or volume that it lets go, when that is not the object that it is pinned to. */
  frees?: KubeObject;
  /** For a fix that is left to a person. */
  command?: string;
  /** Something that may undo it, or that makes it wider than one would expect. */
  warning?: string;
}

/** Why one object waits. Findings with the same code and key merge into one cause. */
export interface Finding {
  code: CauseCode;
  key: string;
  confidence: Confidence;
  summary: string;
  subject: ObjectName;
  evidence: Evidence[];
  /** Evidence that differs from object to object, and is pooled when findings merge. */
  details?: Evidence[];
  ruledOut?: string[];
  /** Best first. */
  fixes: Fix[];
}

export const confidences: readonly Confidence[] = ['confirmed', 'likely', 'possible'];

export function leastOf(...levels: Confidence[]): Confidence {
  return confidences.findLast((level) => levels.includes(level)) ?? 'possible';
}
