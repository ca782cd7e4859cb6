import type { ObjectName } from '../../../model/report.ts';
import { claimOf } from '../../../safety/disks.ts';
import { idOf } from '../../../snapshot/object-index.ts';
import type { KubeObject } from '../../../snapshot/schema/object.ts';
import { Types } from '../../../snapshot/types.ts';
import type { View } from '../../../snapshot/view.ts';
import { label, listOf } from '../../../text/phrases.ts';
import { isCustom } from '../obstacles.ts';
import type { Advice } from '../task.ts';
import { type Item, onShelf, type Saved } from './inventory.ts';

export const MOST_NAMED = 10;

/** What the commands leave out, or bring back changed. */
export function caveats(
  view: View,
  { folder, items, container }: Saved,
  volumes: KubeObject[],
  restored: Item[],
): Advice[] {
  const ids = new Set(restored.map(idOf));
  const claims = volumes.flatMap((volume) => {
    const claim = volume.type === Types.volume && claimOf(volume);
    return claim && !ids.has(idOf(claim)) ? { ...claim, ...view.nameOf(claim) } : [];
  });
  const namesakes = view.objects.get(container)?.deletionTimestamp
    ? []
    : restored.filter((item) => {
        const found = holdsData(item) && view.objects.get(item);
        const isOwn = item.volume && view.fetch(item)?.body?.claim?.volume === item.volume;
        return found && found.uid !== item.uid && !isOwn;
      });
  const notes: [ObjectName[], (names: string) => string][] = [
    [
      onShelf(items, 'jobs'),
      (names) =>
        `Not restored, since they may run again, perhaps over the restored data: ${names}. To apply one yourself, see ${folder}/jobs`,
    ],
    [
      onShelf(items, 'owned').filter((item) => item.finalizers.length > 0 && isCustom(view, item)),
      (names) => `Left for their owners to create again, without their status: ${names}. See ${folder}/owned`,
    ],
    [
      onShelf(items, 'volumes').filter(({ type }) => type === Types.volumeSnapshot),
      (names) => `Not restored, since no snapshot was found to bind: ${names}.`,
    ],
    [
      onShelf(items, '').filter((item) => !ids.has(idOf(item))),
      (names) => `Not restored, since the volume has gone: ${names}.`,
    ],
    [
      claims,
      (names) =>
        `Not restored, being ephemeral or gone already: ${names}. The commands reserve each volume for the next PVC of that name, which a StatefulSet or a pod of the same name creates. Otherwise create a PVC with that name.`,
    ],
    [
      restored.filter(({ hadOwner, shelf }) => hadOwner && shelf !== ''),
      (names) =>
        `Restored without their owners, whose operators may have to be told to adopt them: ${names}.`,
    ],
    [
      restored.filter(({ atZero }) => atZero),
      (names) =>
        `Restored with 0 replicas, as saved: ${names}. If you stopped one for the rescue, scale it up last.`,
    ],
    [
      namesakes,
      (names) =>
        `These names are taken, and the restore does not overwrite them: ${names}. Unless the restore itself created them, first stop what created and uses them, and delete them. Deleting a PVC may destroy its new disk.`,
    ],
  ];
  return notes.flatMap(([objects, say]) =>
    objects.length > 0 ? { text: say(listOf([...new Set(objects.map(label))], MOST_NAMED)) } : [],
  );
}

const holdsData = ({ type }: Item): boolean =>
  [Types.claim, Types.secret, Types.volumeSnapshot].some((each) => each === type);
