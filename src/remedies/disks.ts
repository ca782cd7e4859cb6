import { dependentsOf } from '../graph/dependents.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

/** A disk that goes with its claim. Without `volume`, the reclaim policy could not be read. */
export interface Disk {
  claim: KubeObject;
  volume: KubeObject | undefined;
}

export function volumeOf(view: View, object: KubeObject): KubeObject | undefined {
  if (object.type === Types.volume) return object;
  const name = object.body?.claim?.volume ?? object.body?.attachment?.volume;
  if (!name) return undefined;
  view.bodies(Types.volume);
  return view.objects.get({ type: Types.volume, name });
}

export function describeDisk(volume: KubeObject): string {
  const { driver, handle } = volume.body?.volume ?? {};
  return `volume ${volume.name}${handle ? ` (${driver ? `${driver} ` : ''}${handle})` : ''}`;
}

/** The claim's disk, unless it is known to survive the claim. */
export function diskDestroyedWith(view: View, claim: KubeObject): Disk[] {
  view.bodies(Types.claim, claim.namespace);
  const name = claim.body?.claim?.volume;
  if (claim.body && !name) return [];
  const volume = volumeOf(view, claim);
  if (volume?.body) return volume.body.volume?.reclaimPolicy === 'Retain' ? [] : [{ claim, volume }];
  return name && !volume && view.coverage(Types.volume) === 'whole' ? [] : [{ claim, volume: undefined }];
}

/** The disks that are destroyed once this claim, or this pod that holds doomed claims, is gone. */
export function disksFreedBy(view: View, object: KubeObject): Disk[] {
  if (object.type === Types.claim) return diskDestroyedWith(view, object);
  const pod = object.body?.pod;
  if (!pod) return [];
  const namespaceGoes = !!view.objects.get({ type: Types.namespace, name: object.namespace ?? '' })
    ?.deletionTimestamp;
  return [...pod.claims, ...pod.ephemeralClaims].flatMap((name) => {
    const claim = view.objects.get({ type: Types.claim, namespace: object.namespace, name });
    const doomed = claim && (namespaceGoes || claim.deletionTimestamp || pod.ephemeralClaims.includes(name));
    return doomed ? diskDestroyedWith(view, claim) : [];
  });
}

/** The disks of claims that the garbage collector deletes after this object. */
export function disksOwnedBy(view: View, object: KubeObject): Disk[] {
  return dependentsOf(view, object).flatMap((dependent) =>
    dependent.type === Types.claim ? diskDestroyedWith(view, dependent) : [],
  );
}

export function describeDestruction(view: View, { claim, volume }: Disk): string {
  return volume
    ? `The disk of ${describeDisk(volume)} will be destroyed, as its reclaim policy is ${volume.body?.volume?.reclaimPolicy}.`
    : `The disk of ${view.label(claim)} may be destroyed: its reclaim policy could not be read.`;
}
