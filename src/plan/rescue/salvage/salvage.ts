// The deletion of a Namespace or CRD cannot be stopped, but its disks, Secrets and remaining manifests can be saved.
// The verdict is based on what the last scan shows for each of those, not on the steps that were applied.
import { volumesOf } from '../../../actions/disks.ts';
import { retainCommand } from '../../../actions/kinds/retain.ts';
import { RESCUED_FROM } from '../../../actions/rescued-from.ts';
import { distinctCommands } from '../../../model/command.ts';
import { cascadeOf, deleteStarts } from '../../../safety/cascade.ts';
import { awaitsReclaim, isRetained, volumeOf } from '../../../safety/disks.ts';
import { contentLinks } from '../../../safety/links.ts';
import { whyHandsOff } from '../../../snapshot/hands-off.ts';
import { compareRefs } from '../../../snapshot/object-index.ts';
import { ownersOf } from '../../../snapshot/ownership.ts';
import type { ObjectRef } from '../../../snapshot/question.ts';
import { wasRetainedLate } from '../../../snapshot/reclaim.ts';
import type { KubeObject } from '../../../snapshot/schema/object.ts';
import { Types } from '../../../snapshot/types.ts';
import type { View } from '../../../snapshot/view.ts';
import { count } from '../../../text/phrases.ts';
import {
  dataLossWarnings,
  dependentsByName,
  rebindPlan,
  retainable,
  retentionTask,
  VOLUMES_UNREAD,
  volumesIn,
} from '../disks.ts';
import { withRestartWarning } from '../footprint.ts';
import { isCustom, rescueCommand } from '../obstacles.ts';
import { nothingToRescuePlan } from '../replacement.ts';
import { type Advice, type RescueInput, type RescuePlan, type RescueResult, refusal } from '../task.ts';
import type { Inventory, SavedManifests } from './inventory.ts';
import { operatorsOf } from './operators.ts';
import { copiesAdvice, restoreAdvice } from './restore.ts';
import { savingTasks } from './tasks.ts';
import { cameTooLate, lossesSinceSave, notCopied, restoreNotes, unsavedOf } from './warnings.ts';

const RESTORE_WINDOW_MS = 24 * 3_600_000;

/** Returns the volumes that the deletion affects, and the reasons why any of them is not kept. */
function affectedStorage(
  view: View,
  ref: ObjectRef,
  found: KubeObject | undefined,
): { volumes: KubeObject[]; unkept: Advice[] } {
  const successor = found?.deletionTimestamp ? undefined : found;
  const terminating = (ref.type === Types.crd ? dependentsByName(view, ref) : []).filter(
    (each) => each.deletionTimestamp && ownersOf(view, each).length === 0,
  );
  const cascade = cascadeOf(view, deleteStarts(found && !successor ? [found, ...terminating] : terminating));
  // GitOps recreates a namespace at once, while the old namespace's disks may still be waiting for their provisioner.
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
    unkept: [...dataLossWarnings(view, volumes), ...handsOff, ...(isUnread ? [VOLUMES_UNREAD] : [])],
  };
}

/** Returns the saved objects that are now deleted, with just the fields needed to find their operators. */
function deletedSavedObjects(view: View, saved: SavedManifests | undefined): KubeObject[] {
  return (saved?.items ?? [])
    .filter(
      (item) =>
        item.finalizers.length > 0 && !view.objects.get(item) && isCustom(view, item) && view.type(item.type),
    )
    .map(({ type, namespace, name, uid, finalizers }) => ({ type, namespace, name, uid, finalizers }));
}

/** Returns the plan for a Namespace or CRD that was deleted, or recreated, before this run. */
function afterDeletion(situation: RescueInput, ref: ObjectRef, inventory: Inventory): RescuePlan {
  const { view } = situation;
  const { saved } = inventory;
  const found = view.fetch(ref);
  const { volumes, unkept } = affectedStorage(view, ref, found);
  const tasks = retentionTask(view, retainable(view, volumes), [ref]);
  const unbound = (saved?.items ?? [])
    .flatMap(
      ({ volume: name, shelf }) => (name && shelf === '' && view.fetch({ type: Types.volume, name })) || [],
    )
    .filter(({ body }) => body?.volume?.phase !== 'Bound');
  const copies = saved ? copiesAdvice(view, saved) : [];
  // Missing objects are normal in a namespace that has long been back in use, unless its restore was never finished.
  const isRecent = copies.length > 0 || view.since(found?.createdAt) < RESTORE_WINDOW_MS;
  const lacksSome =
    isRecent &&
    saved?.items.some(
      (item) =>
        ['', 'secrets', 'content'].includes(item.shelf) &&
        item.type !== Types.volumeSnapshotContent &&
        !view.objects.get(item),
    );
  const isRestored = found?.annotations?.[RESCUED_FROM] === saved?.container.uid;
  if (saved && (!found || unbound.length > 0 || lacksSome || (!isRestored && copies.length > 0))) {
    // The saved manifests may be from a different deletion than the one that the user means, so give the time.
    const text = `The ${saved.container.kind} ${found ? 'was recreated without some of the saved objects' : 'no longer exists'}. A rescue saved a ${saved.container.kind} with this name at ${saved.savedAt}.`;
    const { unhandled, restart } = operatorsOf(situation, ref, deletedSavedObjects(view, saved));
    const restore = restoreAdvice(view, saved, found ? unbound : volumes, unhandled);
    const losses = found ? [] : lossesSinceSave(view, inventory, saved);
    return {
      ...refusal(ref, { text }, ...unkept, ...losses, ...restore),
      tasks,
      restart,
      // Do not suggest deleting the only copies of the Secrets: objects created since may block the restore.
      last: found ? [] : copies,
    };
  }
  if (volumes.length === 0) return { ...nothingToRescuePlan(view, ref), last: copies };
  const { commands, doubts } = rebindPlan(view, volumes);
  const text = `The ${view.nameOf(ref).kind} ${found ? 'is not being deleted, and may have been recreated' : 'no longer exists'}. The deletion left ${count(volumes.length, 'volume')} behind. To reuse one, run its command. For a PV, then create its PVC with spec.volumeName set to the PV:`;
  return { ...refusal(ref, ...unkept, { text, commands }, ...doubts), tasks };
}

export function salvagePlan(situation: RescueInput, ref: ObjectRef): RescuePlan {
  const { view } = situation;
  const found = view.objects.get(ref);
  const inventory = situation.inventory?.(ref) ?? {};
  const { captured, saved } = inventory;
  if (!found?.deletionTimestamp && !captured) return afterDeletion(situation, ref, inventory);

  const { volumes, unkept } = affectedStorage(view, ref, found);
  const content = found?.deletionTimestamp ? contentLinks(view, found).map(({ object }) => object) : [];
  const { warnings, tasks: stops, awaited, ...present } = operatorsOf(situation, ref, content);
  const tasks = [
    ...retentionTask(view, retainable(view, volumes), [ref]),
    ...stops,
    ...savingTasks(view, inventory),
  ];
  const conclude = (result: RescueResult, ...advice: Advice[]): RescuePlan => ({
    tasks,
    awaited,
    verdicts: [{ ref, result, advice }],
  });
  const unsaved = unsavedOf(view, inventory);
  const losses = [...unkept, ...(saved ? lossesSinceSave(view, inventory, saved) : [])];
  if (warnings.length + unsaved.length + losses.length === 0 && cameTooLate(view, inventory, volumes)) {
    const text = `The rescue came too late: no PV, Secret or custom resource is left. Only a backup can restore the deleted objects.${saved ? ` The remaining objects are saved in ${saved.folder}` : ''}`;
    return conclude('refused', { text });
  }
  if (!saved) {
    const unmet = [...(stops.length < warnings.length ? warnings : []), ...losses, ...unsaved];
    return conclude(unmet.length > 0 ? 'unfinished' : 'planned', ...unmet);
  }
  const unsafe = [...unsaved, ...notCopied(view, inventory)];
  if (warnings.length > 0) {
    const text = 'Then rerun the rescue, which also prints the restore commands:';
    return conclude('unfinished', ...warnings, ...losses, ...unsafe, {
      text,
      commands: [rescueCommand(ref)],
    });
  }
  // An object that was deleted during this run was cleaned up by its operator, so its saved status is out of date.
  const seen = new Set(captured?.items.map(({ uid }) => uid));
  const gone = operatorsOf(
    situation,
    ref,
    deletedSavedObjects(view, saved).filter(({ uid }) => !seen.has(uid)),
  );
  const pending = tasks.length > 0 ? 'planned' : 'saved';
  return {
    ...conclude(
      losses.length > 0 ? 'unverified' : unsafe.length > 0 ? 'unfinished' : pending,
      ...losses,
      ...unsafe,
      ...restoreNotes(view, inventory, volumes, [...present.unhandled.keys()]),
      ...restoreAdvice(view, saved, volumes, new Map([...present.unhandled, ...gone.unhandled])),
    ),
    restart: [...present.restart, ...gone.restart],
    last: copiesAdvice(view, saved),
  };
}

/** Returns the final advice. An operator may serve several Namespaces or CRDs, so restart it after the last restore. */
export function closingAdvice(view: View, containers: { ref: ObjectRef; plan: RescuePlan }[]): Advice[] {
  const restored = containers.flatMap(({ ref, plan }) => (plan.restart && view.objects.get(ref)) || []);
  const replaced = new Set(
    restored
      .flatMap((each) => [each, ...contentLinks(view, each).map(({ object }) => object)])
      .map(({ uid }) => uid),
  );
  const restarts = containers.flatMap(({ plan }) => plan.restart ?? []);
  const commands = distinctCommands(restarts.flatMap((each) => each.commands ?? []));
  const texts =
    commands.length > 0 ? ['Then restart the operators:'] : new Set(restarts.map(({ text }) => text));
  const restart = {
    text: [...texts].join(' '),
    commands,
    effects: restarts.flatMap(({ effects }) => effects ?? []),
  };
  return [
    ...(restarts.length > 0
      ? withRestartWarning(view, { covers: () => true, replaced }, replaced, restart)
      : []),
    ...containers.flatMap(({ plan }) => plan.last ?? []),
  ];
}
