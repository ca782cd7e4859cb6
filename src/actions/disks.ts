import type { DiskAtRisk } from '../model/report.ts';
import type { Disk } from '../safety/disks.ts';
import { isVolume, policyOf } from '../safety/disks.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { type Action, targetOf } from './action.ts';
import { retainCommand } from './kinds/retain.ts';
import { isSnapshot } from './rescuable.ts';
import { dataOf, describeData, describeDisk, storageOf } from './volume-data.ts';

export function describeDestruction(view: View, { lostWith, volume }: Disk): string {
  const [thing, policy] = isSnapshot(lostWith) ? ['snapshot', 'deletion policy'] : ['disk', 'reclaim policy'];
  if (!volume)
    return `The ${thing} of ${view.label(lostWith)} may be destroyed: its ${policy} could not be read.`;
  const { state, text } = dataOf(view, volume);
  if (state === 'gone') return text;
  return state === 'exists'
    ? `The ${describeData(volume)} will be destroyed: its ${policy} is ${policyOf(volume)}.`
    : `The ${describeData(volume)} will be destroyed, if it still exists.`;
}

export const isDiskGone = (view: View, { volume }: Disk): boolean =>
  !!volume && dataOf(view, volume).state === 'gone';

export const volumesOf = (disks: readonly Disk[]): KubeObject[] => [
  ...new Set(disks.flatMap(({ volume }) => volume ?? [])),
];

export const retainAction = (view: View, volume: KubeObject): Action => ({
  do: 'retain',
  target: targetOf(view, volume),
});

export function diskRecord(view: View, { lostWith, claim, volume }: Disk): DiskAtRisk {
  const name = isVolume(lostWith) ? lostWith.name : lostWith.body?.claim?.volume;
  const snapshot = isSnapshot(lostWith);
  const kind = snapshot ? 'VolumeSnapshot' : 'PersistentVolumeClaim';
  const { state = 'exists', text } = volume ? dataOf(view, volume) : {};
  return {
    claim: claim && { kind, namespace: claim.namespace, name: claim.name },
    volume: name,
    ...(volume && storageOf(volume)),
    reclaimPolicy: volume && policyOf(volume),
    snapshot: snapshot || undefined,
    state: state === 'exists' ? undefined : state,
    doubt: text,
    command:
      name && state !== 'gone'
        ? retainCommand({ type: snapshot ? Types.volumeSnapshotContent : Types.volume, name })
        : undefined,
  };
}

export { describeDisk };
