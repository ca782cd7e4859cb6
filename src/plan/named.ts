// With named targets, success means that they have gone. These are the ones for which a run cannot promise that.

import { objectWords } from '../actions/command.ts';
import { invoke } from '../model/command.ts';
import { idOf } from '../snapshot/object-index.ts';
import { age } from '../text/phrases.ts';
import type { Observation } from './policy.ts';
import type { UnblockState } from './state.ts';
import type { Refused } from './step.ts';

/** One that has gone during the run and was created again is not among them. */
export function liveTargets(
  { policy, inScope }: UnblockState,
  { view, inScope: now }: Observation,
): Refused[] {
  if (!policy.named) return [];
  const deleted = new Set(inScope.map(idOf));
  return now
    .filter((object) => !object.deletionTimestamp && !deleted.has(idOf(object)))
    .map((object) => ({
      reason: `${view.label(object)} is not being deleted, so it stays. If it was deleted earlier, it has been created again. To see what a delete would meet:`,
      command: invoke('stuckctl', 'preflight', ...objectWords(object)),
    }));
}

/** A dry run does not wait, and has no plan for what is not stuck yet. */
export function unjudgedTargets(
  { policy, inScope, progressing, entries }: UnblockState,
  { view, stuckAfter }: Observation,
): Refused[] {
  if (!policy.named) return [];
  const freed = new Set(entries.flatMap(({ step }) => step.frees.map(({ uid }) => uid)));
  const sooner =
    stuckAfter > 0 ? ` To judge it now, and not after ${age(stuckAfter)}, add --stuck-after=0s.` : '';
  return inScope
    .filter(({ uid }) => progressing.has(uid) && !freed.has(uid))
    .map((object) => ({
      reason: `${view.label(object)} has not gone, and is not stuck yet, so there is no plan for it. Without --dry-run, it is waited for.${sooner}`,
    }));
}
