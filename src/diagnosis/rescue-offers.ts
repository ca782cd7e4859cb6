import { isDiskGone } from '../actions/disks.ts';
import {
  canRescue,
  isCustom,
  isSnapshot,
  rescueCommand,
  terminatingAncestorOf,
} from '../actions/rescuable.ts';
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
 * Offers `rescue` for deletions that destroy a disk or start a cleanup known to destroy data. Any operator's cleanup
 * might destroy data, so other deletions that wait for one are offered while recent enough to be a mistake.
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
    ...stakes.disks.flatMap((disk) => (isDiskGone(view, disk) ? [] : deletedFor(view, stakes, disk))),
    ...cleanups,
  ]);
  // rescue refuses a dependent of a terminating owner that it could rescue, so offer the owner.
  const roots = [...deleted].map((object) => {
    const root = terminatingAncestorOf(view, object);
    return root && canRescue(view, root) ? root : object;
  });
  return nonEmpty(
    [...new Set(roots)].map((root) => ({ object: view.nameOf(root), command: rescueCommand(root) })),
  );
}

/** Returns the object whose deletion leads to the loss of a disk. */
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
