import { describeDisk, volumesOf } from '../../actions/disks.ts';
import { rebindCommand } from '../../actions/kinds/reserve.ts';
import { retainCommand } from '../../actions/kinds/retain.ts';
import { dataOf, describeData, storageOf } from '../../actions/volume-data.ts';
import type { Command } from '../../model/command.ts';
import { groupBy } from '../../model/group-by.ts';
import { reachable } from '../../model/traversal.ts';
import { allDeletions, cascadeOf, deleteStarts } from '../../safety/cascade.ts';
import { claimOf, isRetained } from '../../safety/disks.ts';
import { whyHandsOff } from '../../snapshot/hands-off.ts';
import { idOf } from '../../snapshot/object-index.ts';
import { ownedBy } from '../../snapshot/ownership.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { groupOf, splitTypeKey, Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import { retentionOf } from '../retention.ts';
import { canRescue, isContainer, rescueCommand, terminatingAncestorOf } from './obstacles.ts';
import { type Advice, type RescuePlan, type RescueTask, refusal } from './task.ts';

/** Returns the PVs and VolumeSnapshotContents that refer to a namespace. Their PVCs may already be deleted. */
export function volumesIn(view: View, namespace: string): KubeObject[] {
  return [Types.volume, Types.volumeSnapshotContent]
    .flatMap((type) => view.bodies(type).items)
    .filter((volume) => claimOf(volume)?.namespace === namespace);
}

/**
 * Returns the volumes to set to Retain. A log may be wrong, so this includes a volume whose disk is reported as
 * destroyed, unless Retain would let that volume finish deleting.
 */
export const retainable = (view: View, volumes: KubeObject[]): KubeObject[] =>
  volumes.filter(
    (volume) =>
      !isRetained(volume) &&
      !whyHandsOff(view, volume) &&
      !(volume.deletionTimestamp && dataOf(view, volume).state === 'gone'),
  );

/** Returns a warning for each volume whose data is or may be lost. Report nothing as kept while there is one. */
export const dataLossWarnings = (view: View, volumes: KubeObject[]): Advice[] =>
  volumes.flatMap((volume) => {
    const { state, text } = dataOf(view, volume);
    const isLeft =
      state === 'gone' &&
      volume.type === Types.volume &&
      !isRetained(volume) &&
      retainable(view, [volume]).length === 0;
    return isLeft
      ? {
          text: `${text} If the storage provider still has the disk, keep it with:`,
          commands: [retainCommand(volume)],
        }
      : text
        ? { text }
        : [];
  });

/** Returns a plan that refuses to rescue the object, but still retains these volumes. */
export const refusalRetaining = (
  view: View,
  ref: ObjectRef,
  volumes: KubeObject[],
  ...advice: Advice[]
): RescuePlan => ({
  ...refusal(ref, ...advice, ...dataLossWarnings(view, volumes)),
  tasks: retentionTask(view, retainable(view, volumes), [ref]),
});

/** Returns the plan with every result except `refused` changed to `unverified`, if any volume's data is in doubt. */
export function withDataLossWarnings(view: View, plan: RescuePlan, volumes: KubeObject[]): RescuePlan {
  const doubts = dataLossWarnings(view, volumes);
  if (doubts.length === 0) return plan;
  return {
    ...plan,
    verdicts: plan.verdicts.map(({ ref, result, advice }) => ({
      ref,
      result: result === 'refused' ? result : 'unverified',
      advice: [...doubts, ...advice],
    })),
  };
}

export function retentionTask(view: View, volumes: KubeObject[], serves: ObjectRef[]): RescueTask[] {
  if (volumes.length === 0) return [];
  const step = {
    ...retentionOf(view, volumes),
    key: `retain|${volumes.map(({ uid }) => uid).sort()}`,
    rebind: undefined,
    briefing: { targets: volumes.map((volume) => view.nameOf(volume)) },
  };
  return [{ step, serves }];
}

/** Returns the objects that name `ref`, or an instance of that CRD, as owner. Works after the owner is deleted. */
export function dependentsByName(view: View, ref: ObjectRef): KubeObject[] {
  const ofCrd = ref.type === Types.crd;
  const key = ofCrd ? ref.name : ref.type;
  const type = view.type(key);
  const { group } = splitTypeKey(key);
  // For a deleted CRD, match any kind that the group no longer serves.
  const isKind = (kind: string): boolean =>
    type ? kind === type.kind : !view.typesNamed(kind).some((each) => each.group === group);
  return view.objects.select(undefined, ref.namespace, ({ owners = [] }) =>
    owners.some(
      ({ apiVersion, kind, name }) =>
        groupOf(apiVersion) === group && isKind(kind) && (ofCrd || name === ref.name),
    ),
  );
}

export const VOLUMES_UNREAD: Advice = {
  text: 'PVs could not be read, so no disk is known to be kept. Ask a user who can list and patch persistentvolumes to run this command immediately.',
};

/**
 * Adds every disk that would be destroyed with the object to the plan. The disk is retained, unless the rescue is
 * refused and there is a better option. In that case the command that retains the disk is printed.
 */
export function withDisks(
  view: View,
  ref: ObjectRef,
  plan: RescuePlan,
  named: readonly ObjectRef[],
): RescuePlan {
  if (isContainer(ref)) return plan;
  const object = view.objects.get(ref);
  const isReplaced = plan.tasks.some(({ replacement }) => replacement);
  const below = [...reachable(dependentsByName(view, ref), (each) => ownedBy(view, each))];
  const terminating = isReplaced
    ? below.filter((each) => each.deletionTimestamp && each !== object)
    : [...(object ? [object] : []), ...below].filter(
        (each) => each.deletionTimestamp || allDeletions(view).has(each),
      );
  const planned = new Set(
    plan.tasks.flatMap(({ step }) =>
      step.actions.flatMap((each) => (each.do === 'retain' ? each.target.uid : [])),
    ),
  );
  const { disks } = cascadeOf(view, deleteStarts(terminating));
  const unread = disks.some(({ volume, lostWith }) => !volume && lostWith !== object);
  const volumes = volumesOf(disks)
    .filter(({ uid }) => !planned.has(uid))
    .filter((volume) => dataOf(view, volume).state !== 'gone');
  const deletedParent = object && terminatingAncestorOf(view, object);
  const isLeftAlone =
    !!object &&
    plan.verdicts.some(({ result }) => result === 'refused') &&
    (!deletedParent || canRescue(view, deletedParent));
  const kept = isLeftAlone ? [] : retainable(view, volumes);
  const unkept = volumes.filter((volume) => !kept.includes(volume));
  const claims = terminating.filter(
    (each) => each.type === Types.claim && each.deletionTimestamp && !named.map(idOf).includes(idOf(each)),
  );
  const advice: Advice[] = [
    ...(unread ? [VOLUMES_UNREAD] : []),
    ...(unkept.length > 0
      ? [
          {
            text: `Finishing the deletion destroys the ${listOf(unkept.map(describeData))}, unless already destroyed. To keep the data in any case:`,
            commands: unkept.map(retainCommand),
          },
        ]
      : []),
    ...(claims.length > 0 && !isLeftAlone
      ? [
          {
            text: `${listOf(claims.map((each) => view.label(each)))} ${claims.length === 1 ? 'is' : 'are'} still being deleted. To rescue ${claims.length === 1 ? 'it' : 'them'} too:`,
            commands: claims.map(rescueCommand),
          },
        ]
      : []),
  ];
  return {
    tasks: [...retentionTask(view, kept, [ref]), ...plan.tasks],
    verdicts: plan.verdicts.map((verdict) => ({
      ...verdict,
      result: unread || unkept.length > 0 ? 'refused' : verdict.result,
      advice: [...verdict.advice, ...advice],
    })),
  };
}

/** Returns one VolumeSnapshotContent per VolumeSnapshot: the one bound to it, or else the newest. */
export function contentsToBind(view: View, volumes: KubeObject[]): KubeObject[] {
  const contents = volumes
    .filter((each) => each.type === Types.volumeSnapshotContent && storageOf(each).handle)
    .sort((a, b) => view.since(a.createdAt) - view.since(b.createdAt));
  return [...groupBy(contents, (each) => idOf(claimOf(each) ?? each)).values()].flatMap((sameName) => {
    const isBound = (each: KubeObject): boolean => {
      const uid = each.body?.snapshotContent?.snapshotUid;
      return !!uid && uid === view.objects.get(claimOf(each) ?? each)?.uid;
    };
    return sameName.find(isBound) ?? sameName.slice(0, 1);
  });
}

/**
 * Returns the commands that free PVs for new PVCs. If two PVs are reserved for one name, a new PVC could bind either,
 * so only the last PVC's own PV is freed. A VolumeSnapshotContent needs a new manifest instead of a command.
 */
export function rebindPlan(view: View, volumes: KubeObject[]): { commands: Command[]; doubts: Advice[] } {
  const disks = volumes.filter((each) => each.type === Types.volume && dataOf(view, each).state !== 'gone');
  const claim = (volume: KubeObject): ObjectRef => claimOf(volume) ?? volume;
  const choices = [...groupBy(disks, (each) => idOf(claim(each))).values()].map((sameName) => {
    const own = sameName.filter((each) => view.fetch(claim(each))?.body?.claim?.volume === each.name);
    return own.length > 0 ? own : sameName;
  });
  return {
    commands: choices.flatMap((choice) =>
      choice.length === 1 ? choice.filter((each) => !each.deletionTimestamp).map(rebindCommand) : [],
    ),
    doubts: choices.flatMap(([first, ...others]) =>
      first && others.length > 0
        ? {
            text: `${view.label(claim(first))} has used ${listOf(
              [first, ...others].map((each) => `${describeDisk(each)}, created at ${each.createdAt}`),
              20,
            )}. Before you recreate the PVC, remove spec.claimRef.uid from only the PV that you want.`,
          }
        : [],
    ),
  };
}
