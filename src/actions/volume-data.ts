import { buildInquiry } from '../attribution/inquiry.ts';
import { logsNaming } from '../attribution/logs.ts';
import { allPrincipals, usesName } from '../attribution/principals.ts';
import { driverOfPrincipal } from '../attribution/sidecars.ts';
import { saysDiskDeleted } from '../messages/kubernetes.ts';
import { asEvidence } from '../messages/statements.ts';
import { rolesAllow } from '../rbac/grants.ts';
import { isRetained } from '../safety/disks.ts';
import { templateOf } from '../snapshot/facts.ts';
import { BEING_CREATED, isReleased, wasRetainedLate } from '../snapshot/reclaim.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { PROVISIONER_FINALIZER } from '../snapshot/storage.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

/** The known state of the disk behind a PV, or of the snapshot behind a VolumeSnapshotContent. */
export type VolumeData =
  { state: 'exists'; text?: undefined } | { state: 'may-be-gone' | 'gone'; text: string };

export function storageOf({ body }: KubeObject): { driver?: string; handle?: string } {
  const { driver, handle } = body?.volume ?? body?.snapshotContent ?? {};
  // In an older stuckctl snapshot, a VolumeSnapshotContent's handle is only in `externalIds`.
  return {
    driver,
    handle: handle ?? body?.externalIds?.find(({ path }) => path.endsWith('.snapshotHandle'))?.value,
  };
}

export function describeDisk(volume: KubeObject): string {
  const { driver, handle } = storageOf(volume);
  return `${volume.type === Types.volume ? 'PV' : 'VolumeSnapshotContent'} ${volume.name}${handle ? ` (${driver ? `${driver} ` : ''}${handle})` : ''}`;
}

/** Returns a phrase such as `disk of PV pv-1 (ebs.csi.aws.com vol-1)`. */
export const describeData = (volume: KubeObject): string =>
  `${volume.type === Types.volume ? 'disk' : 'snapshot'} of ${describeDisk(volume)}`;

/** Returns the state of the data, judging by the object alone. The result is never `gone` for a PV. */
export function dataFromObject(volume: KubeObject): VolumeData {
  if (!(isRetained(volume) ? wasRetainedLate(volume) : isReleased(volume))) return { state: 'exists' };
  const content = volume.body?.snapshotContent;
  if (content && !content.handle && !volume.annotations?.[BEING_CREATED])
    return {
      state: 'gone',
      text: `The ${describeData(volume)} was deleted or never taken: it has no snapshot handle.`,
    };
  const event = volume.type === Types.volume ? 'the PV was Released' : 'its deletion began';
  return {
    state: 'may-be-gone',
    text: `The ${describeData(volume)} may already be destroyed: ${event} under policy Delete. Look for ${storageOf(volume).handle ? 'that handle' : 'it'} at the storage provider.`,
  };
}

/** Returns the state of the data. If the disk may already be destroyed, also checks the provisioner's log. */
export function dataOf(view: View, volume: KubeObject): VolumeData {
  return view.memoFor(dataOf, volume, (): VolumeData => {
    const known = dataFromObject(volume);
    if (known.state !== 'may-be-gone' || !volume.body?.volume?.driver) return known;
    const inquiry = buildInquiry(view, volume, PROVISIONER_FINALIZER, [volume]);
    const containers = inquiry.entry?.controller.containers ?? [];
    const managers = (volume.managers ?? []).filter(({ finalizers }) =>
      finalizers?.includes(PROVISIONER_FINALIZER),
    );
    const proof = allPrincipals(view)
      .filter(
        (each) =>
          templateOf(each.workload)?.containers.some(({ name }) => containers.includes(name)) ||
          [...containers, ...managers.map(({ name }) => name)].some((name) => usesName(each, name)),
      )
      // Require RBAC, since any tenant can use that container name. A broken provisioner often lacks only `delete`.
      .filter(({ user }) =>
        ['delete', 'update', 'patch'].some((verb) =>
          rolesAllow(view, { user, verb, group: '', resource: Types.volume }),
        ),
      )
      .filter((each) => driverOfPrincipal(view, inquiry, each)?.own !== false)
      .flatMap((each) => logsNaming(view, each, volume))
      .findLast(
        ({ text, time }) => saysDiskDeleted(text) && !(view.since(time) > view.since(volume.createdAt)),
      );
    if (!proof) return known;
    return {
      state: 'gone',
      text: `The ${describeData(volume)} was deleted by the provisioner (${asEvidence(view, proof).source}).`,
    };
  });
}
