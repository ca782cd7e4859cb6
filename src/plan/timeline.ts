import type { Diagnosis } from '../diagnosis/diagnose.ts';
import type { Cause, ObjectName } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { CauseAccount, Deletion } from './account.ts';

/** By key, as each was first seen: a repair changes the evidence. Just after a write, a guess is often wrong. */
export function causesMet(
  before: ReadonlyMap<string, Cause>,
  { causes }: Diagnosis,
  withGuesses: boolean,
): ReadonlyMap<string, Cause> {
  const met = new Map(before);
  for (const { cause } of causes)
    if (!met.has(cause.key) && (withGuesses || cause.confidence !== 'possible')) met.set(cause.key, cause);
  return met;
}

export function causeAccount({ key, code, confidence, summary, evidence }: Cause): CauseAccount {
  return { key, code, confidence, summary, evidence: evidence.map(({ text, source }) => ({ text, source })) };
}

/** When the delete was sent, which for a pod is a grace period before its `deletionTimestamp`. */
export function deletionOf(
  { kind, namespace, name }: ObjectName,
  {
    deletionTimestamp = '',
    gracePeriodSeconds = 0,
  }: Pick<KubeObject, 'deletionTimestamp' | 'gracePeriodSeconds'>,
  until: number,
  gone?: boolean,
): Deletion[] {
  const at = Date.parse(deletionTimestamp) - gracePeriodSeconds * 1000;
  if (Number.isNaN(new Date(at).getTime() + until)) return [];
  const seconds = Math.max(0, Math.round((until - at) / 1000));
  return [{ kind, namespace, name, deletedAt: new Date(at).toISOString(), seconds, gone: gone || undefined }];
}
