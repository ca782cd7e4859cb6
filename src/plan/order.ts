import { type Action, definitionOf, isFollowUp } from '../actions/action.ts';
import { traitsOf } from '../causes/registry.ts';
import type { RootCause } from '../diagnosis/causes.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import { waitersIn } from '../diagnosis/graph.ts';
import { groupBy } from '../model/group-by.ts';
import { exceeds } from '../model/risk.ts';
import { reachable } from '../model/traversal.ts';
import type { Step } from './step.ts';

export const orderOf = ([first]: readonly Action[]): number => (first ? definitionOf(first).order : 0);

/** Sorts steps by kind of action, and then leaves first, so that no object is removed before its blockers. */
export function sortSteps({ graph }: Diagnosis, steps: Step[]): Step[] {
  const below = (step: Step): number =>
    reachable(step.chainEnds, (object) => graph.waits.get(object)?.map(({ on }) => on) ?? []).size -
    step.chainEnds.length;
  const sorted = steps
    .map((step) => ({ step, below: below(step) }))
    .sort((a, b) => orderOf(a.step.actions) - orderOf(b.step.actions) || a.below - b.below);
  const byKey = new Map(steps.map((step) => [step.key, step]));
  const needs = ({ after }: Step): Step[] => after.flatMap((key) => byKey.get(key) ?? []);
  // A Set keeps the first position of each step, which puts every step after the steps that it needs.
  return [
    ...new Set(
      sorted.flatMap(({ step }) => [...needs(step).flatMap((each) => [...needs(each), each]), step]),
    ),
  ];
}

/** Sets each step's `frees`. An object counts as freed only if every cause that blocks it has a step. */
export function withFrees({ graph, causes, unpicked }: Diagnosis, steps: Step[]): Step[] {
  const above = waitersIn(graph);
  const served = new Map(
    [...groupBy(steps, ({ cause }) => cause)].map(([cause, similar]) => [
      cause,
      new Set(similar.flatMap(({ chainEnds }) => chainEnds)),
    ]),
  );
  const unserved = causes.flatMap(({ cause, blockages }) =>
    blockages.flatMap(({ chainEnd }) =>
      served.get(cause)?.has(chainEnd) || served.get(undefined)?.has(chainEnd) ? [] : chainEnd,
    ),
  );
  const stays = above([...unserved, ...unpicked.flatMap(({ waiting }) => [...waiting])]);
  return steps.map((step) => ({
    ...step,
    frees: [...above([...step.chainEnds])].filter((object) => object.deletionTimestamp && !stays.has(object)),
  }));
}

/** Orders writes after the step that stops this cause from rejecting them, or holds them back if there is none. */
export function afterWriteBlocker(steps: Step[], { cause, blockages }: RootCause): Step[] {
  const writeBlockers = blockages.filter(({ finding }) => traitsOf(finding).refusesWrites);
  if (writeBlockers.length === 0) return steps;
  const unwritable = new Set(writeBlockers.map(({ chainEnd }) => chainEnd.uid));
  const unblockingSteps = steps
    .filter((step) => step.cause === cause && !step.heldBack)
    .map(({ key }) => key);
  // A rejection of the controller's ServiceAccount may not apply to the user.
  const staysBlocked =
    unblockingSteps.length === 0 &&
    writeBlockers.some(
      ({ finding }) => traitsOf(finding).refusesWrites === 'all' && finding.confidence === 'confirmed',
    );
  return steps.map((step) => {
    const behind = step.actions.filter(
      (action) => !isFollowUp(action) && 'target' in action && unwritable.has(action.target.uid),
    );
    if (behind.length === 0 || step.cause === cause) return step;
    if (!staysBlocked || behind.length < step.actions.length)
      return { ...step, after: [...step.after, ...unblockingSteps] };
    // Suggest the step's own flags only if they also allow the step that stops the rejections.
    const opens = steps.some(
      (each) => each.cause === cause && each.heldBack?.flags && !exceeds(each.risk, step.risk),
    );
    return step.heldBack && (opens || !step.heldBack.flags)
      ? step
      : { ...step, heldBack: { reason: `The API server would reject this step. ${cause.summary}` } };
  });
}
