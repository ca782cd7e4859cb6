import type { ObjectName } from '../../../model/report.ts';
import { claimOf } from '../../../safety/disks.ts';
import { idOf } from '../../../snapshot/object-index.ts';
import type { KubeObject } from '../../../snapshot/schema/object.ts';
import { Types } from '../../../snapshot/types.ts';
import type { View } from '../../../snapshot/view.ts';
import { label, listOf } from '../../../text/phrases.ts';
import { isCustom } from '../obstacles.ts';
import type { Advice } from '../task.ts';
import { type InventoryItem, inSubfolder, type SavedManifests } from './inventory.ts';

export const MAX_RESTORE_NAMES = 10;

/** Returns notes on the objects that the restore commands leave out, or restore with changes. */
export function caveats(
  view: View,
  { folder, items, container }: SavedManifests,
  volumes: KubeObject[],
  restored: InventoryItem[],
): Advice[] {
  const ids = new Set(restored.map(idOf));
  const claims = volumes.flatMap((volume) => {
    const claim = volume.type === Types.volume && claimOf(volume);
    return claim && !ids.has(idOf(claim)) ? { ...claim, ...view.nameOf(claim) } : [];
  });
  const nameConflicts = view.objects.get(container)?.deletionTimestamp
    ? []
    : restored.filter((item) => {
        const found = hasUserData(item) && view.objects.get(item);
        const isOwn = item.volume && view.fetch(item)?.body?.claim?.volume === item.volume;
        return found && found.uid !== item.uid && !isOwn;
      });
  const notes: [ObjectName[], (names: string) => string][] = [
    [
      inSubfolder(items, 'jobs'),
      (names) =>
        `Not restored, because they may run again and could overwrite the restored data: ${names}. To apply one yourself, see ${folder}/jobs`,
    ],
    [
      inSubfolder(items, 'owned').filter((item) => item.finalizers.length > 0 && isCustom(view, item)),
      (names) => `Left for their owners to recreate, without their status: ${names}. See ${folder}/owned`,
    ],
    [
      inSubfolder(items, 'volumes').filter(({ type }) => type === Types.volumeSnapshot),
      (names) => `Not restored, because no snapshot was found to bind: ${names}.`,
    ],
    [
      inSubfolder(items, '').filter((item) => !ids.has(idOf(item))),
      (names) => `Not restored, because the PV no longer exists: ${names}.`,
    ],
    [
      claims,
      (names) =>
        `Not restored, because they are ephemeral or already deleted: ${names}. The commands reserve each PV for the next PVC with that name. If no StatefulSet or pod of the same name creates the PVC, create it yourself.`,
    ],
    [
      restored.filter(({ hadOwner, shelf }) => hadOwner && shelf !== ''),
      (names) =>
        `Restored without owner references: ${names}. You may have to tell their operators to adopt them.`,
    ],
    [
      restored.filter(({ atZero }) => atZero),
      (names) =>
        `Restored with 0 replicas, as saved: ${names}. If you stopped one for the rescue, scale it up last.`,
    ],
    [
      nameConflicts,
      (names) =>
        `These names are in use, and the restore does not overwrite them: ${names}. Unless the restore created these objects, first stop the workloads that create or use them, and delete the objects. Deleting a PVC may destroy its new disk.`,
    ],
  ];
  return notes.flatMap(([objects, describe]) =>
    objects.length > 0 ? { text: describe(listOf([...new Set(objects.map(label))], MAX_RESTORE_NAMES)) } : [],
  );
}

const hasUserData = ({ type }: InventoryItem): boolean =>
  [Types.claim, Types.secret, Types.volumeSnapshot].some((each) => each === type);
