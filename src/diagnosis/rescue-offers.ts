import { isGone } from '../actions/disks.ts';
import { canRescue, doomOf, isCustom, isSnapshot, rescueCommand } from '../actions/rescuable.ts';
import { nonEmpty } from '../model/json.ts';
import type { Report } from '../model/report.ts';
import { harmOf } from '../safety/cleanups.ts';
import type { Disk } from '../safety/disks.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Stakes } from './stakes.ts';

/**
 * The deletions that destroy a disk, or start a cleanup that is known to destroy data. Any other operator's cleanup may
 * too, so a deletion that waits for one is offered while it is young enough to be a slip.
 */
export function rescueOffers(
  view: View,
  stakes: Stakes,
  inScope: KubeObject[],
  stuckAfter: number,
): Report['rescues'] {
  if (view.snapshot.source.type === 'dump') return undefined;
  const cleanups = inScope.filter((object) => {
    if (!object.deletionTimestamp || !isCustom(view, object) || isSnapshot(object)) return false;
    const finalizers = operatorFinalizersOf(object);
    return (finalizers.length > 0 && view.waited(object) < stuckAfter) || !!harmOf(view, object, finalizers);
  });
  const deleted = new Set([
    ...stakes.disks.flatMap((disk) => (isGone(view, disk) ? [] : deletedFor(view, stakes, disk))),
    ...cleanups,
  ]);
  // rescue refuses what goes with a terminating owner, unless it cannot take that owner.
  const roots = [...deleted].map((object) => {
    const root = doomOf(view, object);
    return root && canRescue(view, root) ? root : object;
  });
  return nonEmpty(
    [...new Set(roots)].map((root) => ({ object: view.nameOf(root), command: rescueCommand(root) })),
  );
}

/** The object whose deletion leads to the loss of a disk. */
function deletedFor(view: View, { deletions }: Stakes, { lostWith, claim }: Disk): KubeObject {
  const namespace = view.objects.get({ type: Types.namespace, name: claim?.namespace ?? '' });
  const user = claim && view.objects.get(claim);
  const chain: KubeObject[] = [];
  for (let each: KubeObject | undefined = lostWith; each; each = deletions.get(each)?.through)
    chain.push(each);
  return (
    [namespace, user, ...chain].find((each) => each?.deletionTimestamp && canRescue(view, each)) ??
    (user && deletions.has(user) ? user : lostWith)
  );
}
