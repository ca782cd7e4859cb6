import type { Disk } from '../graph/disks.ts';
import type { DiskAtRisk } from '../model/report.ts';
import { whyHandsOff } from '../snapshot/hands-off.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { type Action, targetOf } from './action.ts';
import { retainCommand } from './kinds/retain.ts';

export function describeDisk(volume: KubeObject): string {
  const { driver, handle } = volume.body?.volume ?? {};
  return `volume ${volume.name}${handle ? ` (${driver ? `${driver} ` : ''}${handle})` : ''}`;
}

export function describeDestruction(view: View, { lostWith, volume }: Disk): string {
  return volume
    ? `The disk of ${describeDisk(volume)} will be destroyed, as its reclaim policy is ${volume.body?.volume?.reclaimPolicy}.`
    : `The disk of ${view.label(lostWith)} may be destroyed: its reclaim policy could not be read.`;
}

export const volumesOf = (disks: readonly Disk[]): KubeObject[] => [
  ...new Set(disks.flatMap(({ volume }) => volume ?? [])),
];

/** A volume that could not be read, or that may not be written to, cannot be retained. */
export const isRetainable = (view: View, { volume, hearsay }: Disk): boolean =>
  !!volume && !hearsay && !whyHandsOff(view, volume);

export const retainAction = (view: View, volume: KubeObject): Action => ({
  do: 'retain',
  target: targetOf(view, volume),
});

export function diskRecord({ lostWith, claim, volume }: Disk): DiskAtRisk {
  const { driver, handle, reclaimPolicy } = volume?.body?.volume ?? {};
  const name = lostWith.type === Types.volume ? lostWith.name : lostWith.body?.claim?.volume;
  return {
    claim: claim && { kind: 'PersistentVolumeClaim', namespace: claim.namespace, name: claim.name },
    volume: name,
    driver,
    handle,
    reclaimPolicy,
    command: name ? retainCommand({ type: Types.volume, name }) : undefined,
  };
}

export { rebindCommand } from './kinds/reserve.ts';
