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

/** What a delete of the leftover would destroy, or would still leave. */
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
    return `Deleting it leaves the ${diskOf(volume)}, with its data, for you to delete.`;
  if (awaitsReclaim(object))
    return `Repair its provisioner instead: deleting it by hand may leave the ${diskOf(object)} for you to delete.`;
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
      'Its instances could not be listed, and deleting it destroys them all.',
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
