import { mergeKey } from '../causes/finding.ts';
import { traitsOf } from '../causes/registry.ts';
import { directWaitersIn, type Wait } from '../graph/wait.ts';
import { findCycles, onOneCycle, reachable } from '../model/traversal.ts';
import { similarityKeyOf } from '../snapshot/finalizers.ts';
import { compareRefs } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { SAMPLE_SIZE, type View } from '../snapshot/view.ts';
import { examine } from './examine.ts';
import { applyRules, type Blockage, type Outcome, withoutPossibleFindings } from './outcome.ts';

/** The waits between objects, from the roots down, with a finding at the end of each chain. */
export interface Graph {
  waits: Map<KubeObject, Wait[]>;
  blockages: Blockage[];
}

/** With more similar objects than this, the tail of a log no longer has a line for each. */
const LARGE_GROUP = 100;

/** `samplesOnly` skips most similar objects. That is much faster, and enough to learn what data to request. */
export function buildGraph(
  view: View,
  roots: KubeObject[],
  isOld: (object: KubeObject) => boolean,
  stuckAfter: number,
  samplesOnly: boolean,
): Graph {
  const outcomes = new Map<KubeObject, Outcome[]>();
  const similarGroups = new Map<string, KubeObject[]>();
  reachable(roots, (object) => {
    if (!object.deletionTimestamp) return [];
    const likeness = similarityKeyOf(object);
    const similar = similarGroups.get(likeness) ?? [];
    if (similar.push(object) === 1) similarGroups.set(likeness, similar);
    if (samplesOnly && similar.length > LARGE_GROUP) return [];
    // A recent deletion has not had time to finish, so keep only the findings that are certain to block it.
    const all = examine(view, object, stuckAfter);
    const found = isOld(object) ? all : all.map(withoutPossibleFindings);
    outcomes.set(object, found);
    return found
      .flatMap(({ waits, open }) => [...waits, ...(open?.guesses.flat().filter(({ on }) => isOld(on)) ?? [])])
      .map(({ on }) => on);
  });

  const waits = new Map(
    [...outcomes].map(([object, found]) => [object, found.flatMap((outcome) => outcome.waits)]),
  );
  const blockages = new Map(
    [...outcomes].map(([object, found]) => [object, found.flatMap((outcome) => outcome.blockages)]),
  );
  for (const blockage of resolveInferredWaits(outcomes, waits, isOld)) {
    if (
      traitsOf(blockage.finding).yieldsToOtherFinalizers &&
      blockages.get(blockage.chainEnd)?.some(({ finding }) => finding.confidence !== 'possible')
    )
      continue;
    const similar = similarGroups.get(similarityKeyOf(blockage.chainEnd)) ?? [];
    blockages
      .get(blockage.chainEnd)
      ?.push(
        similar.length > LARGE_GROUP || !blockage.chainEnd.body
          ? inheritFromSamples(blockage, similar, blockages)
          : blockage,
      );
  }

  const inScope = [...reachable(roots, (object) => waits.get(object)?.map(({ on }) => on) ?? [])];
  const settled = new Map(inScope.map((object) => [object, distinct(waits.get(object) ?? [])]));
  return {
    waits: settled,
    blockages: [
      ...inScope.flatMap((object) => blockages.get(object) ?? []),
      ...cycleBlockages(view, settled),
    ],
  };
}

/** Returns a function that maps objects to themselves plus everything that waits for them, transitively. */
export function waitersIn(graph: Graph): (objects: KubeObject[]) => Set<KubeObject> {
  const waitersOf = directWaitersIn(graph);
  return (objects) => reachable(objects, waitersOf);
}

/**
 * Adds the most certain inferred waits that create no cycle. Returns the fallback findings of the finalizers that got
 * no wait, and of those whose own error or status explains more than the inferred wait does.
 */
function resolveInferredWaits(
  outcomes: Map<KubeObject, Outcome[]>,
  waits: Map<KubeObject, Wait[]>,
  isOld: (object: KubeObject) => boolean,
): Blockage[] {
  const all = [...outcomes.values()].flat().flatMap((outcome) => outcome.open ?? []);
  let open = all;
  for (let tier = 0; open.some(({ guesses }) => tier < guesses.length); tier++) {
    const guessed = new Map<KubeObject, Wait[]>();
    const guessesOf = (pending: (typeof open)[number]): Wait[] =>
      pending.guesses[tier]?.filter(({ on }) => isOld(on)) ?? [];
    for (const pending of open) {
      const guesses = guessesOf(pending);
      if (guesses.length > 0)
        guessed.set(pending.fallback.chainEnd, guesses.concat(guessed.get(pending.fallback.chainEnd) ?? []));
    }
    if (guessed.size === 0) continue;
    const closesCycle = onOneCycle(guessed.keys(), (object) =>
      [...(waits.get(object) ?? []), ...(guessed.get(object) ?? [])].map(({ on }) => on),
    );
    open = open.filter((pending) => {
      const { chainEnd } = pending.fallback;
      const kept = guessesOf(pending).filter(({ on }) => !closesCycle(chainEnd, on));
      waits.set(chainEnd, (waits.get(chainEnd) ?? []).concat(kept));
      return kept.length === 0;
    });
  }
  const ends = new Set(open);
  const hasCause = ({ finding }: Blockage): boolean => !traitsOf(finding).unexplained;
  const pinned = [
    ...[...outcomes.values()].flat().flatMap(({ blockages }) => blockages),
    ...open.map(({ fallback }) => fallback),
  ].filter(hasCause);
  const waitersOf = directWaitersIn({ waits });
  const above = (blockages: Blockage[]): Set<KubeObject> =>
    reachable(
      blockages.map(({ chainEnd }) => chainEnd),
      waitersOf,
    );
  const explained = above(pinned);
  // A deliberate wait further down the chain does not show that this object's controller exists.
  const broken = above(pinned.filter(({ finding }) => !traitsOf(finding).deliberate));
  const isExplained = ({ finding, chainEnd }: Blockage): boolean =>
    (traitsOf(finding).permitsRemoval ? broken : explained).has(chainEnd);
  return all
    .filter((pending) => ends.has(pending) || (hasCause(pending.fallback) && !isExplained(pending.fallback)))
    .map(({ fallback }) => fallback);
}

/** If all samples of a large group have the same cause, gives that cause to an unexplained member of the group. */
function inheritFromSamples(
  blockage: Blockage,
  similar: KubeObject[],
  blockages: Map<KubeObject, Blockage[]>,
): Blockage {
  const samples = similar.slice(0, SAMPLE_SIZE);
  if (!traitsOf(blockage.finding).unexplained || samples.includes(blockage.chainEnd)) return blockage;
  const findings = samples.map(
    (sample) => blockages.get(sample)?.find(({ finalizer }) => finalizer === blockage.finalizer)?.finding,
  );
  const [first] = findings;
  const agreed =
    first &&
    !traitsOf(first).unexplained &&
    findings.every((each) => each && mergeKey(each) === mergeKey(first));
  const details = [
    {
      text: 'Only a sample of these similar objects was examined. All sampled objects have this cause.',
      source: 'sampling',
    },
  ];
  return agreed ? { ...blockage, finding: { ...first, details, fixes: [] } } : blockage;
}

function distinct(waits: Wait[]): Wait[] {
  if (waits.length < 2) return waits;
  const byTarget = new Map<KubeObject, Wait>();
  for (const wait of waits) {
    const known = byTarget.get(wait.on);
    if (!known || wait.via === undefined || (known.messageOnly && !wait.messageOnly))
      byTarget.set(wait.on, wait);
  }
  return [...byTarget.values()];
}

function cycleBlockages(view: View, waits: Map<KubeObject, Wait[]>): Blockage[] {
  const waiting = [...waits].flatMap(([object, list]) => (list.length > 0 ? object : []));
  return findCycles(waiting, (object) => waits.get(object)?.map(({ on }) => on) ?? []).flatMap((cycle) => {
    const members = new Set(cycle.sort(compareRefs));
    const links = cycle.flatMap((owner) =>
      (waits.get(owner) ?? []).filter(({ on }) => members.has(on)).map((wait) => ({ owner, wait })),
    );
    return cycle
      .slice(0, 1)
      .flatMap(
        (object) => applyRules('cycle', { view, object, sampled: true, members: cycle, links }).blockages,
      );
  });
}
