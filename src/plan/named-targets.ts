// With named targets, success means that they are deleted. This file finds the targets for which a run cannot say so.

import { objectArgs } from '../actions/command.ts';
import { invoke } from '../model/command.ts';
import { idOf } from '../snapshot/object-index.ts';
import { age } from '../text/phrases.ts';
import type { Observation } from './policy.ts';
import type { UnblockState } from './state.ts';
import type { Refused } from './step.ts';

/** Returns the named targets that are not terminating, except those deleted and recreated during the run. */
export function liveTargets(
  { policy, inScope }: UnblockState,
  { view, inScope: now }: Observation,
): Refused[] {
  if (!policy.named) return [];
  const deleted = new Set(inScope.map(idOf));
  return now
    .filter((object) => !object.deletionTimestamp && !deleted.has(idOf(object)))
    .map((object) => ({
      reason: `${view.label(object)} is not being deleted. If it was deleted earlier, it has been recreated. To see what would block a delete:`,
      command: invoke('stuckctl', 'preflight', ...objectArgs(object)),
    }));
}

/** Returns the named targets that are not stuck yet. A dry run does not wait, so it has no plan for them. */
export function notYetStuckTargets(
  { policy, inScope, progressing, entries }: UnblockState,
  { view, stuckAfter }: Observation,
): Refused[] {
  if (!policy.named) return [];
  const freed = new Set(entries.flatMap(({ step }) => step.frees.map(({ uid }) => uid)));
  const sooner =
    stuckAfter > 0 ? ` To diagnose it now instead of after ${age(stuckAfter)}, add --stuck-after=0s.` : '';
  return inScope
    .filter(({ uid }) => progressing.has(uid) && !freed.has(uid))
    .map((object) => ({
      reason: `${view.label(object)} is Terminating but not stuck yet, so there is no plan for it. Without --dry-run, stuckctl waits for it.${sooner}`,
    }));
}
