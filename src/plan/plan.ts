import { actionKey, definitionOf } from '../actions/action.ts';
import { changesOf, effectsOfChanges, type PlanContext } from '../actions/change.ts';
import { saferThan } from '../actions/fix.ts';
import { traitsOf } from '../causes/registry.ts';
import type { Blockage } from '../diagnosis/outcome.ts';
import { groupBy } from '../model/group-by.ts';
import type { Cause, Risk } from '../model/report.ts';
import { exceeds, highestRisk } from '../model/risk.ts';
import type { Start } from '../safety/cascade.ts';
import type { Effect } from '../safety/effect.ts';
import { footprint, lossesOf, mayHideMore, riskOf } from '../safety/footprint.ts';
import { startsOf, workOf } from '../safety/reach.ts';
import { Tie } from '../safety/ties.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { listOf } from '../text/phrases.ts';
import { revertProposals } from './dead-runs.ts';
import { forcedProposals } from './force.ts';
import { afterWriteBlocker, sortSteps, withFrees } from './order.ts';
import { withOutsideWritesMarked } from './outside-writes.ts';
import type { Observation, Policy } from './policy.ts';
import { withRetention } from './retention.ts';
import type { Proposal, Refused, Step } from './step.ts';
import { stepOf } from './step-of.ts';

/** The dry run, the prompt and the apply all use the same plan. */
export interface Plan {
  readonly steps: readonly Step[];
  /** The causes that have no step for at least one of their objects. */
  readonly manual: Cause[];
  readonly refusals: Refused[];
}

export function planFor(diagnosis: Observation, policy: Policy): Plan {
  const { causes } = diagnosis;
  const allowed = (proposals: Proposal[]): Proposal[] =>
    proposals.flatMap((proposal) => policy.saved?.narrow(proposal) ?? proposal);
  const { proposals: forced, refusals } = forcedProposals(diagnosis, policy);
  const overruled = new Set(forced.flatMap(({ changes }) => changes.map(({ chainEnd }) => chainEnd)));
  const options = causes.flatMap(({ cause, blockages }) =>
    blockages
      .filter(
        ({ chainEnd, finding, finalizer = '' }) =>
          !overruled.has(chainEnd) || !policy.force.includes(finalizer) || traitsOf(finding).refusesWrites,
      )
      .map((blockage) => {
        const proposals = proposalsFor(diagnosis.view, cause, blockage, policy);
        return { cause, chainEnd: blockage.chainEnd, proposals, allowed: allowed(proposals) };
      }),
  );
  const [reverts, removals] = [allowed(revertProposals(diagnosis)), allowed(forced)];
  const risks = risksAmong(
    diagnosis,
    [...reverts, ...options.flatMap((each) => each.allowed), ...removals],
    policy,
  );
  // Choose the best allowed fix. If none is allowed, choose the best fix, which is listed as held back.
  const chosen = options.flatMap(
    (each) =>
      each.allowed.find((proposal) => !exceeds(risks(proposal), policy.maxRisk)) ?? each.allowed.slice(0, 1),
  );
  const manual = new Set(options.flatMap(({ cause, proposals }) => (proposals.length > 0 ? [] : cause)));
  const proposed = groupIntoSteps([...reverts, ...chosen, ...removals], risks, policy).flatMap(
    ([key, similar]) => stepOf(diagnosis, policy, key, similar),
  );
  const gated = [...causes, ...diagnosis.unpicked].reduce(afterWriteBlocker, proposed);
  const retention = withRetention(diagnosis, policy, gated);
  const steps = withFrees(diagnosis, sortSteps(diagnosis, retention.steps)).map((step) =>
    withOutsideWritesMarked(diagnosis, step),
  );
  const unsaved = [
    ...options.flatMap((each) =>
      each.proposals.length > 0 && each.allowed.length === 0 ? each.chainEnd : [],
    ),
    ...forced.flatMap((each) =>
      allowed([each]).length > 0 ? [] : each.changes.map(({ chainEnd }) => chainEnd),
    ),
  ];
  return {
    steps,
    manual: [...manual],
    refusals: [...refusals, ...retention.refusals, ...notInSavedPlan(diagnosis.view, unsaved)],
  };
}

function notInSavedPlan(view: View, objects: KubeObject[]): Refused[] {
  const names = listOf([...new Set(objects)].map((object) => view.label(object)));
  return names
    ? [
        {
          reason: `The saved plan does not include the fix for ${names}. Save a new plan with --dry-run --save-plan.`,
        },
      ]
    : [];
}

/** Returns the fixes that `unblock` can apply, best first. */
function proposalsFor(view: View, cause: Cause, blockage: Blockage, policy: Policy): Proposal[] {
  const { finding } = blockage;
  // Just after a write, a deletion in progress looks like an unknown cause or a stale cache.
  if (finding.confidence === 'possible' && !policy.actOnGuesses) return [];
  return finding.fixes.flatMap((fix, index): Proposal[] => {
    const changes = changesOf(view, fix, blockage);
    // Whatever a rule proposes, remove a finalizer only if its controller is missing, and that is not just a guess.
    const strips = changes.some(({ action }) => definitionOf(action).removes === 'finalizer');
    const canRemoveFinalizer = traitsOf(finding).permitsRemoval && finding.confidence !== 'possible';
    if (changes.length === 0 || fix.withheld || (strips && !canRemoveFinalizer)) return [];
    const safer = saferThan(fix, finding.fixes.slice(0, index));
    return [{ origin: 'cause', summary: fix.summary, cause, reason: cause.summary, changes, safer }];
  });
}

const groupKeyOf = ({ cause, summary }: Proposal): string => `${cause?.id}|${summary}`;

/**
 * Finds the proposals that lose data, computing one footprint per group of similar proposals. The result is only used
 * to group them into steps. Each step then gets the risk of its own footprint.
 */
function risksAmong(
  { view, premises }: PlanContext,
  proposals: Proposal[],
  policy: Policy,
): (proposal: Proposal) => Risk {
  const risks = new Map<Proposal, Risk>();
  for (const similar of groupBy(proposals, groupKeyOf).values()) {
    const effectsFor = (some: Proposal[]): Effect[] =>
      effectsOfChanges(
        view,
        some.flatMap(({ changes }) => changes),
      );
    const print = footprint(view, effectsFor(similar), premises);
    const loses = riskOf(view, { ...print, leastRisk: 'repair' }, policy.retainVolumes) === 'data-loss';
    const isMixed = loses && similar.length > 1 && print.stopped.length === 0 && !mayHideMore(view, print);
    const leadingToLoss = isMixed
      ? print.leadingTo(lossesOf(print, policy.retainVolumes, print.ordered))
      : undefined;
    const reaches = (starts: Start[]): boolean => starts.some(({ object }) => leadingToLoss?.has(object));
    const leadsToLoss = (effect: Effect): boolean =>
      reaches(startsOf(view, effect, premises, Tie.message)) ||
      view.memoFor(print, workOf(view, effect), () => reaches(workOf(view, effect)));
    for (const proposal of similar) {
      const losesData = leadingToLoss ? effectsFor([proposal]).some(leadsToLoss) : loses;
      risks.set(proposal, losesData ? 'data-loss' : highestRisk(proposal.changes.map(({ risk }) => risk)));
    }
  }
  return (proposal) => risks.get(proposal) ?? 'data-loss';
}

/** Groups the proposals into steps, by step key. */
function groupIntoSteps(
  proposals: Proposal[],
  risks: (proposal: Proposal) => Risk,
  { saved }: Policy,
): [string, Proposal[]][] {
  // One change can serve several objects, and gets the highest risk among them.
  const main = ({ changes }: Proposal): string => (changes[0] ? actionKey(changes[0].action) : '');
  const keyFor = (similar: Proposal[]): string => {
    const [first] = similar;
    const inPlan = first?.changes[0] && saved?.stepWith(first.changes[0].action);
    return `${first && groupKeyOf(first)}|${inPlan ? inPlan.index : highestRisk(similar.map(risks))}`;
  };
  const keys = new Map([...groupBy(proposals, main)].map(([change, similar]) => [change, keyFor(similar)]));
  return [...groupBy(proposals, (proposal) => keys.get(main(proposal)) ?? '')];
}
