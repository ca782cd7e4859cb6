import { describeDestruction, diskRecord } from '../actions/disks.ts';
import { coverageOf } from '../diagnosis/diagnose.ts';
import type { Command } from '../model/command.ts';
import type { DiskAtRisk, ObjectName, Report } from '../model/report.ts';
import type { Deletion, Propagation } from '../safety/cascade.ts';
import { cascadeOf, deleting } from '../safety/cascade.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { compareRefs, idOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { backendThreats } from './backends.ts';
import { controllerThreats } from './controllers.ts';
import { hazardsOf } from './folding.ts';
import { type Hazard, type Named, named, type Threat } from './hazard.ts';
import { harmingKept, sparing } from './kept.ts';
import { causesInWait } from './lying-in-wait.ts';
import { firstsOf, safeOrder } from './order.ts';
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
  /** Hazards that are only possible. They do not change the exit code. */
  doubts: Hazard[];
  /** In the manifests, but marked for Helm to keep, and so left out of this forecast. */
  kept: Named[];
  /** With --release: marked for Helm to keep, and deleted all the same. */
  notKept: (Named & { reason: string })[];
  /** How many more disks `kubectl delete -f` would destroy, since it deletes those too. */
  keptDisks: number;
  destroyedVolumes: (DiskAtRisk & { text: string })[];
  /** The whole delete, reordered. Empty if no hazard calls for that, but with --release it ends in `helm uninstall`. */
  safeOrder: Command[];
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
  kept: KubeObject[] = [],
  uninstall?: Uninstall,
): Forecast {
  const all = cascadeOf(view, deleting(roots, propagation));
  // No order of deletes reaches a volume or a deletion that was only waiting, so those are no hazards.
  const cascade = { ...all, deletions: new Map([...all.deletions].filter(([, { direct }]) => direct)) };
  const going = [...all.deletions.keys()].sort(compareRefs);
  const telling: string[] = [Types.pod, Types.claim, Types.volume, Types.namespace];
  readBodies(
    view,
    going.filter((object) => telling.includes(object.type) || operatorFinalizersOf(object).length > 0),
  );

  const found = [
    ...controllerThreats(view, cascade),
    ...backendThreats(view, cascade),
    ...causesInWait(view, cascade),
  ];
  const isSure = ({ confidence }: Threat): boolean => confidence !== 'possible';
  const firsts = deleting(firstsOf(found), 'background');
  const harming = harmingKept(
    view,
    firsts.length > 0 ? [...firsts, ...deleting(roots, propagation)] : [],
    kept,
  );
  const threats = sparing(found, harming);
  const sure = threats.filter(isSure);
  // Helm deletes all of a release or nothing, so no root can be left out of its command.
  const spared = new Set(uninstall ? [] : roots.filter((root) => harming.has(root)));
  const order = uninstall
    ? [...safeOrder(view, [], sure, propagation), uninstall.command]
    : safeOrder(
        view,
        roots.filter((root) => !spared.has(root)),
        sure,
        propagation,
      );
  const withKept = kept.length > 0 ? cascadeOf(view, deleting([...roots, ...kept], propagation)) : all;
  return {
    schemaVersion: 1,
    source: view.snapshot.source,
    cascade: propagation,
    release: uninstall?.release,
    objects: going.map((object) => {
      const { as = 'named', through } = all.deletions.get(object) ?? {};
      return { ...named(view, object), as, through: through && idOf(through) };
    }),
    absent,
    hazards: hazardsOf(view, sure),
    doubts: hazardsOf(
      view,
      threats.filter((threat) => !isSure(threat)),
    ),
    kept: kept.map((object) => named(view, object)),
    notKept: uninstall?.notKept.map(({ object, reason }) => ({ ...named(view, object), reason })) ?? [],
    keptDisks: withKept.disks.length - all.disks.length,
    destroyedVolumes: all.disks.map((disk) => ({
      ...diskRecord(disk),
      text: describeDestruction(view, disk),
    })),
    safeOrder: order,
    leftOut: (order.length > 0 ? [...spared] : []).map((root) => named(view, root)),
    alsoDeleted: firstsOf(sure)
      .filter((object) => !cascade.deletions.has(object))
      .map((object) => named(view, object)),
    coverage: coverageOf(view),
  };
}
