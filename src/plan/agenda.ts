import { isFollowUp, isIrreversible } from '../actions/action.ts';
import type { Risk } from '../model/report.ts';
import { exceeds, highestRisk } from '../model/risk.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { sentences } from '../text/phrases.ts';
import { controllerAbsences, describeReinstallWait, reinstallWaitMs } from './absence.ts';
import { briefingFor } from './briefing.ts';
import { operatorLeftoversOf } from './operator-leftovers.ts';
import { planFor } from './plan.ts';
import type { Observation, Policy } from './policy.ts';
import type { Step } from './step.ts';

/** Returns the plan's steps in the order, and with the details, that the user sees. */
export function stepsToConfirm(observation: Observation, policy: Policy): Step[] {
  const absences = controllerAbsences(observation);
  return safeFirst(planFor(observation, policy).steps).map((step) => {
    const wait = reinstallWaitMs(step, absences, observation);
    const warning = wait > 0 ? sentences([step.warning, describeReinstallWait(wait)], 8) : step.warning;
    return {
      ...step,
      warning,
      briefing: briefingFor(observation, step),
      remnants: operatorLeftoversOf(observation, step),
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
    const rank = highestRisk([
      step.risk,
      ...step.after.flatMap((key) => byKey.get(key) ?? []),
      ...(keepsItsPlace ? step.chainEnds.flatMap((chainEnd) => byObject.get(chainEnd) ?? []) : []),
    ]);
    byKey.set(step.key, rank);
    for (const object of [...step.chainEnds, ...step.frees])
      byObject.set(object, highestRisk([rank, byObject.get(object) ?? rank]));
    return { step, rank };
  });
  return ranked
    .sort((a, b) => Number(exceeds(a.rank, b.rank)) - Number(exceeds(b.rank, a.rank)))
    .map(({ step }) => step);
}
