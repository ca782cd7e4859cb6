import type { Diagnosis } from '../diagnosis/diagnose.ts';
import type { Cause, ObjectName } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { CauseSummary, DeletionTiming } from './run-summary.ts';

/** Adds new causes as first seen, since a repair changes the evidence. Guesses are often wrong just after a write. */
export function causesSeen(
  before: ReadonlyMap<string, Cause>,
  { causes }: Diagnosis,
  withGuesses: boolean,
): ReadonlyMap<string, Cause> {
  const met = new Map(before);
  for (const { cause } of causes)
    if (!met.has(cause.key) && (withGuesses || cause.confidence !== 'possible')) met.set(cause.key, cause);
  return met;
}

export function causeSummaryOf({ key, code, confidence, summary, evidence }: Cause): CauseSummary {
  return { key, code, confidence, summary, evidence: evidence.map(({ text, source }) => ({ text, source })) };
}

/** Times a deletion from its DELETE request, which for a pod is one grace period before its `deletionTimestamp`. */
export function deletionTimingOf(
  { kind, namespace, name }: ObjectName,
  {
    deletionTimestamp = '',
    gracePeriodSeconds = 0,
  }: Pick<KubeObject, 'deletionTimestamp' | 'gracePeriodSeconds'>,
  until: number,
  gone?: boolean,
): DeletionTiming[] {
  const at = Date.parse(deletionTimestamp) - gracePeriodSeconds * 1000;
  if (Number.isNaN(new Date(at).getTime() + until)) return [];
  const seconds = Math.max(0, Math.round((until - at) / 1000));
  return [{ kind, namespace, name, deletedAt: new Date(at).toISOString(), seconds, gone: gone || undefined }];
}
