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

/** By kind of change, and within a kind leaves first, so that nothing goes before what it waits on. */
export function ordered({ graph }: Diagnosis, steps: Step[]): Step[] {
  const below = (step: Step): number =>
    reachable(step.holders, (object) => graph.waits.get(object)?.map(({ on }) => on) ?? []).size -
    step.holders.length;
  const sorted = steps
    .map((step) => ({ step, below: below(step) }))
    .sort((a, b) => orderOf(a.step.actions) - orderOf(b.step.actions) || a.below - b.below);
  const byKey = new Map(steps.map((step) => [step.key, step]));
  const needs = ({ after }: Step): Step[] => after.flatMap((key) => byKey.get(key) ?? []);
  // A Set keeps the first position of each step, which puts every step behind those that it needs.
  return [
    ...new Set(
      sorted.flatMap(({ step }) => [...needs(step).flatMap((each) => [...needs(each), each]), step]),
    ),
  ];
}

/** An object goes only if every cause that it waits on has a step. */
export function withFrees({ graph, causes, unpicked }: Diagnosis, steps: Step[]): Step[] {
  const above = waitersIn(graph);
  const served = new Map(
    [...groupBy(steps, ({ cause }) => cause)].map(([cause, alike]) => [
      cause,
      new Set(alike.flatMap(({ holders }) => holders)),
    ]),
  );
  const unserved = causes.flatMap(({ cause, blockages }) =>
    blockages.flatMap(({ holder }) =>
      served.get(cause)?.has(holder) || served.get(undefined)?.has(holder) ? [] : holder,
    ),
  );
  const stays = above([...unserved, ...unpicked.flatMap(({ waiting }) => [...waiting])]);
  return steps.map((step) => ({
    ...step,
    frees: [...above([...step.holders])].filter((object) => object.deletionTimestamp && !stays.has(object)),
  }));
}

/** A write to an object behind a gate waits for the step that opens it, and is pointless without one. */
export function behindGate(steps: Step[], { cause, blockages }: RootCause): Step[] {
  const gates = blockages.filter(({ finding }) => traitsOf(finding).refusesWrites);
  if (gates.length === 0) return steps;
  const gated = new Set(gates.map(({ holder }) => holder.uid));
  const openers = steps.filter((step) => step.cause === cause && !step.heldBack).map(({ key }) => key);
  // A refusal of the controller's own account need not apply to the caller.
  const shut =
    openers.length === 0 &&
    gates.some(
      ({ finding }) => traitsOf(finding).refusesWrites === 'all' && finding.confidence === 'confirmed',
    );
  return steps.map((step) => {
    const behind = step.actions.filter(
      (action) => !isFollowUp(action) && 'target' in action && gated.has(action.target.uid),
    );
    if (behind.length === 0 || step.cause === cause) return step;
    if (!shut || behind.length < step.actions.length) return { ...step, after: [...step.after, ...openers] };
    // Its own flags are worth naming only if they open the gate too.
    const opens = steps.some(
      (each) => each.cause === cause && each.heldBack?.flags && !exceeds(each.risk, step.risk),
    );
    return step.heldBack && (opens || !step.heldBack.flags)
      ? step
      : { ...step, heldBack: { reason: `The server would refuse it. ${cause.summary}` } };
  });
}
