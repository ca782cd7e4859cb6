import { groupBy } from '../model/group-by.ts';
import type { EdgeType } from '../model/report.ts';
import { Finalizers } from './finalizers.ts';
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';
import type { View } from './view.ts';

interface Wait {
  on: KubeObject;
  type: EdgeType;
}

const waitsOn = (objects: KubeObject[], type: EdgeType): Wait[] => objects.map((on) => ({ on, type }));

export const PROVISIONER_FINALIZER = 'external-provisioner.volume.kubernetes.io/finalizer';

/** The finalizers whose cleanup deletes a disk or a storage snapshot. */
export const DISK_DELETING_FINALIZERS = [
  PROVISIONER_FINALIZER,
  Finalizers.reclaim,
  'snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection',
];

/** Returns the PVCs that a pod blocks. Mirrors podUsesPVC upstream: any scheduled pod counts, even a finished one. */
export function claimsBlockedBy(pod: KubeObject): string[] {
  const facts = pod.body?.pod;
  if (!facts?.node) return [];
  const shutDown = !!pod.deletionTimestamp && pod.gracePeriodSeconds === 0;
  return shutDown ? facts.claims : [...facts.claims, ...facts.ephemeralClaims];
}

export function usersOf(view: View, claim: { namespace?: string; name: string }): KubeObject[] {
  const byClaim = view.memo(`claim users|${claim.namespace}`, () => {
    const pairs = view
      .bodies(Types.pod, claim.namespace)
      .items.flatMap((pod) => claimsBlockedBy(pod).map((name) => ({ name, pod })));
    return groupBy(pairs, ({ name }) => name);
  });
  return byClaim.get(claim.name)?.map(({ pod }) => pod) ?? [];
}

export function attachmentsOf(view: View, volume: KubeObject): Wait[] {
  const byVolume = view.memo('attachments', () =>
    groupBy(view.bodies(Types.attachment).items, (a) => a.body?.attachment?.volume),
  );
  return waitsOn(byVolume.get(volume.name) ?? [], 'attached-by');
}

/** Returns the VolumeSnapshotContent that a VolumeSnapshot is bound to. */
export function boundContentOf(view: View, { body }: KubeObject): KubeObject | undefined {
  const name = body?.references?.find(({ path }) => path === 'status.boundVolumeSnapshotContentName')?.name;
  if (name) view.bodies(Types.volumeSnapshotContent);
  return name ? view.objects.get({ type: Types.volumeSnapshotContent, name }) : undefined;
}

/** Returns the CSI driver of a PV, PVC, VolumeAttachment, VolumeSnapshot or VolumeSnapshotContent. */
export function driverOf(view: View, object: KubeObject | undefined): string | undefined {
  const { claim, volume, attachment, snapshotContent } = object?.body ?? {};
  if (object?.type === Types.volumeSnapshot) return driverOf(view, boundContentOf(view, object));
  if (!claim?.volume) return (volume ?? attachment ?? snapshotContent)?.driver;
  view.bodies(Types.volume);
  return driverOf(view, view.objects.get({ type: Types.volume, name: claim.volume }));
}

function boundClaimOf(view: View, volume: KubeObject): Wait[] {
  const reference = volume.body?.volume?.claim;
  const claim = reference && view.objects.get({ type: Types.claim, ...reference });
  return claim && (!reference.uid || reference.uid === claim.uid) ? waitsOn([claim], 'bound-to') : [];
}

function objectsReferencing(view: View, type: string, source: KubeObject, path: RegExp): KubeObject[] {
  const kind = view.nameOf(source).kind.toLowerCase();
  return view
    .bodies(type, source.namespace)
    .items.filter((object) =>
      object.body?.references?.some(
        (ref) => ref.name === source.name && path.test(ref.path) && ref.kind.toLowerCase() === kind,
      ),
    );
}

/** Returns the objects that a storage finalizer waits for. Undefined for any other finalizer. */
export function storageWaits(view: View, object: KubeObject, finalizer: string): Wait[] | undefined {
  if (finalizer === Finalizers.claim) return waitsOn(usersOf(view, object), 'used-by');
  if (finalizer === Finalizers.volume) return boundClaimOf(view, object);
  if (object.type === Types.volume) {
    if (finalizer.startsWith('external-attacher/')) return attachmentsOf(view, object);
    if (DISK_DELETING_FINALIZERS.includes(finalizer))
      return [...boundClaimOf(view, object), ...attachmentsOf(view, object)];
  }
  if (finalizer.endsWith('.storage.kubernetes.io/pvc-as-source-protection')) {
    const snapshots = objectsReferencing(view, Types.volumeSnapshot, object, /^spec\.source/);
    return waitsOn(
      snapshots.filter((snapshot) => snapshot.body?.switches?.['status.readyToUse'] !== true),
      'used-by',
    );
  }
  const isSource = /\.storage\.kubernetes\.io\/(cloning|volumesnapshot-as-source)-protection$/.test(
    finalizer,
  );
  // snapshot-controller does not touch the content while a restore is pending. After that it waits for the content.
  if (!isSource && finalizer !== 'snapshot.storage.kubernetes.io/volumesnapshot-bound-protection')
    return undefined;
  const copies = objectsReferencing(view, Types.claim, object, /^spec\.dataSource/).filter(
    (claim) => !claim.body?.claim?.volume,
  );
  return isSource || copies.length > 0 ? waitsOn(copies, 'used-by') : undefined;
}
