import { describeDisk, volumesOf } from '../../actions/disks.ts';
import { rebindCommand } from '../../actions/kinds/reserve.ts';
import { retainCommand } from '../../actions/kinds/retain.ts';
import { dataOf, describeData, storageOf } from '../../actions/volume-data.ts';
import type { Command } from '../../model/command.ts';
import { groupBy } from '../../model/group-by.ts';
import { reachable } from '../../model/traversal.ts';
import { cascadeOf, deleting, doomedIn } from '../../safety/cascade.ts';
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
import { canRescue, doomOf, isContainer, rescueCommand } from './obstacles.ts';
import { type Advice, type RescuePlan, refusal, type Task } from './task.ts';

/** The volumes and snapshot contents of a namespace. Found from their side, since a PVC may have gone already. */
export function volumesIn(view: View, namespace: string): KubeObject[] {
  return [Types.volume, Types.volumeSnapshotContent]
    .flatMap((type) => view.bodies(type).items)
    .filter((volume) => claimOf(volume)?.namespace === namespace);
}

/** A log may be wrong, so a volume whose disk is said to be gone is retained too, unless that would let it go. */
export const retainable = (view: View, volumes: KubeObject[]): KubeObject[] =>
  volumes.filter(
    (volume) =>
      !isRetained(volume) &&
      !whyHandsOff(view, volume) &&
      !(volume.deletionTimestamp && dataOf(view, volume).state === 'gone'),
  );

/** One sentence for each volume whose data is gone, or may be. Nothing may be called kept while there is one. */
export const dataDoubts = (view: View, volumes: KubeObject[]): Advice[] =>
  volumes.flatMap((volume) => {
    const { state, text } = dataOf(view, volume);
    const isLeft =
      state === 'gone' &&
      volume.type === Types.volume &&
      !isRetained(volume) &&
      retainable(view, [volume]).length === 0;
    return isLeft
      ? {
          text: `${text} If the storage provider still has it, this keeps it:`,
          commands: [retainCommand(volume)],
        }
      : text
        ? { text }
        : [];
  });

/** The object is not rescued, but these volumes are retained all the same. */
export const refusalRetaining = (
  view: View,
  ref: ObjectRef,
  volumes: KubeObject[],
  ...advice: Advice[]
): RescuePlan => ({
  ...refusal(ref, ...advice, ...dataDoubts(view, volumes)),
  tasks: retentionTask(view, retainable(view, volumes), [ref]),
});

/** The plan, with nothing called rescued or in no need of a rescue while the data of these volumes is in doubt. */
export function withDataDoubts(view: View, plan: RescuePlan, volumes: KubeObject[]): RescuePlan {
  const doubts = dataDoubts(view, volumes);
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

export function retentionTask(view: View, volumes: KubeObject[], serves: ObjectRef[]): Task[] {
  if (volumes.length === 0) return [];
  const step = {
    ...retentionOf(view, volumes),
    key: `retain|${volumes.map(({ uid }) => uid).sort()}`,
    rebind: undefined,
    briefing: { targets: volumes.map((volume) => view.nameOf(volume)) },
  };
  return [{ step, serves }];
}

/** What names it as an owner, or for a CRD one of its instances. That holds after the owner has gone. */
export function dependentsByName(view: View, ref: ObjectRef): KubeObject[] {
  const ofCrd = ref.type === Types.crd;
  const key = ofCrd ? ref.name : ref.type;
  const type = view.type(key);
  const { group } = splitTypeKey(key);
  // The kind of a CRD that has gone is one that its group no longer serves.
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
  text: 'Volumes could not be read, so no disk is known to be kept. Have someone who may list and patch persistentvolumes run this at once.',
};

/**
 * Whatever becomes of an object, no disk that goes with it is passed over in silence. It is retained, unless the
 * object is refused and there is a better way: then the command that retains it is printed.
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
  const going = isReplaced
    ? below.filter((each) => each.deletionTimestamp && each !== object)
    : [...(object ? [object] : []), ...below].filter(
        (each) => each.deletionTimestamp || doomedIn(view).has(each),
      );
  const planned = new Set(
    plan.tasks.flatMap(({ step }) =>
      step.actions.flatMap((each) => (each.do === 'retain' ? each.target.uid : [])),
    ),
  );
  const { disks } = cascadeOf(view, deleting(going));
  const unread = disks.some(({ volume, lostWith }) => !volume && lostWith !== object);
  const volumes = volumesOf(disks)
    .filter(({ uid }) => !planned.has(uid))
    .filter((volume) => dataOf(view, volume).state !== 'gone');
  const doom = object && doomOf(view, object);
  const isLeftAlone =
    !!object && plan.verdicts.some(({ result }) => result === 'refused') && (!doom || canRescue(view, doom));
  const kept = isLeftAlone ? [] : retainable(view, volumes);
  const unkept = volumes.filter((volume) => !kept.includes(volume));
  const claims = going.filter(
    (each) => each.type === Types.claim && each.deletionTimestamp && !named.map(idOf).includes(idOf(each)),
  );
  const advice: Advice[] = [
    ...(unread ? [VOLUMES_UNREAD] : []),
    ...(unkept.length > 0
      ? [
          {
            text: `The ${listOf(unkept.map(describeData))} is destroyed when the deletion ends, if it still exists. To keep it in any case:`,
            commands: unkept.map(retainCommand),
          },
        ]
      : []),
    ...(claims.length > 0 && !isLeftAlone
      ? [
          {
            text: `The deletion of ${listOf(claims.map((each) => view.label(each)))} goes on. To keep that too:`,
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

/** Of the contents that name one VolumeSnapshot, the one that is bound to it, or else the newest. */
export function contentsToBind(view: View, volumes: KubeObject[]): KubeObject[] {
  const contents = volumes
    .filter((each) => each.type === Types.volumeSnapshotContent && storageOf(each).handle)
    .sort((a, b) => view.since(a.createdAt) - view.since(b.createdAt));
  return [...groupBy(contents, (each) => idOf(claimOf(each) ?? each)).values()].flatMap((namesakes) => {
    const isBound = (each: KubeObject): boolean => {
      const uid = each.body?.snapshotContent?.snapshotUid;
      return !!uid && uid === view.objects.get(claimOf(each) ?? each)?.uid;
    };
    return namesakes.find(isBound) ?? namesakes.slice(0, 1);
  });
}

/**
 * The commands that free PersistentVolumes for new PVCs. Of two that are reserved for one name, a new PVC may bind
 * either, so only the last PVC's own is freed. A snapshot content takes no command, but a new manifest.
 */
export function rebinding(view: View, volumes: KubeObject[]): { commands: Command[]; doubts: Advice[] } {
  const disks = volumes.filter((each) => each.type === Types.volume && dataOf(view, each).state !== 'gone');
  const claim = (volume: KubeObject): ObjectRef => claimOf(volume) ?? volume;
  const choices = [...groupBy(disks, (each) => idOf(claim(each))).values()].map((namesakes) => {
    const own = namesakes.filter((each) => view.fetch(claim(each))?.body?.claim?.volume === each.name);
    return own.length > 0 ? own : namesakes;
  });
  return {
    commands: choices.flatMap((choice) =>
      choice.length === 1 ? choice.filter((each) => !each.deletionTimestamp).map(rebindCommand) : [],
    ),
    doubts: choices.flatMap(([first, ...others]) =>
      first && others.length > 0
        ? {
            text: `${view.label(claim(first))} has had ${listOf(
              [first, ...others].map((each) => `${describeDisk(each)}, made at ${each.createdAt}`),
              20,
            )}. Before the PVC is made again, remove spec.claimRef.uid from the one that you want, and from no other.`,
          }
        : [],
    ),
  };
}
