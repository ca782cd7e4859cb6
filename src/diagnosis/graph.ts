import { mergeKey } from '../causes/finding.ts';
import { traitsOf } from '../causes/registry.ts';
import { directWaitersIn, type Wait } from '../graph/wait.ts';
import { cyclesIn, onOneCycle, reachable } from '../model/traversal.ts';
import { likenessOf } from '../snapshot/finalizers.ts';
import { compareRefs } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { SAMPLE_SIZE, type View } from '../snapshot/view.ts';
import { examine } from './examine.ts';
import { applyRules, type Blockage, definite, type Outcome } from './outcome.ts';

/** The waits between objects, from the roots down, with a finding at the end of each chain. */
export interface Graph {
  waits: Map<KubeObject, Wait[]>;
  blockages: Blockage[];
}

/** With more similar objects than this, the tail of a log no longer has a line for each. */
const CROWD = 100;

/** `samplesOnly` skips most similar objects. That is much faster, and enough to learn what data to request. */
export function buildGraph(
  view: View,
  roots: KubeObject[],
  isOld: (object: KubeObject) => boolean,
  stuckAfter: number,
  samplesOnly: boolean,
): Graph {
  const outcomes = new Map<KubeObject, Outcome[]>();
  const crowds = new Map<string, KubeObject[]>();
  reachable(roots, (object) => {
    if (!object.deletionTimestamp) return [];
    const likeness = likenessOf(object);
    const crowd = crowds.get(likeness) ?? [];
    if (crowd.push(object) === 1) crowds.set(likeness, crowd);
    if (samplesOnly && crowd.length > CROWD) return [];
    // A recent deletion has not had time to finish, so keep only the findings that are certain to block it.
    const all = examine(view, object, stuckAfter);
    const found = isOld(object) ? all : all.map(definite);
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
  for (const blockage of settleGuesses(outcomes, waits, isOld)) {
    if (
      traitsOf(blockage.finding).yieldsToOtherFinalizers &&
      blockages.get(blockage.holder)?.some(({ finding }) => finding.confidence !== 'possible')
    )
      continue;
    const crowd = crowds.get(likenessOf(blockage.holder)) ?? [];
    blockages
      .get(blockage.holder)
      ?.push(
        crowd.length > CROWD || !blockage.holder.body ? likeItsSamples(blockage, crowd, blockages) : blockage,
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
function settleGuesses(
  outcomes: Map<KubeObject, Outcome[]>,
  waits: Map<KubeObject, Wait[]>,
  isOld: (object: KubeObject) => boolean,
): Blockage[] {
  const all = [...outcomes.values()].flat().flatMap((outcome) => outcome.open ?? []);
  let open = all;
  for (let tier = 0; open.some(({ guesses }) => tier < guesses.length); tier++) {
    const guessed = new Map<KubeObject, Wait[]>();
    const guessesOf = (hold: (typeof open)[number]): Wait[] =>
      hold.guesses[tier]?.filter(({ on }) => isOld(on)) ?? [];
    for (const hold of open) {
      const guesses = guessesOf(hold);
      if (guesses.length > 0)
        guessed.set(hold.fallback.holder, guesses.concat(guessed.get(hold.fallback.holder) ?? []));
    }
    if (guessed.size === 0) continue;
    const closesCycle = onOneCycle(guessed.keys(), (object) =>
      [...(waits.get(object) ?? []), ...(guessed.get(object) ?? [])].map(({ on }) => on),
    );
    open = open.filter((hold) => {
      const { holder } = hold.fallback;
      const kept = guessesOf(hold).filter(({ on }) => !closesCycle(holder, on));
      waits.set(holder, (waits.get(holder) ?? []).concat(kept));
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
      blockages.map(({ holder }) => holder),
      waitersOf,
    );
  const explained = above(pinned);
  // A deliberate wait further down the chain does not show that this object's controller exists.
  const broken = above(pinned.filter(({ finding }) => !traitsOf(finding).deliberate));
  const isExplained = ({ finding, holder }: Blockage): boolean =>
    (traitsOf(finding).permitsRemoval ? broken : explained).has(holder);
  return all
    .filter((hold) => ends.has(hold) || (hasCause(hold.fallback) && !isExplained(hold.fallback)))
    .map(({ fallback }) => fallback);
}

/** If all samples of a large group have the same cause, gives that cause to an unexplained member of the group. */
function likeItsSamples(
  blockage: Blockage,
  crowd: KubeObject[],
  blockages: Map<KubeObject, Blockage[]>,
): Blockage {
  const samples = crowd.slice(0, SAMPLE_SIZE);
  if (!traitsOf(blockage.finding).unexplained || samples.includes(blockage.holder)) return blockage;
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
  return cyclesIn(waiting, (object) => waits.get(object)?.map(({ on }) => on) ?? []).flatMap((cycle) => {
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
