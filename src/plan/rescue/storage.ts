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

/** A PVC and its volume are rescued as a pair, whichever was named: neither is of use without the other. */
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
    (first?.tasks.length === 0 && 'Its volume has to be rescued first.');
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
  // A volume goes on naming a claim that has gone, and a namesake of that may have another volume.
  return [claim && known(claim)?.body?.claim?.volume === ref.name ? claim : undefined, ref];
}

function whyNoVolume(view: View, volume: ObjectRef): Advice {
  return view.isAbsent(volume)
    ? { text: `Its volume ${volume.name} no longer exists, so there is nothing to bind it to.` }
    : {
        text: `Its volume ${volume.name} could not be read, so its disk cannot be kept. Ask your cluster's admin to run this rescue, and first of all:`,
        commands: [retainCommand(volume)],
      };
}

function keptAdvice(volume: KubeObject): Advice[] {
  const text = `The reclaim policy of ${describeDisk(volume)} is Retain.`;
  // Under Delete, a Released volume would lose its disk at once.
  if (isRetained(volume) || awaitsReclaim(volume)) return [{ text }];
  const back = mergePatch(volume, RECLAIM_POLICY, policyOf(volume));
  return [{ text: `${text} To have its disk destroyed with its PVC again, as before:`, commands: [back] }];
}

type Own = Pick<Particulars, 'summary' | 'before' | 'warnings'> & Partial<Particulars>;

/** If its PVC is rescued next, that waits for the binding. */
function forVolume(view: View, { object }: Patient, claim: Patient | undefined): Own {
  return {
    summary: `Let ${view.label(object)} go, and create it again for the same disk.`,
    before: [],
    warnings: [],
    ...(claim && { binding: undefined, afterwards: [] }),
  };
}

function forClaim(view: View, { object, isThere }: Patient, volume: KubeObject | undefined): Own {
  const claim = targetOf(view, object);
  const others = (isThere ? (object.finalizers ?? []) : []).filter((name) => name !== Finalizers.claim);
  return {
    summary: `Let ${view.label(object)} go, and create it again${volume ? ' on the same disk. Its pods run on' : ''}.`,
    before: volume ? [{ do: 'reserve', target: targetOf(view, volume), claim }] : [],
    warnings: [
      others.length > 0
        ? `Whoever handles ${listOf(others)} may have acted on the deletion already.`
        : undefined,
    ],
  };
}

/** A PVC that has gone cannot come back without a backup, but its disk may still be there to keep. */
function goneClaimPlan(situation: Situation, ref: ObjectRef): RescuePlan {
  const { view } = situation;
  const namesake = view.objects.get(ref);
  const volumes = view.bodies(Types.volume).items.filter((volume) => {
    const named = volume.body?.volume?.claim;
    // A StatefulSet makes a new PVC at once. Beside that, only a disk that is being destroyed is news.
    return (
      named?.namespace === ref.namespace &&
      named?.name === ref.name &&
      (!namesake || (named.uid !== namesake.uid && dataOf(view, volume).state !== 'exists'))
    );
  });
  if (volumes.length === 0) return withoutPatient(view, ref);
  const gone = `It has gone${namesake ? ', and a new PVC has its name' : ''}.`;
  const left = volumes.filter((volume) => dataOf(view, volume).state !== 'gone');
  if (left.length === 0) return refusalRetaining(view, ref, volumes, { text: gone });
  // Retain alone would let a terminating volume go.
  const replaced = left.filter((each) => each.deletionTimestamp).map((each) => storagePlan(situation, each));
  const staying = volumes.filter((each) => !each.deletionTimestamp);
  const { commands, doubts } = rebinding(
    view,
    left.map((each) => (each.deletionTimestamp ? { ...each, deletionTimestamp: undefined } : each)),
  );
  const text = `${gone} Once ${listOf(left.map(describeDisk))} has reclaim policy Retain, run this, and create the PVC again with spec.volumeName set to it:`;
  const { verdicts } = refusal(ref, ...dataDoubts(view, volumes), { text, commands }, ...doubts);
  return {
    tasks: [
      ...retentionTask(view, retainable(view, staying), [ref]),
      ...replaced.flatMap(({ tasks }) => tasks),
    ],
    verdicts: [...replaced.flatMap((plan) => plan.verdicts), ...verdicts],
  };
}

/** A volume that nobody has deleted still loses its disk with its PVC. */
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
