import { inquiryInto } from '../attribution/inquiry.ts';
import { logsNaming } from '../attribution/logs.ts';
import { allPrincipals, goesBy } from '../attribution/principals.ts';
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

/** What is known of the disk behind a PersistentVolume, or of the snapshot behind a VolumeSnapshotContent. */
export type VolumeData =
  { state: 'exists'; text?: undefined } | { state: 'may-be-gone' | 'gone'; text: string };

export function storageOf({ body }: KubeObject): { driver?: string; handle?: string } {
  const { driver, handle } = body?.volume ?? body?.snapshotContent ?? {};
  // An older snapshot file has a content's handle only among its external IDs.
  return {
    driver,
    handle: handle ?? body?.externalIds?.find(({ path }) => path.endsWith('.snapshotHandle'))?.value,
  };
}

export function describeDisk(volume: KubeObject): string {
  const { driver, handle } = storageOf(volume);
  return `${volume.type === Types.volume ? 'volume' : 'VolumeSnapshotContent'} ${volume.name}${handle ? ` (${driver ? `${driver} ` : ''}${handle})` : ''}`;
}

/** As in `disk of volume pv-1 (ebs.csi.aws.com vol-1)`. */
export const describeData = (volume: KubeObject): string =>
  `${volume.type === Types.volume ? 'disk' : 'snapshot'} of ${describeDisk(volume)}`;

/** By the object alone, so never `gone` for a PersistentVolume. */
export function dataByObject(volume: KubeObject): VolumeData {
  if (!(isRetained(volume) ? wasRetainedLate(volume) : isReleased(volume))) return { state: 'exists' };
  const content = volume.body?.snapshotContent;
  if (content && !content.handle && !volume.annotations?.[BEING_CREATED])
    return {
      state: 'gone',
      text: `The ${describeData(volume)} is gone, or was never taken: it has no snapshot handle.`,
    };
  const event = volume.type === Types.volume ? 'the volume was Released' : 'its deletion began';
  return {
    state: 'may-be-gone',
    text: `The ${describeData(volume)} may be gone already: ${event} under policy Delete. Look for ${storageOf(volume).handle ? 'that handle' : 'it'} at the storage provider.`,
  };
}

/** Also reads the provisioner's log, but only for a volume that is in doubt. */
export function dataOf(view: View, volume: KubeObject): VolumeData {
  return view.memoFor(dataOf, volume, (): VolumeData => {
    const known = dataByObject(volume);
    if (known.state !== 'may-be-gone' || !volume.body?.volume?.driver) return known;
    const inquiry = inquiryInto(view, volume, PROVISIONER_FINALIZER, [volume]);
    const containers = inquiry.entry?.controller.containers ?? [];
    const managers = (volume.managers ?? []).filter(({ finalizers }) =>
      finalizers?.includes(PROVISIONER_FINALIZER),
    );
    const proof = allPrincipals(view)
      .filter(
        (each) =>
          templateOf(each.workload)?.containers.some(({ name }) => containers.includes(name)) ||
          [...containers, ...managers.map(({ name }) => name)].some((name) => goesBy(each, name)),
      )
      // Any tenant can name a container so. The line is often there because the provisioner has lost `delete`.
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
      text: `The ${describeData(volume)} is gone: the provisioner has deleted it (${asEvidence(view, proof).source}).`,
    };
  });
}
