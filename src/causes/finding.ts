import type { Fix } from '../actions/fix.ts';
import { mostConfident } from '../model/confidence.ts';
import type { CauseCode, Confidence, Evidence, ObjectName, Reasoning } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';

/** Why one object waits. Findings with the same code and key merge into one cause. */
export interface Finding {
  code: CauseCode;
  key: string;
  /** The merge key of another cause that needs the same fix. */
  partOf?: string;
  /** A noun phrase for this finding's part of a merged cause, such as "webhook a.example.com". */
  part?: string;
  /** The cause whose traits apply, when this finding blocks the object indirectly through that cause. */
  actsAs?: CauseCode;
  confidence: Confidence;
  summary: string;
  subject: ObjectName;
  evidence: Evidence[];
  /** Evidence that differs per object, and is pooled when findings merge. */
  details?: Evidence[];
  ruledOut?: string[];
  attribution?: Reasoning;
  /** The last sign of life of a missing controller, if known. */
  goneSince?: string;
  /** True if only the text of a message links the subject to the object. */
  messageOnly?: boolean;
  /** The terminating objects that explain the wait better than this guess, if stuck too. Default: any relative. */
  yieldsTo?: 'dependents' | 'relatives';
  /** Best first. */
  fixes: Fix[];
}

/** A finding as a rule returns it, before `defineCause` adds the code. */
export interface Draft extends Omit<Finding, 'code'> {
  /** The object at the end of the chain, if it is not the examined object. */
  chainEnd?: KubeObject;
}

type Mergeable = Pick<Finding, 'key' | 'partOf' | 'actsAs' | 'confidence'> & { code: string };

export function mergeKey({ code, key, partOf }: Omit<Mergeable, 'confidence'>): string {
  return partOf ?? `${code}|${key}`;
}

/** Returns the finding that represents a merged group: the closest to the root cause, unless only `possible`. */
export function leadingFinding<T extends Mergeable>(findings: T[]): T | undefined {
  const sure = findings.filter(({ confidence }) => confidence !== 'possible');
  return (
    mostConfident(sure.filter(({ partOf }) => !partOf)) ??
    mostConfident(sure.filter(({ actsAs }) => actsAs)) ??
    mostConfident(findings)
  );
}
