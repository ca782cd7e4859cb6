// A forced removal is agreed to in view of one diagnosis, and does not overrule another that comes later.
import { traitsOf } from '../causes/registry.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import type { Cause } from '../model/report.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';

/** A cause, the rule that told who its controller is, and the UIDs of the step's objects that it holds directly. */
export type Overruled = Pick<Cause, 'code' | 'confidence' | 'summary'> & { rule?: string; objects: string[] };
type Agreed = Pick<Overruled, 'rule' | 'objects'> & { code: string };

export function overruledBy({ causes }: Diagnosis, holders: readonly KubeObject[]): Overruled[] {
  const own = new Set(holders);
  return causes
    .filter(({ waiting }) => holders.some((holder) => waiting.has(holder)))
    .map(({ cause: { code, confidence, summary, attribution }, blockages }) => ({
      ...{ code, confidence, summary, rule: attribution?.rule },
      objects: [...new Set(blockages.flatMap(({ holder }) => (own.has(holder) ? holder.uid : [])))],
    }));
}

/**
 * An object that had a cause of its own is held to that, unless its controller is now surely missing. One that was
 * young, or only waited on others, may get any cause of the step, or a missing controller.
 */
export function whyNotAgreed(
  diagnosis: Diagnosis,
  holders: readonly KubeObject[],
  agreed: readonly Agreed[],
): string | undefined {
  const now = overruledBy(diagnosis, holders);
  const heldBy = (causes: readonly Agreed[]): Set<string> =>
    new Set(causes.flatMap(({ objects }) => objects));
  const [wasHeld, isHeld] = [heldBy(agreed), heldBy(now)];
  const fresh = now.find((cause) => {
    const isMissing = traitsOf(cause).permitsRemoval;
    if (isMissing && cause.confidence !== 'possible') return false;
    const same = agreed.filter(({ code, rule }) => code === cause.code && rule === cause.rule);
    const covered = heldBy(same);
    return (
      cause.objects.some((uid) => wasHeld.has(uid) && !covered.has(uid)) || (!isMissing && same.length === 0)
    );
  });
  if (fresh) return `It would now overrule another diagnosis: ${fresh.summary}`;
  // An object that is not stuck gets no diagnosis, so its controller may be back unseen.
  const moving = holders.find(({ uid }) => wasHeld.has(uid) && !isHeld.has(uid));
  return moving && `${diagnosis.view.label(moving)} no longer counts as stuck by itself.`;
}
