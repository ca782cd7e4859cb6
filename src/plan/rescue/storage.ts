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
  dataDoubts,
  rebinding,
  refusalRetaining,
  retainable,
  retentionTask,
  withDataDoubts,
} from './disks.ts';
import { whyDoomed } from './obstacles.ts';
import { type Particulars, type Patient, patientAt, replacementPlan, withoutPatient } from './replacement.ts';
import { type Advice, type RescuePlan, refusal, type Situation } from './task.ts';

/** Plans the rescue of a PVC and its PV together, whichever was named, because neither is useful alone. */
export function storagePlan(situation: Situation, ref: ObjectRef): RescuePlan {
  const { view } = situation;
  const known = (each: ObjectRef): KubeObject | undefined =>
    patientAt(situation, each)?.object ?? view.fetch(each);
  const [claimRef, volumeRef] = pairOf(ref, known);
  const [claim, volume] = [claimRef, volumeRef].map((each) => each && patientAt(situation, each));
  if (!claim && !volume)
    return ref.type === Types.claim
      ? goneClaimPlan(situation, ref)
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
  return withDataDoubts(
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

type Own = Pick<Particulars, 'summary' | 'before' | 'warnings'> & Partial<Particulars>;

/** Returns the details of a PV's rescue. If its PVC is rescued next, the PVC's step waits for the binding. */
function forVolume(view: View, { object }: Patient, claim: Patient | undefined): Own {
  return {
    summary: `Recreate ${view.label(object)} on the same disk.`,
    before: [],
    warnings: [],
    ...(claim && { binding: undefined, afterwards: [] }),
  };
}

function forClaim(view: View, { object, isThere }: Patient, volume: KubeObject | undefined): Own {
  const claim = targetOf(view, object);
  const others = (isThere ? (object.finalizers ?? []) : []).filter((name) => name !== Finalizers.claim);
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
function goneClaimPlan(situation: Situation, ref: ObjectRef): RescuePlan {
  const { view } = situation;
  const namesake = view.objects.get(ref);
  const volumes = view.bodies(Types.volume).items.filter((volume) => {
    const named = volume.body?.volume?.claim;
    // A StatefulSet creates a new PVC at once. If it has, report only a disk that is being destroyed.
    return (
      named?.namespace === ref.namespace &&
      named?.name === ref.name &&
      (!namesake || (named.uid !== namesake.uid && dataOf(view, volume).state !== 'exists'))
    );
  });
  if (volumes.length === 0) return withoutPatient(view, ref);
  const gone = `The original PVC no longer exists${namesake ? ', and a new PVC has its name' : ''}.`;
  const left = volumes.filter((volume) => dataOf(view, volume).state !== 'gone');
  if (left.length === 0) return refusalRetaining(view, ref, volumes, { text: gone });
  // Retain alone would let a terminating PV finish deleting, so recreate the PV too.
  const replaced = left.filter((each) => each.deletionTimestamp).map((each) => storagePlan(situation, each));
  const staying = volumes.filter((each) => !each.deletionTimestamp);
  const { commands, doubts } = rebinding(
    view,
    left.map((each) => (each.deletionTimestamp ? { ...each, deletionTimestamp: undefined } : each)),
  );
  const text = `${gone} Once ${listOf(left.map(describeDisk))} ${left.length === 1 ? 'has' : 'have'} reclaim policy Retain, run this, then recreate the PVC with spec.volumeName set to the PV:`;
  const { verdicts } = refusal(ref, ...dataDoubts(view, volumes), { text, commands }, ...doubts);
  return {
    tasks: [
      ...retentionTask(view, retainable(view, staying), [ref]),
      ...replaced.flatMap(({ tasks }) => tasks),
    ],
    verdicts: [...replaced.flatMap((plan) => plan.verdicts), ...verdicts],
  };
}

/** Returns the plan for a PV that is not terminating. Its disk can still be destroyed when its PVC is deleted. */
function liveVolumePlan(situation: Situation, ref: ObjectRef, claimRef: ObjectRef | undefined): RescuePlan {
  const { view } = situation;
  const [volume, claim] = [ref, claimRef].map((each) => each && view.objects.get(each));
  const named = volume && claimOf(volume);
  if (volume && named && awaitsReclaim(volume)) return goneClaimPlan(situation, named);
  const doomed = claim && whyDoomed(view, claim);
  return doomed
    ? refusal(claim, doomed)
    : withDataDoubts(view, withoutPatient(view, ref), volume ? [volume] : []);
}
