// An order is a series of deletes, so each of its stages is forecast like any other delete.
import type { PlanContext } from '../actions/change.ts';
import { describeLosses } from '../actions/losses.ts';
import type { Risk } from '../model/report.ts';
import { reachable } from '../model/traversal.ts';
import {
  allDeletions,
  type Cascade,
  cascadeOf,
  deleteStarts,
  type Propagation,
  type Start,
} from '../safety/cascade.ts';
import { awaitsReclaim } from '../safety/disks.ts';
import { type Footprint, footprint, riskOf } from '../safety/footprint.ts';
import { contentLinks } from '../safety/links.ts';
import { reachOf } from '../safety/reach.ts';
import { Tie } from '../safety/ties.ts';
import { idOf } from '../snapshot/object-index.ts';
import { objectsWithDeletedOwners } from '../snapshot/ownership.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { prunedBy, whySelfPruning } from './cleanup.ts';
import { isSure, type ObjectHazard } from './hazard.ts';
import { deletingKept, KEEP } from './kept.ts';
import { objectHazardsOf } from './object-hazards.ts';
import { effectsOfStages, type Stage } from './order.ts';
import { type Staging, stagesFor } from './staging.ts';

/** The cost of some stages, in addition to the user's own delete. */
export interface OrderCost extends Pick<Footprint, 'disks' | 'handsOff'> {
  risk: Risk;
  loses?: string;
  alsoDeleted: KubeObject[];
}

export interface SafeOrder extends Omit<Staging, 'flaws'> {
  /** The roots that the order does not delete, to protect objects that Helm keeps. */
  leftOut: KubeObject[];
  cost: OrderCost;
  /** The hazards that the order prevents. */
  hazards: ObjectHazard[];
  /** The hazards of the order that are only possible. */
  doubts: ObjectHazard[];
  /** The hazards that the order does not prevent. */
  unaverted: ObjectHazard[];
  /** Why the order would do harm, and what to do about it. If set, `delete` does not start. */
  refusal?: string;
  /** Why the order may still hang. If set, `preflight` prints no order, and `delete` fixes what it can as it runs. */
  obstacle?: string;
}

/** The user's own delete. */
export interface DeleteRequest extends PlanContext {
  own: Stage;
  /** Every object that the delete removes. */
  asked: Cascade['deletions'];
  /** The objects that the manifests tell Helm to keep. Undefined for named targets, which are deleted regardless. */
  kept: KubeObject[] | undefined;
  /** The types in a release's manifest. Helm deletes the whole release or nothing, so no root can be left out. */
  helmTypes?: ReadonlySet<string>;
}

type HazardFilter = (hazard: ObjectHazard) => boolean;

const startsOf = (stages: Stage[]): Start[] =>
  stages.flatMap(({ objects, started = [], propagation }) =>
    deleteStarts([...objects, ...started], propagation),
  );

export function deleteRequestOf(
  view: View,
  own: Stage,
  kept: DeleteRequest['kept'],
  release?: readonly ObjectRef[],
): DeleteRequest {
  const asked = cascadeOf(view, startsOf([own])).deletions;
  const helmTypes = release && new Set(release.map(({ type }) => type));
  const ids = new Set([...asked.keys()].map(idOf));
  return { view, premises: { covers: (ref) => ids.has(idOf(ref)) }, own, asked, kept, helmTypes };
}

/** Returns the order that `preflight` prints and `delete` runs. It prevents the hazards that match `shouldPrevent`. */
export function safeOrder(
  request: DeleteRequest,
  hazards: ObjectHazard[],
  shouldPrevent: HazardFilter = () => true,
): SafeOrder {
  const { view, asked } = request;
  // Deleting an object outside the delete first does not help if its controller is already being deleted.
  const isAverted: HazardFilter = (hazard) =>
    !!hazard.first &&
    shouldPrevent(hazard) &&
    (asked.has(hazard.first) || !hazard.needs?.some((part) => isBeingDeleted(view, part)));
  const order = orderWith(request, hazards, request.own.propagation, isAverted);
  if (!(order.refusal ?? order.obstacle) || request.own.propagation !== 'foreground') return order;
  // Background deletion removes the same objects, but keeps a controller running until its owner is deleted.
  return orderWith(request, hazards, 'background', isAverted);
}

function orderWith(
  request: DeleteRequest,
  all: ObjectHazard[],
  propagation: Propagation,
  isAverted: HazardFilter,
): SafeOrder {
  const hazards = all.filter(isAverted);
  const { view, own, asked, kept, helmTypes } = request;
  const protectedRoots = kept && !helmTypes ? deletingKept(view, startsOf([own]), kept) : new Set();
  const roots = { ...own, objects: own.objects.filter((root) => !protectedRoots.has(root)) };
  const { flaws, ...staging } = stagesFor(
    view,
    roots,
    hazards,
    propagation,
    crdsAndApiServicesOf(view, helmTypes),
  );
  const stages = [...staging.early, staging.rest];
  const foreseen = staging.early.length > 0 ? stageHazards(view, stages) : all;
  const found = foreseen.filter(isSure);
  const keyOf = ({ first, key }: ObjectHazard): string => `${first?.uid}|${key}`;
  const known = new Set(hazards.map(keyOf));
  const more = found.filter((hazard) => isAverted(hazard) && !known.has(keyOf(hazard)));
  if (more.length > 0) return orderWith(request, [...all, ...more], propagation, isAverted);

  const live = staging.early.flatMap(({ objects }) => objects).filter((each) => !each.deletionTimestamp);
  const guarded = kept ? live : live.filter((object) => !asked.has(object));
  const harming = deletingKept(view, deleteStarts(guarded, propagation), kept ?? []);
  const violatesKeep = guarded.find((object) => harming.has(object));
  // Harm from the user's own delete is the user's choice, so only refuse harm that the order adds.
  const harm = flaws.find(
    ({ object, harms }) => harms && !asked.has(object) && !isBeingDeleted(view, object),
  );
  const cost = costOf(request, stages);
  const [disk] = own.propagation === 'orphan' ? cost.disks : [];
  const [left] = found;
  return {
    ...staging,
    leftOut: own.objects.filter((root) => protectedRoots.has(root)),
    cost,
    hazards,
    unaverted: found,
    doubts: foreseen.filter((hazard) => !isSure(hazard)),
    refusal:
      (violatesKeep &&
        `Deleting ${view.label(violatesKeep)} first would violate ${KEEP}: keep. If the annotation is no longer needed, remove it.`) ??
      harm?.text ??
      found.map((hazard) => whySelfPruning(view, hazard)).find(Boolean) ??
      (disk &&
        `The order would destroy the disk of ${view.label(disk.claim ?? disk.lostWith)}, which your delete with --cascade=orphan keeps. Set the PV's reclaim policy to Retain first.`) ??
      cost.handsOff,
    obstacle:
      (hazards.length > 0 ? flaws[0]?.text : undefined) ??
      (left &&
        `${view.label(left.object)} would get stuck in any order. ${left.summary} Fix that first, then rerun preflight.`),
  };
}

/** Returns the CRDs and APIServices of these types. Helm can never uninstall a manifest whose kind is not served. */
function crdsAndApiServicesOf(view: View, types: Iterable<string> = []): KubeObject[] {
  return [...types].flatMap((name) => {
    const { version, group } = view.type(name) ?? {};
    const apiService = { type: Types.apiService, name: `${version}.${group}` };
    return view.objects.get({ type: Types.crd, name }) ?? view.objects.get(apiService) ?? [];
  });
}

/** Returns true if the object is being deleted, or Kubernetes is about to delete it. */
export function isBeingDeleted(view: View, object: KubeObject): boolean {
  const collected = view.memoFor(isBeingDeleted, undefined, () => {
    const starts = deleteStarts(objectsWithDeletedOwners(view), 'background');
    return cascadeOf(view, starts).deletions;
  });
  return (
    !!object.deletionTimestamp ||
    allDeletions(view).has(object) ||
    collected.has(object) ||
    awaitsReclaim(object)
  );
}

/** Returns the hazards of each stage, given the objects that the earlier stages have removed. */
function stageHazards(view: View, stages: Stage[]): ObjectHazard[] {
  const gone = new Set<KubeObject>();
  return stages.flatMap(({ objects }, index) => {
    const starts = startsOf(stages.slice(0, index + 1));
    const { deletions } = cascadeOf(view, starts);
    const pruned = [...deletions.keys()]
      .flatMap((each) => prunedBy(view, each))
      .filter((each) => !deletions.has(each));
    const found = objectHazardsOf(view, [...starts, ...deleteStarts(pruned, 'background')]).filter(
      (hazard) => !gone.has(hazard.object),
    );
    // Waiting for an object also waits for its content, but its dependents may outlast it.
    for (const each of reachable(objects, (object) => contentLinks(view, object).map((link) => link.object)))
      gone.add(each);
    return found;
  });
}

export function costOf(request: DeleteRequest, stages: Stage[]): OrderCost {
  const { view, premises, own, asked } = request;
  const [likely, possibly] = view.memoFor(costOf, request, () =>
    [Tie.field, Tie.message].map((tie) => reachOf(view, effectsOfStages([own]), premises, tie).deletions),
  );
  const effects = effectsOfStages(stages);
  const print = footprint(view, effects, premises);
  const firm = reachOf(view, effects, premises, Tie.field).deletions;
  // An object that the order certainly deletes is an extra cost if the user's delete only might delete it.
  const isExtra = (object: KubeObject): boolean => !(firm.has(object) ? likely : possibly)?.has(object);
  const alsoDeleted = [...cascadeOf(view, startsOf(stages)).deletions].flatMap(([object, { direct }]) =>
    direct && !asked.has(object) ? object : [],
  );
  const live = alsoDeleted.filter(({ deletionTimestamp }) => !deletionTimestamp);
  const extra = {
    ...print,
    disks: print.disks.filter(({ lostWith }) => isExtra(lostWith)),
    collected: [...new Set([...print.collected.filter(isExtra), ...live])],
    harms: print.harms.filter(
      ({ object }) => isExtra(object) || (print.deletions.get(object)?.as === 'named' && !asked.has(object)),
    ),
    outside: print.outside.filter(isExtra),
    unread: alsoDeleted.length > 0 ? print.unread : [],
  };
  const loses = describeLosses(view, extra, false).join(' ') || undefined;
  return {
    risk: riskOf(view, extra, false),
    loses,
    alsoDeleted,
    disks: extra.disks,
    handsOff: print.handsOff,
  };
}

/** Returns the part of an order that these objects need. */
export function stagesUpTo({ early, before }: SafeOrder, firsts: KubeObject[]): Stage[] {
  const all = reachable(firsts, before);
  const needed = (objects: KubeObject[] = []): KubeObject[] => objects.filter((each) => all.has(each));
  return early
    .map((stage) => ({ ...stage, objects: needed(stage.objects), started: needed(stage.started) }))
    .filter(({ objects, started }) => objects.length + started.length > 0);
}
