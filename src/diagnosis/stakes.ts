import type { Scene } from '../actions/change.ts';
import type { Cascade } from '../safety/cascade.ts';
import { doomedIn } from '../safety/cascade.ts';
import type { Disk } from '../safety/disks.ts';
import { claimOf, isRetained, isVolume } from '../safety/disks.ts';
import { reachOf } from '../safety/reach.ts';
import { isInScope } from '../safety/scope.ts';
import { Tie } from '../safety/ties.ts';
import { compareRefs } from '../snapshot/object-index.ts';
import { isReleased } from '../snapshot/reclaim.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { Bounds } from './bounds.ts';
import type { Graph } from './graph.ts';
import type { Scope } from './scope.ts';

/** Everything that the deletions in scope will eventually delete, whether or not they are stuck. */
export interface Stakes {
  disks: Disk[];
  deletions: Cascade['deletions'];
  /** Returns true if the user asked about the object, or can be assumed to expect its deletion. */
  covers(object: KubeObject): boolean;
  /** Returns why an at-risk PV must not be written to, if only a message links it to the scope. */
  whyHearsay(volume: KubeObject): string | undefined;
}

export function stakesOf(
  { view, premises }: Scene,
  scope: Scope,
  inScope: KubeObject[],
  graph: Graph,
  bounds: Bounds,
): Stakes {
  const going = [
    ...inScope.filter((object) => object.deletionTimestamp || doomedIn(view).has(object)),
    ...[...graph.waits.keys()].filter((object) => object.deletionTimestamp),
  ];
  const emptied = new Map(
    going.flatMap((object) => (object.type === Types.namespace ? [[object.name, object]] : [])),
  );
  // The PVC or VolumeSnapshot may already be deleted while its sidecar has not yet acted.
  const types = emptied.size > 0 ? [Types.volume, Types.volumeSnapshotContent] : [];
  const released = types
    .flatMap((type) => view.bodies(type).items)
    .flatMap((volume) => {
      const namespace =
        isReleased(volume) && !isRetained(volume) && emptied.get(claimOf(volume)?.namespace ?? '');
      return namespace ? { object: volume, hearsay: bounds.whyHearsay(namespace) } : [];
    });
  const starts = [
    ...[...new Set(going)].map((object) => ({ object, hearsay: bounds.whyHearsay(object) })),
    ...released,
  ];
  const reach = (some: typeof starts): Cascade =>
    reachOf(
      view,
      some.map(({ object }) => ({ deletes: object })),
      premises,
      Tie.field,
    );
  const { deletions, disks, leadingTo } = reach(starts);
  const sure = disks.length > 0 ? reach(starts.filter(({ hearsay }) => !hearsay)).deletions : deletions;
  const whyHearsay = (volume: KubeObject): string | undefined =>
    sure.has(volume) || isInScope(view, premises.covers, volume)
      ? undefined
      : ([...leadingTo([volume])].map((each) => bounds.whyHearsay(each)).find(Boolean) ??
        `Only a message links ${view.label(volume)} to the scope.`);
  const asked = new Set(inScope);
  const unnarrowed = scope.targets.length === 0 && !scope.selector;
  const homes = new Set(inScope.map(homeOf));
  const covers = (object: KubeObject): boolean => {
    if (premises.ordered) return premises.ordered.has(object);
    if (asked.has(object) || (unnarrowed && (!scope.namespace || homeOf(object) === scope.namespace)))
      return true;
    const named = isVolume(object) ? claimOf(object) : undefined;
    const claim = named && view.objects.get(named);
    if (claim && covers(claim)) return true;
    const deletion = deletions.get(object);
    if (deletion?.as === 'volume' && deletion.through) return covers(deletion.through);
    if (deletion?.as === 'instance' && deletion.through)
      return asked.has(deletion.through) || homes.has(homeOf(object));
    return (!!deletion?.direct || graph.waits.has(object)) && homes.has(homeOf(object));
  };
  return {
    disks: disks.toSorted((a, b) => compareRefs(a.lostWith, b.lostWith)),
    deletions,
    covers,
    whyHearsay,
  };
}

function homeOf({ type, namespace, name }: KubeObject): string | undefined {
  return type === Types.namespace ? name : namespace;
}
