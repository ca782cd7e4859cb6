// A forced removal is agreed to in view of one diagnosis, and does not overrule another that comes later.
import { traitsOf } from '../causes/registry.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import type { Cause } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';

/** A cause, the rule that told who its controller is, and the UIDs of the step's objects that wait on it. */
export type Overruled = Pick<Cause, 'code' | 'confidence' | 'summary'> & { rule?: string; objects: string[] };

export function overruledBy({ causes }: Diagnosis, holders: readonly KubeObject[]): Overruled[] {
  return causes.flatMap(({ cause: { code, confidence, summary, attribution }, waiting }) => {
    const objects = holders.filter((holder) => waiting.has(holder)).map(({ uid }) => uid);
    return objects.length > 0 ? { code, confidence, summary, rule: attribution?.rule, objects } : [];
  });
}

/** Each object is compared with its own diagnosis. A controller that is now surely missing is no reason to hold back. */
export function whyNotAgreed(
  diagnosis: Diagnosis,
  holders: readonly KubeObject[],
  agreed: readonly { code: string; rule?: string; objects: string[] }[],
): string | undefined {
  const now = overruledBy(diagnosis, holders);
  const keysOf = ({ code, rule, objects }: (typeof agreed)[number]): string[] =>
    objects.map((uid) => `${code}|${rule}|${uid}`);
  const known = new Set(agreed.flatMap(keysOf));
  const fresh = now.find(
    (cause) =>
      !(traitsOf(cause).permitsRemoval && cause.confidence !== 'possible') &&
      !keysOf(cause).every((key) => known.has(key)),
  );
  if (fresh) return `It would now overrule another diagnosis: ${fresh.summary}`;
  // An object that is not stuck gets no diagnosis, so its controller may be back unseen.
  const [stuck, wasStuck] = [now, agreed].map((causes) => new Set(causes.flatMap(({ objects }) => objects)));
  const moving = holders.find(({ uid }) => wasStuck?.has(uid) && !stuck?.has(uid));
  return moving && `${diagnosis.view.label(moving)} no longer counts as stuck.`;
}
