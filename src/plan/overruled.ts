// A forced removal is agreed to in view of one diagnosis, and does not overrule another that comes later.
import { traitsOf } from '../causes/registry.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import type { Cause } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';

/** A cause, and the rule that told who its controller is. */
export interface Overruled {
  code: string;
  confidence: string;
  summary: string;
  rule?: string;
}

export function causesBehind({ causes }: Diagnosis, holders: readonly KubeObject[]): Cause[] {
  return causes
    .filter(({ waiting }) => holders.some((holder) => waiting.has(holder)))
    .map(({ cause }) => cause);
}

export function overruledIn(causes: readonly Cause[]): Overruled[] {
  return causes.map(({ code, confidence, summary, attribution }) => ({
    code,
    confidence,
    summary,
    rule: attribution?.rule,
  }));
}

/** A controller that is now taken for missing is no reason to hold back. */
export function whyNotAgreed(now: readonly Cause[], agreed: readonly Overruled[]): string | undefined {
  const fresh = now.find(
    (cause) =>
      !traitsOf(cause).permitsRemoval &&
      !agreed.some(({ code, rule }) => code === cause.code && rule === cause.attribution?.rule),
  );
  return fresh && `It would now overrule another diagnosis: ${fresh.summary}`;
}
