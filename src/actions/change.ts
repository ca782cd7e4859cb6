import { groupBy } from '../model/group-by.ts';
import type { Risk } from '../model/report.ts';
import type { Effect } from '../safety/effect.ts';
import type { Premises } from '../safety/reach.ts';
import { workOf } from '../safety/reach.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { type Action, actionKey, definitionOf, isFollowUp } from './action.ts';
import { effectsOf } from './effects.ts';
import type { Fix } from './fix.ts';

export interface PlanContext {
  view: View;
  premises: Premises;
}

/** The object at the end of a chain, and the finalizer that blocks it. */
export interface FixSubject {
  chainEnd: KubeObject;
  finalizer?: string;
  /** True if the cause stops all the work of the finalizer's controller, so that a repair resumes all of it. */
  stopsController?: boolean;
}

/** One action of a fix, with its cost for the object that it unblocks. */
export interface Change {
  action: Action;
  chainEnd: KubeObject;
  /** The effects that the fix is meant to have, in addition to those that its action declares. */
  intended: Effect[];
  /** The risk of the fix alone, without its footprint. */
  risk: Risk;
  loses?: string;
  warning?: string;
}

/** Returns the effects of letting the cleanup run. A fix that removes the finalizer skips the cleanup, so has none. */
export function intendedEffects(
  view: View,
  { actions = [], forces, effects = [], risk }: Fix,
  subject: FixSubject,
): Effect[] {
  const { chainEnd, finalizer, stopsController } = subject;
  const strips = forces || effects.some((each) => 'strips' in each);
  if (strips || actions.some((action) => definitionOf(action).removes === 'finalizer')) return [];
  const repairs = risk === 'repair' && (actions.length === 0 || !actions.every(isFollowUp));
  // If RBAC shows that this workload or ServiceAccount unblocks the object, RBAC also limits what else it unblocks.
  const isBounded = [...actions.flatMap((action) => effectsOf(view, action)), ...effects].some((effect) => {
    const work = workOf(view, effect);
    return (
      'grants' in effect ||
      view.memoFor(intendedEffects, work, () => new Set(work.map(({ object }) => object))).has(chainEnd)
    );
  });
  return [
    { releases: chainEnd },
    ...(stopsController && repairs && finalizer && !isBounded ? [{ resumes: chainEnd.type, finalizer }] : []),
  ];
}

/** Returns all the effects of a fix for one object, whether stuckctl or the user applies it. */
export function effectsOfFix(view: View, fix: Fix, subject: FixSubject): Effect[] {
  const actions = [...(fix.actions ?? []), ...(fix.forces ? [fix.forces] : [])];
  return [
    ...actions.flatMap((action) => effectsOf(view, action)),
    ...(fix.effects ?? []),
    ...intendedEffects(view, fix, subject),
  ];
}

export function changesOf(view: View, fix: Fix, subject: FixSubject): Change[] {
  const { actions = [], risk, loses, warning } = fix;
  const intended = intendedEffects(view, fix, subject);
  return actions.map((action) => ({ action, chainEnd: subject.chainEnd, intended, risk, loses, warning }));
}

export function effectsOfChanges(view: View, changes: readonly Change[]): Effect[] {
  return [
    ...distinctActions(changes).flatMap((action) => effectsOf(view, action)),
    ...new Set(changes.flatMap(({ intended }) => intended)),
  ];
}

export function distinctActions(changes: readonly Change[]): Action[] {
  const groups = groupBy(
    changes.map(({ action }) => action),
    (action) => `${action.do}|${definitionOf(action).merge?.key(action) ?? actionKey(action)}`,
  );
  return [...groups.values()].flatMap((similar) =>
    similar.slice(0, 1).map((first) => definitionOf(first).merge?.into(first, similar) ?? first),
  );
}
