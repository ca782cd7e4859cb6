import { targetOf } from '../../actions/action.ts';
import { mergePatch } from '../../actions/command.ts';
import { describeDisk } from '../../actions/disks.ts';
import { RECLAIM_POLICY, retainCommand } from '../../actions/kinds/retain.ts';
import { dataOf } from '../../actions/volume-data.ts';
import { awaitsReclaim, claimOf, isRetained, policyOf } from '../../safety/disks.ts';
import { Finalizers } from '../../snapshot/finalizers.ts';
import { whyHandsOff } from '../../snapshot/hands-off.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf } from '../../text/phrases.ts';
import {
  dataLossWarnings,
  rebindPlan,
  refusalRetaining,
  retainable,
  retentionTask,
  withDataLossWarnings,
} from './disks.ts';
import { whyDeletedWithParent } from './obstacles.ts';
import {
  nothingToRescuePlan,
  type RescueTarget,
  replacementPlan,
  rescueTargetAt,
  type StorageDetails,
} from './replacement.ts';
import { type Advice, type RescueInput, type RescuePlan, refusal } from './task.ts';

/** Plans the rescue of a PVC and its PV together, whichever was named, because neither is useful alone. */
export function storagePlan(situation: RescueInput, ref: ObjectRef): RescuePlan {
  const { view } = situation;
  const known = (each: ObjectRef): KubeObject | undefined =>
    rescueTargetAt(situation, each)?.object ?? view.fetch(each);
  const [claimRef, volumeRef] = pairOf(ref, known);
  const [claim, volume] = [claimRef, volumeRef].map((each) => each && rescueTargetAt(situation, each));
  if (!claim && !volume)
    return ref.type === Types.claim
      ? deletedClaimPlan(situation, ref)
      : liveVolumePlan(situation, ref, claimRef);
  const disk = volumeRef && known(volumeRef);
  if (volumeRef && !disk?.body?.volume) return refusal(ref, whyNoVolume(view, volumeRef));

  if (disk && dataOf(view, disk).state === 'gone') return refusalRetaining(view, ref, [disk]);

  const current = volumeRef && view.objects.get(volumeRef);
  const retention = retentionTask(
    view,
    current && !isRetained(current) ? [current] : [],
    [claim, volume].flatMap((each) => each?.object ?? []),
  );
  const binding =
    claimRef && volumeRef && known(claimRef) ? { claim: claimRef, volume: volumeRef.name } : undefined;
  const common = {
    binding,
    after: retention.map(({ step }) => step.key),
    afterwards: disk ? keptAdvice(disk) : [],
  };
  const first = volume && replacementPlan(view, volume, { ...common, ...forVolume(view, volume, claim) });
  const blocked =
    (current && whyHandsOff(view, current)) ||
    (first?.tasks.length === 0 && `PV ${volumeRef?.name} must be rescued first.`);
  const after = [...common.after, ...(first?.tasks.map(({ step }) => step.key) ?? [])];
  const second =
    claim &&
    (blocked
      ? refusal(claim.object, { text: blocked })
      : replacementPlan(view, claim, { ...common, after, ...forClaim(view, claim, disk) }));

  const tasks = [...(first?.tasks ?? []), ...(second?.tasks ?? [])];
  const verdicts = [...(first?.verdicts ?? []), ...(second?.verdicts ?? [])];
  return withDataLossWarnings(
    view,
    { tasks: tasks.length > 0 ? [...retention, ...tasks] : [], verdicts },
    disk ? [disk] : [],
  );
}

function pairOf(
  ref: ObjectRef,
  known: (ref: ObjectRef) => KubeObject | undefined,
): [claim?: ObjectRef, volume?: ObjectRef] {
  if (ref.type === Types.claim) {
    const name = known(ref)?.body?.claim?.volume;
    return [ref, name ? { type: Types.volume, name } : undefined];
  }
  const named = known(ref)?.body?.volume?.claim;
  const claim = named && { type: Types.claim, namespace: named.namespace, name: named.name };
  // A PV still names its PVC after the PVC is deleted, and a new PVC with that name may have another PV.
  return [claim && known(claim)?.body?.claim?.volume === ref.name ? claim : undefined, ref];
}

function whyNoVolume(view: View, volume: ObjectRef): Advice {
  return view.isAbsent(volume)
    ? { text: `PV ${volume.name} no longer exists, so the PVC has nothing to bind to.` }
    : {
        text: `PV ${volume.name} could not be read, so its disk cannot be kept. Ask a cluster admin to run this rescue, and before that:`,
        commands: [retainCommand(volume)],
      };
}

function keptAdvice(volume: KubeObject): Advice[] {
  const text = `The reclaim policy of ${describeDisk(volume)} is Retain.`;
  // Do not offer to switch a Released PV back to Delete, which would destroy its disk at once.
  if (isRetained(volume) || awaitsReclaim(volume)) return [{ text }];
  const back = mergePatch(volume, RECLAIM_POLICY, policyOf(volume));
  return [
    {
      text: `${text} To restore the old policy, which destroys the disk when the PVC is deleted:`,
      commands: [back],
    },
  ];
}

type OwnDetails = Pick<StorageDetails, 'summary' | 'before' | 'warnings'> & Partial<StorageDetails>;

/** Returns the details of a PV's rescue. If its PVC is rescued next, the PVC's step waits for the binding. */
function forVolume(view: View, { object }: RescueTarget, claim: RescueTarget | undefined): OwnDetails {
  return {
    summary: `Recreate ${view.label(object)} on the same disk.`,
    before: [],
    warnings: [],
    ...(claim && { binding: undefined, afterwards: [] }),
  };
}

function forClaim(view: View, { object, exists }: RescueTarget, volume: KubeObject | undefined): OwnDetails {
  const claim = targetOf(view, object);
  const others = (exists ? (object.finalizers ?? []) : []).filter((name) => name !== Finalizers.claim);
  return {
    summary: `Recreate ${view.label(object)}${volume ? ' on the same PV. Its pods keep running' : ''}.`,
    before: volume ? [{ do: 'reserve', target: targetOf(view, volume), claim }] : [],
    warnings: [
      others.length > 0
        ? `The controller for ${listOf(others)} may already have acted on the deletion.`
        : undefined,
    ],
  };
}

/** Returns the plan for a deleted PVC. Only a backup can restore the PVC, but its disk may still exist. */
function deletedClaimPlan(situation: RescueInput, ref: ObjectRef): RescuePlan {
  const { view } = situation;
  const newClaim = view.objects.get(ref);
  const volumes = view.bodies(Types.volume).items.filter((volume) => {
    const named = volume.body?.volume?.claim;
    // A StatefulSet creates a new PVC at once. If it has, report only a disk that is being destroyed.
    return (
      named?.namespace === ref.namespace &&
      named?.name === ref.name &&
      (!newClaim || (named.uid !== newClaim.uid && dataOf(view, volume).state !== 'exists'))
    );
  });
  if (volumes.length === 0) return nothingToRescuePlan(view, ref);
  const gone = `The original PVC no longer exists${newClaim ? ', and a new PVC has its name' : ''}.`;
  const left = volumes.filter((volume) => dataOf(view, volume).state !== 'gone');
  if (left.length === 0) return refusalRetaining(view, ref, volumes, { text: gone });
  // Retain alone would let a terminating PV finish deleting, so recreate the PV too.
  const replaced = left.filter((each) => each.deletionTimestamp).map((each) => storagePlan(situation, each));
  const live = volumes.filter((each) => !each.deletionTimestamp);
  const { commands, doubts } = rebindPlan(
    view,
    left.map((each) => (each.deletionTimestamp ? { ...each, deletionTimestamp: undefined } : each)),
  );
  const text = `${gone} Once ${listOf(left.map(describeDisk))} ${left.length === 1 ? 'has' : 'have'} reclaim policy Retain, run this, then recreate the PVC with spec.volumeName set to the PV:`;
  const { verdicts } = refusal(ref, ...dataLossWarnings(view, volumes), { text, commands }, ...doubts);
  return {
    tasks: [...retentionTask(view, retainable(view, live), [ref]), ...replaced.flatMap(({ tasks }) => tasks)],
    verdicts: [...replaced.flatMap((plan) => plan.verdicts), ...verdicts],
  };
}

/** Returns the plan for a PV that is not terminating. Its disk can still be destroyed when its PVC is deleted. */
function liveVolumePlan(situation: RescueInput, ref: ObjectRef, claimRef: ObjectRef | undefined): RescuePlan {
  const { view } = situation;
  const [volume, claim] = [ref, claimRef].map((each) => each && view.objects.get(each));
  const named = volume && claimOf(volume);
  if (volume && named && awaitsReclaim(volume)) return deletedClaimPlan(situation, named);
  const parentAdvice = claim && whyDeletedWithParent(view, claim);
  return parentAdvice
    ? refusal(claim, parentAdvice)
    : withDataLossWarnings(view, nothingToRescuePlan(view, ref), volume ? [volume] : []);
}
