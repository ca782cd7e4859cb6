// A Namespace or CRD cannot be kept. Its disks can, with its Secrets and the manifests of what it still holds.
// The verdict rests on what the last reading shows of each of those, and not on the steps that were taken.
import { volumesOf } from '../../../actions/disks.ts';
import { retainCommand } from '../../../actions/kinds/retain.ts';
import { keyOf } from '../../../model/command.ts';
import { cascadeOf, deleting } from '../../../safety/cascade.ts';
import { awaitsReclaim, isRetained, volumeOf } from '../../../safety/disks.ts';
import { heldIn } from '../../../safety/links.ts';
import { whyHandsOff } from '../../../snapshot/hands-off.ts';
import { compareRefs } from '../../../snapshot/object-index.ts';
import { ownersOf } from '../../../snapshot/ownership.ts';
import type { ObjectRef } from '../../../snapshot/question.ts';
import { isReleased, wasRetainedLate } from '../../../snapshot/reclaim.ts';
import type { KubeObject } from '../../../snapshot/schema/object.ts';
import { Types } from '../../../snapshot/types.ts';
import type { View } from '../../../snapshot/view.ts';
import { count } from '../../../text/phrases.ts';
import {
  dataDoubts,
  dependentsByName,
  rebinding,
  retainable,
  retentionTask,
  VOLUMES_UNREAD,
  volumesIn,
} from '../disks.ts';
import { withWork } from '../footprint.ts';
import { rescueCommand } from '../obstacles.ts';
import { withoutPatient } from '../replacement.ts';
import { type Advice, type RescuePlan, type Result, refusal, type Situation } from '../task.ts';
import { operatorsOf } from './operators.ts';
import { copiesAdvice, restoreAdvice } from './restore.ts';
import { cameTooLate, lossesOf, notCopied, remarksOn, unsavedOf } from './shortfalls.ts';
import { savingTasks } from './tasks.ts';

/** The volumes that the deletion reaches, and why one of them is not kept. */
function storageOf(
  view: View,
  ref: ObjectRef,
  found: KubeObject | undefined,
): { volumes: KubeObject[]; unkept: Advice[] } {
  const successor = found?.deletionTimestamp ? undefined : found;
  const going = (ref.type === Types.crd ? dependentsByName(view, ref) : []).filter(
    (each) => each.deletionTimestamp && ownersOf(view, each).length === 0,
  );
  const cascade = cascadeOf(view, deleting(found && !successor ? [found, ...going] : going));
  // GitOps makes a namespace anew at once, while the disks of the old one may still wait for their provisioner.
  const own = (ref.type === Types.namespace ? volumesIn(view, ref.name) : []).filter(
    (volume) =>
      !successor ||
      ((awaitsReclaim(volume) || (wasRetainedLate(volume) && volume.body?.volume?.phase === 'Released')) &&
        view.since(volume.createdAt) > view.since(successor.createdAt)),
  );
  const released = [...cascade.deletions.keys()].flatMap(
    (each) => (each.type === Types.claim && volumeOf(view, each)) || [],
  );
  const volumes = [...new Set([...own, ...released, ...volumesOf(cascade.disks)])].sort(compareRefs);
  const isUnread = cascade.disks.some(({ volume }) => !volume) || view.coverage(Types.volume) === 'none';
  const handsOff = volumes.flatMap((volume) => {
    const text = !isRetained(volume) && whyHandsOff(view, volume);
    return text ? { text, commands: [retainCommand(volume)] } : [];
  });
  return {
    volumes,
    unkept: [...dataDoubts(view, volumes), ...handsOff, ...(isUnread ? [VOLUMES_UNREAD] : [])],
  };
}

export function salvagePlan(situation: Situation, ref: ObjectRef): RescuePlan {
  const { view } = situation;
  const found = view.objects.get(ref);
  const inventory = situation.inventory?.(ref) ?? {};
  const { captured, saved } = inventory;
  const container = found?.deletionTimestamp ? found : undefined;
  const { volumes, unkept } = storageOf(view, ref, found);
  const retention = retentionTask(view, retainable(view, volumes), [ref]);
  if (!container && !captured) {
    // GitOps may have created it again, without the volumes that the rescue kept.
    const waiting = (saved?.items ?? [])
      .flatMap((item) => (item.type === Types.volume && view.fetch(item)) || [])
      .filter(isReleased);
    if (saved && (!found || waiting.length > 0)) {
      // Nothing shows that those manifests are of the deletion that the user has in mind.
      const text = `${found ? 'It has been created again' : 'It has gone'}. A rescue saved a ${saved.container.kind} of this name at ${saved.savedAt}.`;
      const restore = [
        ...restoreAdvice(view, saved, found ? waiting : volumes, []),
        ...copiesAdvice(view, saved),
      ];
      return {
        ...refusal(ref, { text }, ...unkept, ...lossesOf(view, inventory, saved), ...restore),
        tasks: retention,
      };
    }
    if (volumes.length === 0) return withoutPatient(view, ref);
    const { commands, doubts } = rebinding(view, volumes);
    const text = `${found ? 'It is not being deleted, and may have been created again' : 'It has gone'}, but it left ${count(volumes.length, 'volume')}. To use one again, run its command, and create its PVC with spec.volumeName set to it:`;
    return { ...refusal(ref, ...unkept, { text, commands }, ...doubts), tasks: retention };
  }

  const content = container ? heldIn(view, container).map(({ object }) => object) : [];
  const { threats, tasks: stops, awaited, held, restart } = operatorsOf(situation, ref, content);
  const tasks = [...retention, ...stops, ...savingTasks(view, inventory)];
  const unsaved = unsavedOf(view, inventory);
  const conclude = (result: Result, ...advice: Advice[]): RescuePlan => ({
    tasks,
    awaited,
    verdicts: [{ ref, result, advice }],
  });
  const losses = [...unkept, ...(saved ? lossesOf(view, inventory, saved) : [])];
  if (threats.length + unsaved.length + losses.length === 0 && cameTooLate(view, inventory, volumes)) {
    const text = `The rescue came too late: no volume, Secret or custom resource is left. Only a backup can bring back what has gone.${saved ? ` What was left is saved in ${saved.folder}` : ''}`;
    return conclude('refused', { text });
  }
  if (!saved) {
    const isCovered = threats.length === stops.length && losses.length + unsaved.length === 0;
    return conclude(
      isCovered ? 'planned' : 'unfinished',
      ...(stops.length < threats.length ? threats : []),
      ...losses,
      ...unsaved,
    );
  }
  const unsafe = [...unsaved, ...notCopied(view, inventory)];
  if (threats.length > 0) {
    const again = {
      text: 'Then run this again, which also prints the commands that restore it:',
      commands: [rescueCommand(ref)],
    };
    return conclude('unfinished', ...threats, ...losses, ...unsafe, again);
  }
  const replaced = new Set([container, ...content].flatMap((each) => each?.uid ?? []));
  return conclude(
    losses.length > 0
      ? 'unverified'
      : unsafe.length > 0
        ? 'unfinished'
        : tasks.length > 0
          ? 'planned'
          : 'saved',
    ...losses,
    ...unsafe,
    ...remarksOn(view, inventory, volumes, held),
    ...restoreAdvice(view, saved, volumes, held),
    ...distinctAdvice(restart).flatMap((advice) =>
      withWork(view, { covers: () => true, replaced }, replaced, advice),
    ),
    ...copiesAdvice(view, saved),
  );
}

const distinctAdvice = (all: Advice[]): Advice[] => [
  ...new Map(all.map((each) => [each.commands?.map(keyOf).join() ?? each.text, each])).values(),
];
