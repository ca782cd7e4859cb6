// An order is advice to delete, so it is forecast like any other delete, and given only if it has no hazard itself.
import type { Scene } from '../actions/change.ts';
import { describeLosses } from '../actions/losses.ts';
import type { Risk } from '../model/report.ts';
import { reachable } from '../model/traversal.ts';
import { cascadeOf, deleting, type Propagation, type Start } from '../safety/cascade.ts';
import { type Footprint, footprint, riskOf } from '../safety/footprint.ts';
import { heldIn } from '../safety/links.ts';
import { reachOf } from '../safety/reach.ts';
import { Tie } from '../safety/ties.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { isSure, type Threat } from './hazard.ts';
import { harmingKept, KEEP } from './kept.ts';
import { effectsOfStages, type Stage } from './order.ts';
import { prunedBy, type Staging, stagesFor } from './staging.ts';
import { threatsOf } from './threats.ts';

/** What some stages cost beyond the user's own delete. */
export interface Cost extends Pick<Footprint, 'disks' | 'handsOff'> {
  risk: Risk;
  loses?: string;
  alsoDeleted: KubeObject[];
}

export interface Order extends Omit<Staging, 'flaw'> {
  /** The roots that it spares, for the sake of what Helm keeps. */
  leftOut: KubeObject[];
  cost: Cost;
  /** The threats to it that are only possible. */
  doubts: Threat[];
}

/** The user's own delete. */
export interface Request extends Scene {
  own: Stage;
  /** What its manifests tell Helm to keep. */
  kept: KubeObject[];
  /** Helm deletes all of a release or nothing, so no root can be left out. */
  indivisible: boolean;
}

const startsOf = (stages: Stage[]): Start[] =>
  stages.flatMap(({ objects, started = [], propagation }) => deleting([...objects, ...started], propagation));

/** The order that averts all of these threats, or else why there is none, with the way forward. */
export function safeOrder(request: Request, threats: Threat[]): Order | string {
  const order = orderWith(request, threats, request.own.propagation);
  if (typeof order !== 'string' || request.own.propagation !== 'foreground') return order;
  // The background takes the same objects, and leaves a controller standing until its owner has gone.
  return orderWith(request, threats, 'background');
}

function orderWith(request: Request, threats: Threat[], propagation: Propagation): Order | string {
  const { view, own, kept, indivisible } = request;
  const reorders = threats.some(({ first }) => first);
  const holding = harmingKept(view, indivisible ? [] : startsOf([own]), indivisible ? [] : kept);
  const roots = { ...own, objects: own.objects.filter((root) => !holding.has(root)) };
  const { flaw, ...staging } = reorders
    ? stagesFor(view, roots, threats, propagation)
    : { early: [], rest: roots, before: () => [], flaw: undefined };
  const harming = harmingKept(view, startsOf(staging.early), kept);
  const keeper = staging.early.flatMap(({ objects }) => objects).find((object) => harming.has(object));
  if (keeper)
    return `To delete ${view.label(keeper)} first would break ${KEEP}: keep. If that no longer holds, remove the annotation and run preflight again.`;
  if (flaw) return flaw;

  const stages = [...staging.early, staging.rest];
  const foreseen = reorders ? rehearse(view, stages) : threats;
  const found = foreseen.filter(isSure);
  const keyOf = ({ first, key }: Threat): string => `${first?.uid}|${key}`;
  const known = new Set(threats.map(keyOf));
  const more = found.filter((threat) => threat.first && !known.has(keyOf(threat)));
  if (more.length > 0) return orderWith(request, [...threats, ...more], propagation);
  const [left] = found;
  if (left)
    return `In any order, ${view.label(left.object)} would be left to hang. ${left.summary} Fix that first, and run preflight again.`;

  const cost = costOf(request, stages);
  const [disk] = own.propagation === 'orphan' ? cost.disks : [];
  if (disk)
    return `It would destroy the disk of ${view.label(disk.claim ?? disk.lostWith)}, which your delete with --cascade=orphan keeps. Switch its volume to reclaim policy Retain, and run preflight again.`;
  const leftOut = own.objects.filter((root) => holding.has(root));
  return cost.handsOff ?? { ...staging, leftOut, cost, doubts: foreseen.filter((threat) => !isSure(threat)) };
}

/** The threats to each stage, given what the stages before it have removed. */
function rehearse(view: View, stages: Stage[]): Threat[] {
  const gone = new Set<KubeObject>();
  return stages.flatMap(({ objects }, index) => {
    const starts = startsOf(stages.slice(0, index + 1));
    const { deletions } = cascadeOf(view, starts);
    const pruned = [...deletions.keys()]
      .flatMap((each) => prunedBy(view, each))
      .filter((each) => !deletions.has(each));
    const found = threatsOf(view, [...starts, ...deleting(pruned, 'background')]).filter(
      (threat) => !gone.has(threat.object),
    );
    // A wait covers what an object holds, but its dependents may outlast it.
    for (const each of reachable(objects, (object) => heldIn(view, object).map((link) => link.object)))
      gone.add(each);
    return found;
  });
}

export function costOf(request: Request, stages: Stage[]): Cost {
  const { view, premises, own } = request;
  const [asked, likely, possibly] = view.memoFor(costOf, request, () => [
    cascadeOf(view, startsOf([own])).deletions,
    ...[Tie.field, Tie.message].map((tie) => reachOf(view, effectsOfStages([own]), premises, tie).deletions),
  ]);
  const effects = effectsOfStages(stages);
  const print = footprint(view, effects, premises);
  const firm = reachOf(view, effects, premises, Tie.field).deletions;
  // What the user's delete only might let go is no excuse for an order that surely does.
  const isExtra = (object: KubeObject): boolean => !(firm.has(object) ? likely : possibly)?.has(object);
  const alsoDeleted = [...cascadeOf(view, startsOf(stages)).deletions].flatMap(([object, { direct }]) =>
    direct && !asked?.has(object) ? object : [],
  );
  const live = alsoDeleted.filter(({ deletionTimestamp }) => !deletionTimestamp);
  const beyond = {
    ...print,
    disks: print.disks.filter(({ lostWith }) => isExtra(lostWith)),
    collected: [...new Set([...print.collected.filter(isExtra), ...live])],
    harms: print.harms.filter(
      ({ object }) => isExtra(object) || (print.deletions.get(object)?.as === 'named' && !asked?.has(object)),
    ),
    outside: print.outside.filter(isExtra),
    unread: alsoDeleted.length > 0 ? print.unread : [],
  };
  const loses = describeLosses(view, beyond, false).join(' ') || undefined;
  return {
    risk: riskOf(view, beyond, false),
    loses,
    alsoDeleted,
    disks: beyond.disks,
    handsOff: print.handsOff,
  };
}

/** The part of an order that these objects need. */
export function stagesUpTo({ early, before }: Order, firsts: KubeObject[]): Stage[] {
  const all = reachable(firsts, before);
  const needed = (objects: KubeObject[] = []): KubeObject[] => objects.filter((each) => all.has(each));
  return early
    .map((stage) => ({ ...stage, objects: needed(stage.objects), started: needed(stage.started) }))
    .filter(({ objects, started }) => objects.length + started.length > 0);
}
