// The user confirms a forced removal against one diagnosis. That consent does not cover a different, later diagnosis.
import { traitsOf } from '../causes/registry.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import type { Cause } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';

/** A cause, the rule that identified its controller, and the UIDs of the step's objects that it blocks directly. */
export type Overruled = Pick<Cause, 'code' | 'confidence' | 'summary'> & { rule?: string; objects: string[] };
type Agreed = Pick<Overruled, 'rule' | 'objects'> & { code: string };

export function overruledBy({ causes }: Diagnosis, chainEnds: readonly KubeObject[]): Overruled[] {
  const own = new Set(chainEnds);
  return causes
    .filter(({ waiting }) => chainEnds.some((chainEnd) => waiting.has(chainEnd)))
    .map(({ cause: { code, confidence, summary, attribution }, blockages }) => ({
      ...{ code, confidence, summary, rule: attribution?.rule },
      objects: [...new Set(blockages.flatMap(({ chainEnd }) => (own.has(chainEnd) ? chainEnd.uid : [])))],
    }));
}

/**
 * Returns the reason why consent no longer covers the diagnosis. An object that had its own cause must still have that
 * cause, unless its controller is now missing with more than `possible` confidence. An object that was not stuck yet,
 * or only waited for others, may get any of the step's causes, or a missing controller.
 */
export function whyNotAgreed(
  diagnosis: Diagnosis,
  chainEnds: readonly KubeObject[],
  agreed: readonly Agreed[],
): string | undefined {
  const now = overruledBy(diagnosis, chainEnds);
  const blockedBy = (causes: readonly Agreed[]): Set<string> =>
    new Set(causes.flatMap(({ objects }) => objects));
  const [wasBlocked, isBlocked] = [blockedBy(agreed), blockedBy(now)];
  const fresh = now.find((cause) => {
    const isMissing = traitsOf(cause).permitsRemoval;
    if (isMissing && cause.confidence !== 'possible') return false;
    const same = agreed.filter(({ code, rule }) => code === cause.code && rule === cause.rule);
    const covered = blockedBy(same);
    return (
      cause.objects.some((uid) => wasBlocked.has(uid) && !covered.has(uid)) ||
      (!isMissing && same.length === 0)
    );
  });
  if (fresh) return `The step would now overrule a different diagnosis: ${fresh.summary}`;
  // An object that is not stuck gets no diagnosis, so its controller may have returned unnoticed.
  const noLongerStuck = chainEnds.find(({ uid }) => wasBlocked.has(uid) && !isBlocked.has(uid));
  return (
    noLongerStuck &&
    `${diagnosis.view.label(noLongerStuck)} is no longer diagnosed as stuck on a cause of its own.`
  );
}
