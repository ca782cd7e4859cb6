// A Namespace or CRD cannot be kept. Its disks can, with its Secrets and the manifests of what it still holds.
// The verdict rests on what the last reading shows of each of those, and not on the steps that were taken.
import { volumesOf } from '../../../actions/disks.ts';
import { retainCommand } from '../../../actions/kinds/retain.ts';
import { keyOf } from '../../../model/command.ts';
import { cascadeOf, deleting } from '../../../safety/cascade.ts';
import { awaitsReclaim, isRetained, isVolume, volumeOf } from '../../../safety/disks.ts';
import { heldIn } from '../../../safety/links.ts';
import { isInEveryNamespace } from '../../../snapshot/content.ts';
import { whyHandsOff } from '../../../snapshot/hands-off.ts';
import { compareRefs } from '../../../snapshot/object-index.ts';
import { ownersOf } from '../../../snapshot/ownership.ts';
import type { ObjectRef } from '../../../snapshot/question.ts';
import { wasRetainedLate } from '../../../snapshot/reclaim.ts';
import type { KubeObject } from '../../../snapshot/schema/object.ts';
import { Types } from '../../../snapshot/types.ts';
import type { View } from '../../../snapshot/view.ts';
import { count, label, listOf } from '../../../text/phrases.ts';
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
import { isCustom, rescueCommand, whyNotWhole } from '../obstacles.ts';
import { withoutPatient } from '../replacement.ts';
import { type Advice, type RescuePlan, type Result, refusal, type Situation } from '../task.ts';
import { type Inventory, onShelf, type Saved } from './inventory.ts';
import { mayDestroy, operatorsOf } from './operators.ts';
import { copiedSecrets, copiesAdvice, restoreAdvice } from './restore.ts';
import { savingTasks } from './tasks.ts';

const said = (...texts: (string | false | undefined)[]): Advice[] =>
  texts.flatMap((text) => (text ? { text } : []));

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

/** What was read once, and has gone before it was safe. */
function lossesOf(view: View, { captured }: Inventory, saved: Saved): Advice[] {
  const gone = saved.items.filter((item) => view.objects.get(item)?.uid !== item.uid && view.isAbsent(item));
  const cleaned = gone.filter(
    (item) => item.finalizers.some((name) => mayDestroy(view, item, name)) && isCustom(view, item),
  );
  const volumes = gone.filter(isVolume);
  const kept = new Set([...copiedSecrets(view, saved), ...(captured?.items ?? [])].map(({ uid }) => uid));
  const secrets = onShelf(saved.items, 'secrets').filter(({ uid }) => !kept.has(uid));
  return said(
    cleaned.length > 0 &&
      `${listOf(cleaned.map(label))} has gone since it was saved. Unless its finalizers were removed, its operator has cleaned up, and its manifest does not bring that data back.`,
    volumes.length > 0 &&
      `${listOf(volumes.map(label))} has gone since it was read, and its data may have gone with it. Its handle is in its manifest, under ${saved.folder}`,
    secrets.length > 0 && `${listOf(secrets.map(label))} has no copy, so its values are lost.`,
  );
}

/** What may be there, and is not saved whole. A type that no reading could list is a gap in the coverage instead. */
function unsavedOf(view: View, { captured }: Inventory): Advice[] {
  const { unread = [], items = [], container } = captured ?? {};
  const namespace = container?.type === Types.namespace ? container.name : undefined;
  const failed = unread.filter((type) => type === Types.secret || view.coverage(type, namespace) !== 'none');
  const partial = new Set(
    [...new Set(items.map(({ type }) => type))].map((type) => whyNotWhole(view, { type, name: '' })),
  );
  return said(failed.length > 0 && `${listOf(failed)} could not be read, and are not saved.`, ...partial);
}

function notCopied(view: View, { captured }: Inventory): Advice[] {
  const copied = new Set(captured && copiedSecrets(view, captured));
  const secrets = onShelf(captured?.items ?? [], 'secrets').filter((item) => !copied.has(item));
  return said(
    secrets.length > 0 &&
      `The values of ${listOf(secrets.map(label))} are not copied. Have someone who may create namespaces and Secrets run this at once.`,
  );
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
    if (saved && !found) {
      // Nothing shows that those manifests are of the deletion that the user has in mind.
      const text = `It has gone. A rescue saved a ${saved.container.kind} of this name at ${saved.savedAt}.`;
      const restore = [...restoreAdvice(view, saved, volumes, []), ...copiesAdvice(view, saved)];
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
  const items = saved?.items ?? captured?.items ?? [];
  const isWorthKeeping = items.some((item) => item.shelf !== 'owned' && !isInEveryNamespace(item));
  const unsaved = unsavedOf(view, inventory);
  const conclude = (result: Result, ...advice: Advice[]): RescuePlan => ({
    tasks,
    awaited,
    verdicts: [{ ref, result, advice }],
  });
  if (captured && !isWorthKeeping && volumes.length + threats.length + unsaved.length + unkept.length === 0)
    return refusal(ref, {
      text: 'Nothing is left in it to save, and it left no volume. Only a backup can bring back what has gone.',
    });

  const losses = [...unkept, ...(saved ? lossesOf(view, inventory, saved) : [])];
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
  const replaced = new Set(held.map(({ uid }) => uid));
  return conclude(
    losses.length > 0 ? 'refused' : unsafe.length > 0 ? 'unfinished' : tasks.length > 0 ? 'planned' : 'saved',
    ...losses,
    ...unsafe,
    ...said(...remarksOn(view, saved, volumes, held)),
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

function remarksOn(
  view: View,
  { container, items }: Saved,
  volumes: KubeObject[],
  held: KubeObject[],
): (string | false)[] {
  const retained = volumes.filter(isRetained);
  const begun = held.filter(({ deletionTimestamp }) => deletionTimestamp);
  return [
    // Kubernetes deletes these two with the rest, and puts them in every namespace.
    (container.type === Types.crd || items.filter(isInEveryNamespace).length < 2) &&
      'Kubernetes had begun to delete its objects. Those that had gone before the rescue are not saved.',
    begun.length > 0 &&
      `If an operator ran after the deletion of ${listOf(begun.map((each) => view.label(each)))} began, what it cleaned up does not come back.`,
    retained.length > 0 &&
      `${listOf(retained.map((each) => view.label(each)))} ${retained.length > 1 ? 'have' : 'has'} policy Retain, and ${retained.length > 1 ? 'keep' : 'keeps'} it after the restore.`,
  ];
}
