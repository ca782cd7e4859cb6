import { cascadeOf, deleting } from '../../safety/cascade.ts';
import { awaitsReclaim, isRetained, isVolume, volumeOf } from '../../safety/disks.ts';
import { contentOf, instancesOf, isInEveryNamespace } from '../../snapshot/content.ts';
import { operatorFinalizersOf } from '../../snapshot/finalizers.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { count, listOf, qualifiedName } from '../../text/phrases.ts';
import type { Departed } from './departed.ts';

function diskOf({ type, name, body }: KubeObject): string {
  const { handle, driver } = body?.volume ?? body?.snapshotContent ?? {};
  return `${type === Types.volume ? 'disk' : 'snapshot'} ${handle ?? `of ${name}`}${driver ? ` (${driver})` : ''}`;
}

/** Describes what deleting a leftover would destroy or orphan. */
export function lossOf(
  view: View,
  departed: Departed,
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
  const stays = (each: KubeObject): boolean => !departed.takes(each) && !isInEveryNamespace(each);
  const held = (
    type === Types.namespace ? contentOf(view, object) : type === Types.crd ? instancesOf(view, object) : []
  ).filter(stays);
  const disks = cascadeOf(view, deleting([object], 'background')).disks.filter(({ lostWith }) =>
    stays(lostWith),
  );
  const names = disks.map((disk) =>
    disk.volume ? diskOf(disk.volume) : `disk of ${view.label(disk.lostWith)}`,
  );
  const losses = [
    type === Types.crd &&
      view.coverage(object.name) !== 'whole' &&
      "Deleting it destroys all the CRD's instances, which could not be listed.",
    held.length > 0 &&
      `Deleting it destroys its ${count(held.length, type === Types.crd ? 'instance' : 'object')}: ${listOf(held.map(qualifiedName))}.`,
    disks.length > 0 && `Deleting it destroys data: the ${listOf(names)}.`,
    cleansUp &&
      operatorFinalizersOf(object).length > 0 &&
      !isVolume(object) &&
      "Deleting it starts its operator's cleanup, which may destroy data.",
  ];
  return losses.filter(Boolean).join(' ') || undefined;
}
