import { describeDestruction, diskRecord } from '../actions/disks.ts';
import { coverageOf } from '../diagnosis/diagnose.ts';
import type { Command } from '../model/command.ts';
import type { DiskAtRisk, ObjectName, Report, Risk } from '../model/report.ts';
import { type Deletion, deleteStarts, type Propagation } from '../safety/cascade.ts';
import type { Disk } from '../safety/disks.ts';
import { reachOf } from '../safety/reach.ts';
import { Tie } from '../safety/ties.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { compareRefs, idOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { type Hazard, isSure, type NameWithId, nameWithId, type ObjectHazard } from './hazard.ts';
import { keptAmong } from './kept.ts';
import { mergeHazards, type Prevention } from './merge.ts';
import { objectHazardsOf } from './object-hazards.ts';
import { deleteCommands, effectsOfStages } from './order.ts';
import {
  costOf,
  type DeleteRequest,
  deleteRequestOf,
  type SafeOrder,
  safeOrder,
  stagesUpTo,
} from './safe-order.ts';
import { unforeseenCleanups, unforeseenHooks } from './unforeseen.ts';
import type { Uninstall } from './uninstall.ts';

/** The document of `preflight -o json`. Scripts depend on it: add fields, never rename or drop one. */
export interface Forecast {
  schemaVersion: 1;
  source: Report['source'];
  coverage: Report['coverage'];
  cascade: Propagation;
  /** The release that would be uninstalled. Only set with --release. */
  release?: Uninstall['release'];
  /** Every object that would be deleted. `through` is the id of the object that causes its deletion. */
  objects: (NameWithId & { as: Deletion['as']; through?: string })[];
  /** The objects that are in the manifests, but not in the cluster. */
  absent: ObjectName[];
  hazards: Hazard[];
  /** Hazards that are only possible, and things that could not be checked. These do not change the exit code. */
  doubts: Hazard[];
  /** The number of `objects` that have an operator's finalizer. */
  cleanups: number;
  /** Objects that have the release's annotations but may not be Helm's, and so are left out of this forecast. */
  uncertain: (NameWithId & { reason: string; disks: number })[];
  /** The `stuckctl delete` that would run the order. */
  deleteCommand?: Command;
  /** Objects in the manifests that are marked for Helm to keep, and so are left out of this forecast. */
  kept: NameWithId[];
  /** Objects that are marked for Helm to keep, but would be deleted anyway. */
  notKept: (NameWithId & { reason: string })[];
  /** The number of extra disks that `kubectl delete -f` would destroy, because it also deletes the `kept` objects. */
  keptDisks: number;
  destroyedVolumes: (DiskAtRisk & { text: string })[];
  /** The whole delete, reordered; with --release it ends in `helm uninstall`. Empty if no order is needed or safe. */
  safeOrder: Command[];
  /** Why no order is safe, and what to do about it. */
  noSafeOrder?: string;
  /** The risk of whatever the order does in addition to the delete itself. */
  orderRisk?: Risk;
  orderLoses?: string;
  orderDestroys: Forecast['destroyedVolumes'];
  /** Objects that the order deletes although the delete itself would not. */
  alsoDeleted: NameWithId[];
  /** Objects that the order leaves out, because Helm is told to keep them or something that they would delete. */
  leftOut: NameWithId[];
}

/** Predicts the result of a delete. Pure, like `diagnose`: requests for missing data are left in `view.wanted`. */
export function forecast(
  view: View,
  roots: KubeObject[],
  absent: ObjectName[],
  propagation: Propagation,
  marked?: KubeObject[],
  uninstall?: Uninstall,
): Forecast {
  const kept = marked ?? [];
  const request = deleteRequestOf(view, { objects: roots, propagation }, marked, uninstall?.roots);
  const deleted = [...request.asked.keys()].sort(compareRefs);
  const objectHazards = objectHazardsOf(view, deleteStarts(roots, propagation));
  const sure = objectHazards.filter(isSure);
  const { order, noSafeOrder, doubts = [] } = orderToPrint(request, sure);
  const notKept =
    uninstall?.notKept ??
    (order && !marked ? keptAmong(view, deleted) : []).map((object) => ({
      object,
      reason: `${view.label(object)} would be deleted, because only Helm obeys the annotation.`,
    }));
  const disksOf = (objects: KubeObject[]): Disk[] =>
    reachOf(view, effectsOfStages([{ objects, propagation }]), request.premises, Tie.field).disks;
  const disks = disksOf(roots);
  const withText = (disk: Disk): DiskAtRisk & { text: string } => ({
    ...diskRecord(view, disk),
    text: describeDestruction(view, disk),
  });
  return {
    schemaVersion: 1,
    source: view.snapshot.source,
    cascade: propagation,
    release: uninstall?.release,
    objects: deleted.map((object) => {
      const { as = 'named', through } = request.asked.get(object) ?? {};
      return { ...nameWithId(view, object), as, through: through && idOf(through) };
    }),
    absent,
    hazards: mergeHazards(request, sure, preventionBy(request, order)),
    doubts: [
      ...unforeseenCleanups(view, request.own, sure),
      ...(uninstall ? [unforeseenHooks(uninstall.release)] : []),
      ...mergeHazards(request, [...objectHazards.filter((hazard) => !isSure(hazard)), ...doubts]),
    ],
    cleanups: deleted.filter((object) => operatorFinalizersOf(object).length > 0).length,
    uncertain:
      uninstall?.uncertain.map(({ object, reason }) => ({
        ...nameWithId(view, object),
        reason,
        disks: disksOf([object]).length,
      })) ?? [],
    kept: kept.map((object) => nameWithId(view, object)),
    notKept: notKept.map(({ object, reason }) => ({ ...nameWithId(view, object), reason })),
    keptDisks: kept.length > 0 ? disksOf([...roots, ...kept]).length - disks.length : 0,
    destroyedVolumes: disks.map(withText),
    safeOrder: order
      ? [
          ...order.early.flatMap((stage) => deleteCommands(stage)),
          ...(uninstall ? [uninstall.command] : deleteCommands(order.rest)),
        ]
      : [],
    noSafeOrder,
    orderRisk: order?.cost.risk,
    orderLoses: order?.cost.loses,
    orderDestroys: order?.cost.disks.map(withText) ?? [],
    leftOut: order?.leftOut.map((root) => nameWithId(view, root)) ?? [],
    alsoDeleted:
      order?.cost.alsoDeleted.toSorted(compareRefs).map((object) => nameWithId(view, object)) ?? [],
    coverage: coverageOf(view),
  };
}

/** Returns no order if the delete needs no reordering, or if no order affects its hazards. */
function orderToPrint(
  request: DeleteRequest,
  sure: ObjectHazard[],
): { order?: SafeOrder; noSafeOrder?: string; doubts?: ObjectHazard[] } {
  const needsOrder = !!request.helmTypes || sure.some(({ first }) => first);
  if (!needsOrder && sure.length > 0) return {};
  const order = safeOrder(request, sure);
  if (!needsOrder && order.early.length === 0) return {};
  const noSafeOrder = order.refusal ?? order.obstacle;
  if (!noSafeOrder) return { order, doubts: order.doubts };
  // These hazards only follow from what a cleanup may prune, so report them as possible.
  const doubts = (sure.length > 0 ? [] : order.unaverted).map(
    (each): ObjectHazard => ({ ...each, confidence: 'possible', advice: undefined }),
  );
  return { noSafeOrder, doubts };
}

function preventionBy(request: DeleteRequest, order: SafeOrder | undefined): Prevention {
  return (alike) => {
    const advice = alike[0]?.advice;
    const stages = order
      ? stagesUpTo(
          order,
          alike.flatMap(({ first }) => first ?? []),
        )
      : [];
    const deleteFirst = stages.flatMap((stage) => deleteCommands(stage));
    if (!advice) return { deleteFirst, remedies: [] };
    const { risk, loses } = costOf(request, stages);
    const summary = order
      ? advice
      : 'No order is safe yet. Exclude whatever the affected objects need from the delete.';
    return { deleteFirst, remedies: [{ summary, risk, loses }] };
  };
}
