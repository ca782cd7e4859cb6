import type { Fix } from '../actions/fix.ts';
import { surest } from '../model/confidence.ts';
import type { CauseCode, Confidence, Evidence, ObjectName, Reasoning } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';

/** Why one object waits. Findings with the same code and key merge into one cause. */
export interface Finding {
  code: CauseCode;
  key: string;
  /** The merge key of another cause that has the same thing to fix. */
  partOf?: string;
  /** Its own share of a cause that may have several, as a noun phrase. */
  part?: string;
  /** The cause whose traits it has, where the subject holds the object by way of that one. */
  actsAs?: CauseCode;
  confidence: Confidence;
  summary: string;
  subject: ObjectName;
  evidence: Evidence[];
  /** Evidence that differs from object to object, and is pooled when findings merge. */
  details?: Evidence[];
  ruledOut?: string[];
  attribution?: Reasoning;
  /** For a controller that is missing: its last sign of life, if that is known. */
  goneSince?: string;
  /** Only the text of a message ties the subject to the object. */
  messageOnly?: boolean;
  /** For a guess: which terminating objects explain the wait better, if they are stuck too. By default, any relative. */
  yieldsTo?: 'dependents' | 'relatives';
  /** Best first. */
  fixes: Fix[];
}

/** A finding as a rule gives it. Its cause adds the code. */
export interface Draft extends Omit<Finding, 'code'> {
  /** The end of the chain, when that is not the object that was examined. */
  holder?: KubeObject;
}

type Mergeable = Pick<Finding, 'key' | 'partOf' | 'actsAs' | 'confidence'> & { code: string };

export function mergeKey({ code, key, partOf }: Omit<Mergeable, 'confidence'>): string {
  return partOf ?? `${code}|${key}`;
}

/** The finding that speaks for all that merge with it: the nearest to the thing to fix, unless it is only a guess. */
export function leading<T extends Mergeable>(alike: T[]): T | undefined {
  const sure = alike.filter(({ confidence }) => confidence !== 'possible');
  return (
    surest(sure.filter(({ partOf }) => !partOf)) ??
    surest(sure.filter(({ actsAs }) => actsAs)) ??
    surest(alike)
  );
}
