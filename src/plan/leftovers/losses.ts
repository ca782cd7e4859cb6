import { cascadeOf, deleteStarts } from '../../safety/cascade.ts';
import { awaitsReclaim, isRetained, isVolume, volumeOf } from '../../safety/disks.ts';
import { contentOf, instancesOf, isInEveryNamespace } from '../../snapshot/content.ts';
import { operatorFinalizersOf } from '../../snapshot/finalizers.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { count, listOf, qualifiedName } from '../../text/phrases.ts';
import type { DeletedSet } from './deleted-set.ts';

function diskOf({ type, name, body }: KubeObject): string {
  const { handle, driver } = body?.volume ?? body?.snapshotContent ?? {};
  return `${type === Types.volume ? 'disk' : 'snapshot'} ${handle ?? `of ${name}`}${driver ? ` (${driver})` : ''}`;
}

/** Describes what deleting a leftover would destroy or orphan. */
export function describeLeftoverLoss(
  view: View,
  deleted: DeletedSet,
  object: KubeObject,
  cleansUp: boolean,
): string | undefined {
  const { type } = object;
  if (type === Types.secret) return 'Deleting it destroys its data.';
  const volume = isVolume(object)
    ? object
    : type === Types.claim && volumeOf(view, view.fetch(object) ?? object);
  if (volume && isRetained(volume))
    return `Deleting it keeps the ${diskOf(volume)} and its data, which you must delete separately.`;
  if (awaitsReclaim(object))
    return `Repair the provisioner instead: deleting the PV by hand may orphan the ${diskOf(object)}.`;
  const stays = (each: KubeObject): boolean => !deleted.has(each) && !isInEveryNamespace(each);
  const content = (
    type === Types.namespace ? contentOf(view, object) : type === Types.crd ? instancesOf(view, object) : []
  ).filter(stays);
  const disks = cascadeOf(view, deleteStarts([object], 'background')).disks.filter(({ lostWith }) =>
    stays(lostWith),
  );
  const names = disks.map((disk) =>
    disk.volume ? diskOf(disk.volume) : `disk of ${view.label(disk.lostWith)}`,
  );
  const losses = [
    type === Types.crd &&
      view.coverage(object.name) !== 'whole' &&
      "Deleting it destroys all the CRD's instances, which could not be listed.",
    content.length > 0 &&
      `Deleting it destroys its ${count(content.length, type === Types.crd ? 'instance' : 'object')}: ${listOf(content.map(qualifiedName))}.`,
    disks.length > 0 && `Deleting it destroys data: the ${listOf(names)}.`,
    cleansUp &&
      operatorFinalizersOf(object).length > 0 &&
      !isVolume(object) &&
      "Deleting it starts its operator's cleanup, which may destroy data.",
  ];
  return losses.filter(Boolean).join(' ') || undefined;
}
