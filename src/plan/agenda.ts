import { isFollowUp, isIrreversible } from '../actions/action.ts';
import type { Risk } from '../model/report.ts';
import { exceeds, highest } from '../model/risk.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { sentences } from '../text/phrases.ts';
import { absencesIn, describeWait, waitBefore } from './absence.ts';
import { briefingFor } from './briefing.ts';
import { planFor } from './plan.ts';
import type { Observation, Policy } from './policy.ts';
import { remnantsOf } from './remnants.ts';
import type { Step } from './step.ts';

/** Returns the plan's steps in the order, and with the details, that the user sees. */
export function agendaFor(observation: Observation, policy: Policy): Step[] {
  const absences = absencesIn(observation);
  return safeFirst(planFor(observation, policy).steps).map((step) => {
    const wait = waitBefore(step, absences, observation);
    const warning = wait > 0 ? sentences([step.warning, describeWait(wait)], 8) : step.warning;
    return {
      ...step,
      warning,
      briefing: briefingFor(observation, step),
      remnants: remnantsOf(observation, step),
    };
  });
}

/** Sorts steps by risk. A step that must follow a riskier step gets that step's rank. Ties keep the plan's order. */
export function safeFirst(steps: readonly Step[]): Step[] {
  const byKey = new Map<string, Risk>();
  const byObject = new Map<KubeObject, Risk>();
  const ranked = steps.map((step) => {
    // Do not remove an object before its blockers, and do not trigger a reconcile until they are fixed.
    const keepsItsPlace = step.actions.some(isIrreversible) || step.actions.every(isFollowUp);
    const rank = highest([
      step.risk,
      ...step.after.flatMap((key) => byKey.get(key) ?? []),
      ...(keepsItsPlace ? step.holders.flatMap((holder) => byObject.get(holder) ?? []) : []),
    ]);
    byKey.set(step.key, rank);
    for (const object of [...step.holders, ...step.frees])
      byObject.set(object, highest([rank, byObject.get(object) ?? rank]));
    return { step, rank };
  });
  return ranked
    .sort((a, b) => Number(exceeds(a.rank, b.rank)) - Number(exceeds(b.rank, a.rank)))
    .map(({ step }) => step);
}
