import type { PlanContext } from '../actions/change.ts';
import type { Cascade } from '../safety/cascade.ts';
import { allDeletions } from '../safety/cascade.ts';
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
  whyMessageOnly(volume: KubeObject): string | undefined;
}

export function stakesOf(
  { view, premises }: PlanContext,
  scope: Scope,
  inScope: KubeObject[],
  graph: Graph,
  bounds: Bounds,
): Stakes {
  const deleting = [
    ...inScope.filter((object) => object.deletionTimestamp || allDeletions(view).has(object)),
    ...[...graph.waits.keys()].filter((object) => object.deletionTimestamp),
  ];
  const emptied = new Map(
    deleting.flatMap((object) => (object.type === Types.namespace ? [[object.name, object]] : [])),
  );
  // The PVC or VolumeSnapshot may already be deleted while its sidecar has not yet acted.
  const types = emptied.size > 0 ? [Types.volume, Types.volumeSnapshotContent] : [];
  const released = types
    .flatMap((type) => view.bodies(type).items)
    .flatMap((volume) => {
      const namespace =
        isReleased(volume) && !isRetained(volume) && emptied.get(claimOf(volume)?.namespace ?? '');
      return namespace ? { object: volume, messageOnlyReason: bounds.whyMessageOnly(namespace) } : [];
    });
  const starts = [
    ...[...new Set(deleting)].map((object) => ({ object, messageOnlyReason: bounds.whyMessageOnly(object) })),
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
  const sure =
    disks.length > 0
      ? reach(starts.filter(({ messageOnlyReason }) => !messageOnlyReason)).deletions
      : deletions;
  const whyMessageOnly = (volume: KubeObject): string | undefined =>
    sure.has(volume) || isInScope(view, premises.covers, volume)
      ? undefined
      : ([...leadingTo([volume])].map((each) => bounds.whyMessageOnly(each)).find(Boolean) ??
        `Only a message links ${view.label(volume)} to the scope.`);
  const asked = new Set(inScope);
  const unnarrowed = scope.targets.length === 0 && !scope.selector;
  const namespaces = new Set(inScope.map(namespaceOrSelf));
  const covers = (object: KubeObject): boolean => {
    if (premises.ordered) return premises.ordered.has(object);
    if (
      asked.has(object) ||
      (unnarrowed && (!scope.namespace || namespaceOrSelf(object) === scope.namespace))
    )
      return true;
    const named = isVolume(object) ? claimOf(object) : undefined;
    const claim = named && view.objects.get(named);
    if (claim && covers(claim)) return true;
    const deletion = deletions.get(object);
    if (deletion?.as === 'volume' && deletion.through) return covers(deletion.through);
    if (deletion?.as === 'instance' && deletion.through)
      return asked.has(deletion.through) || namespaces.has(namespaceOrSelf(object));
    return (!!deletion?.direct || graph.waits.has(object)) && namespaces.has(namespaceOrSelf(object));
  };
  return {
    disks: disks.toSorted((a, b) => compareRefs(a.lostWith, b.lostWith)),
    deletions,
    covers,
    whyMessageOnly,
  };
}

function namespaceOrSelf({ type, namespace, name }: KubeObject): string | undefined {
  return type === Types.namespace ? name : namespace;
}
