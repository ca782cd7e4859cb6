import { retainAction, volumesOf } from '../actions/disks.ts';
import { rebindCommand } from '../actions/kinds/reserve.ts';
import { retainCommand } from '../actions/kinds/retain.ts';
import { dataOf, describeData } from '../actions/volume-data.ts';
import type { Diagnosis } from '../diagnosis/diagnose.ts';
import type { Footprint } from '../safety/footprint.ts';
import { disksLost, mayHideMore } from '../safety/footprint.ts';
import { whyHandsOff } from '../snapshot/hands-off.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { count, listOf, sentences } from '../text/phrases.ts';
import { type Policy, whyHeldBack } from './policy.ts';
import { plainStep, type Refused, type Step } from './step.ts';

/** Holds back a step that may destroy a disk despite --retain-volumes. No --max-risk overrides that flag. */
export function whyDiskNotRetained(
  view: View,
  { retainVolumes }: Policy,
  follows: Footprint,
): Step['heldBack'] {
  if (!retainVolumes) return undefined;
  const lost = disksLost(follows, true).map(({ lostWith }) => view.label(lostWith));
  if (lost.length === 0 && !mayHideMore(view, follows)) return undefined;
  const danger =
    lost.length > 0
      ? `This step would destroy the disk of ${listOf(lost)}, which is not retained.`
      : `This step may destroy a disk that cannot be retained: ${listOf(follows.unread)} could not be listed.`;
  return {
    reason: `${danger} Set the policy to Retain yourself. Once every disk is safe, rerun without --retain-volumes.`,
  };
}

/** Adds the --retain-volumes step, for every disk that a deletion in scope or any step would destroy. */
export function withRetention(
  diagnosis: Diagnosis,
  policy: Policy,
  steps: Step[],
): { steps: Step[]; refusals: Refused[] } {
  if (!policy.retainVolumes) return { steps, refusals: [] };
  const { view, stakes } = diagnosis;
  const relied = new Set(steps.flatMap(({ retains }) => retains));
  const atRisk = new Set([
    ...volumesOf(stakes.disks),
    ...relied,
    ...steps.flatMap(({ destroys }) => destroys),
  ]);
  const refusals = unreadRefusals(diagnosis);
  const volumes = [...atRisk].filter((volume) => {
    const reason =
      whyHandsOff(view, volume) ??
      (relied.has(volume) ? undefined : stakes.whyMessageOnly(volume)) ??
      (policy.saved && !policy.saved.stepWith(retainAction(view, volume))
        ? 'The change is not in the saved plan.'
        : undefined);
    if (reason)
      refusals.push({
        reason: `${view.label(volume)} is not switched to Retain. ${reason} To keep its data, run this command.`,
        command: retainCommand(volume),
      });
    return !reason;
  });
  if (volumes.length === 0) return { steps, refusals };
  const step = retentionOf(view, volumes);
  const retention = {
    ...step,
    reason: `${step.reason} The commands to reuse the data are printed at the end.`,
    heldBack: whyHeldBack(diagnosis, policy, step),
  };
  const behind = (each: Step): Step =>
    !each.heldBack && each.retains.length > 0 ? { ...each, after: [...each.after, retention.key] } : each;
  return { steps: [retention, ...steps.map(behind)], refusals };
}

export function retentionOf(view: View, volumes: KubeObject[]): Step {
  const disks = volumes.filter(({ type }) => type === Types.volume).length;
  return plainStep({
    origin: 'retention',
    actions: volumes.map((volume) => retainAction(view, volume)),
    risk: 'repair',
    key: 'retention',
    summary: `Switch ${listOf([disks > 0 && count(disks, 'PV'), disks < volumes.length && count(volumes.length - disks, 'VolumeSnapshotContent')].filter((text) => text !== false))} to ${disks === 0 ? 'deletion ' : disks === volumes.length ? 'reclaim ' : ''}policy Retain.`,
    reason: 'You asked to keep the data, which would otherwise be destroyed.',
    warning: sentences(
      volumes.map((volume) => dataOf(view, volume).text),
      20,
    ),
    loses: sentences(
      volumes.flatMap((volume) => {
        const { state } = dataOf(view, volume);
        const condition = state === 'exists' ? '' : ', if it still exists,';
        return state === 'gone'
          ? []
          : `The ${describeData(volume)}${condition} is kept until you delete it yourself.`;
      }),
      20,
    ),
    rebind: volumes
      .filter(({ type, deletionTimestamp }) => type === Types.volume && !deletionTimestamp)
      .map(rebindCommand),
  });
}

function unreadRefusals({ view, stakes }: Diagnosis): Refused[] {
  const unread = stakes.disks.flatMap(({ lostWith, volume }) => (volume ? [] : view.label(lostWith)));
  return unread.length > 0
    ? [
        {
          reason: `--retain-volumes cannot keep the disk of ${listOf(unread, unread.length)}: the volume could not be read. Rerun as a user who can list and patch persistentvolumes.`,
        },
      ]
    : [];
}
