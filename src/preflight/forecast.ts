import { describeDestruction, diskRecord } from '../actions/disks.ts';
import { coverageOf } from '../diagnosis/diagnose.ts';
import type { Command } from '../model/command.ts';
import type { DiskAtRisk, ObjectName, Report, Risk } from '../model/report.ts';
import { type Deletion, deleting, type Propagation } from '../safety/cascade.ts';
import type { Disk } from '../safety/disks.ts';
import { reachOf } from '../safety/reach.ts';
import { Tie } from '../safety/ties.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { compareRefs, idOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { type Averting, hazardsOf } from './folding.ts';
import { type Hazard, isSure, type Named, named, type Threat } from './hazard.ts';
import { keptAmong } from './kept.ts';
import { deleteCommands, effectsOfStages } from './order.ts';
import { costOf, type Order, type Request, requestOf, safeOrder, stagesUpTo } from './safe-order.ts';
import { threatsOf } from './threats.ts';
import { unforeseenCleanups, unforeseenHooks } from './unforeseen.ts';
import type { Uninstall } from './uninstall.ts';

/** The document of `preflight -o json`. Scripts depend on it: add fields, never rename or drop one. */
export interface Forecast {
  schemaVersion: 1;
  source: Report['source'];
  coverage: Report['coverage'];
  cascade: Propagation;
  /** With --release: the release whose `helm uninstall` this is. */
  release?: Uninstall['release'];
  /** All that would go. `through` is the id of the object that takes it along. */
  objects: (Named & { as: Deletion['as']; through?: string })[];
  /** In the manifests, but not in the cluster. */
  absent: ObjectName[];
  hazards: Hazard[];
  /** Hazards that are only possible, and what could not be foreseen. They do not change the exit code. */
  doubts: Hazard[];
  /** How many of the objects carry an operator's finalizer. */
  cleanups: number;
  /** With --release: they bear its annotations, but may not be Helm's, and so are left out of this forecast. */
  uncertain: (Named & { reason: string; disks: number })[];
  /** The `stuckctl delete` that would run the order. */
  deleteCommand?: Command;
  /** In the manifests, but marked for Helm to keep, and so left out of this forecast. */
  kept: Named[];
  /** Marked for Helm to keep, and deleted all the same. */
  notKept: (Named & { reason: string })[];
  /** How many more disks `kubectl delete -f` would destroy, since it deletes those too. */
  keptDisks: number;
  destroyedVolumes: (DiskAtRisk & { text: string })[];
  /** The whole delete, reordered. With --release it ends in `helm uninstall`. Empty if none is called for, or none is safe. */
  safeOrder: Command[];
  /** Why none is safe, and the way forward. */
  noSafeOrder?: string;
  /** Of what that order does beyond the delete itself. */
  orderRisk?: Risk;
  orderLoses?: string;
  orderDestroys: Forecast['destroyedVolumes'];
  /** What that order deletes although the delete itself would not. */
  alsoDeleted: Named[];
  /** What that order leaves out of the delete, because it is marked for Helm to keep, or holds what is. */
  leftOut: Named[];
}

/** Pure, like `diagnose`: what it needs and lacks is left in `view.wanted`. */
export function forecast(
  view: View,
  roots: KubeObject[],
  absent: ObjectName[],
  propagation: Propagation,
  marked?: KubeObject[],
  uninstall?: Uninstall,
): Forecast {
  const kept = marked ?? [];
  const request = requestOf(view, { objects: roots, propagation }, marked, uninstall?.roots);
  const going = [...request.asked.keys()].sort(compareRefs);
  const threats = threatsOf(view, deleting(roots, propagation));
  const sure = threats.filter(isSure);
  const { order, noSafeOrder, doubts = [] } = orderToPrint(request, sure);
  const notKept =
    uninstall?.notKept ??
    (order && !marked ? keptAmong(view, going) : []).map((object) => ({
      object,
      reason: `Only Helm obeys the annotation of ${view.label(object)}, and this delete takes it.`,
    }));
  const disksOf = (objects: KubeObject[]): Disk[] =>
    reachOf(view, effectsOfStages([{ objects, propagation }]), request.premises, Tie.field).disks;
  const disks = disksOf(roots);
  const told = (disk: Disk): DiskAtRisk & { text: string } => ({
    ...diskRecord(view, disk),
    text: describeDestruction(view, disk),
  });
  return {
    schemaVersion: 1,
    source: view.snapshot.source,
    cascade: propagation,
    release: uninstall?.release,
    objects: going.map((object) => {
      const { as = 'named', through } = request.asked.get(object) ?? {};
      return { ...named(view, object), as, through: through && idOf(through) };
    }),
    absent,
    hazards: hazardsOf(request, sure, avertingBy(request, order)),
    doubts: [
      ...unforeseenCleanups(view, request.own, sure),
      ...(uninstall ? [unforeseenHooks(uninstall.release)] : []),
      ...hazardsOf(request, [...threats.filter((threat) => !isSure(threat)), ...doubts]),
    ],
    cleanups: going.filter((object) => operatorFinalizersOf(object).length > 0).length,
    uncertain:
      uninstall?.uncertain.map(({ object, reason }) => ({
        ...named(view, object),
        reason,
        disks: disksOf([object]).length,
      })) ?? [],
    kept: kept.map((object) => named(view, object)),
    notKept: notKept.map(({ object, reason }) => ({ ...named(view, object), reason })),
    keptDisks: kept.length > 0 ? disksOf([...roots, ...kept]).length - disks.length : 0,
    destroyedVolumes: disks.map(told),
    safeOrder: order
      ? [
          ...order.early.flatMap((stage) => deleteCommands(stage)),
          ...(uninstall ? [uninstall.command] : deleteCommands(order.rest)),
        ]
      : [],
    noSafeOrder,
    orderRisk: order?.cost.risk,
    orderLoses: order?.cost.loses,
    orderDestroys: order?.cost.disks.map(told) ?? [],
    leftOut: order?.leftOut.map((root) => named(view, root)) ?? [],
    alsoDeleted: order?.cost.alsoDeleted.toSorted(compareRefs).map((object) => named(view, object)) ?? [],
    coverage: coverageOf(view),
  };
}

/** None where the delete itself is the whole order, or where no order bears on its hazards. */
function orderToPrint(
  request: Request,
  sure: Threat[],
): { order?: Order; noSafeOrder?: string; doubts?: Threat[] } {
  const isCalledFor = !!request.helmTypes || sure.some(({ first }) => first);
  if (!isCalledFor && sure.length > 0) return {};
  const order = safeOrder(request, sure);
  if (!isCalledFor && order.early.length === 0) return {};
  const noSafeOrder = order.refusal ?? order.obstacle;
  if (!noSafeOrder) return { order, doubts: order.doubts };
  // These follow only from what a cleanup may prune.
  const doubts = (sure.length > 0 ? [] : order.unaverted).map(
    (each): Threat => ({ ...each, confidence: 'possible', advice: undefined }),
  );
  return { noSafeOrder, doubts };
}

function avertingBy(request: Request, order: Order | undefined): Averting {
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
    const summary = order ? advice : 'Leave what they need out of the delete, since no order is safe yet.';
    return { deleteFirst, remedies: [{ summary, risk, loses }] };
  };
}
