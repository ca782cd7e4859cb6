import { ORDINAL } from '../../attribution/lease-holders.ts';
import { claimOf, isRetained } from '../../safety/disks.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { selects } from '../../snapshot/selector.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { type LeftoverCandidate, readDetails } from './candidate.ts';
import type { DeletedSet } from './deleted-set.ts';

/** Returns the volumeClaimTemplate from a PVC name of the form `TEMPLATE-STATEFULSET-ORDINAL`. */
export function claimTemplateOf({ name }: KubeObject, statefulSet: string): string | undefined {
  const stem = name.replace(ORDINAL, '');
  return stem !== name && stem.endsWith(`-${statefulSet}`)
    ? stem.slice(0, -statefulSet.length - 1)
    : undefined;
}

export function claimsOfStatefulSets(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  return deleted.workloads.flatMap((set) => {
    if (set.type !== Types.statefulSet) return [];
    const claims = view.objects.select(Types.claim, set.namespace, (each) => !deleted.has(each));
    return claims.flatMap((object) => {
      const template = claimTemplateOf(object, set.name);
      if (!template) return [];
      readDetails(view, [object]);
      // `data-my-db-0` matches both `db` and `my-db`. A PVC gets the labels of its StatefulSet's selector.
      const own = Object.entries(set.body?.workload?.template.labels ?? {}).filter(
        ([key]) => object.labels?.[key],
      );
      const isOurs =
        own.length > 0
          ? selects({ matchLabels: Object.fromEntries(own) }, object.labels)
          : !template.includes('-');
      return isOurs
        ? { object, reason: `A PVC of ${view.label(set)}. Kubernetes keeps a StatefulSet's PVCs.` }
        : [];
    });
  });
}

/** Returns the PVs and VolumeSnapshotContents that outlive their PVC or VolumeSnapshot. */
export function leftoverVolumes(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  const claimed = new Set([...deleted.refs.values()].map(({ type }) => type));
  const pairs = [
    [Types.volume, Types.claim],
    [Types.volumeSnapshotContent, Types.volumeSnapshot],
  ] as const;
  return pairs
    .flatMap(([type, claim]) =>
      claimed.has(claim) || deleted.namespaces.size > 0 ? view.bodies(type).items : [],
    )
    .flatMap((object) => {
      const claim = claimOf(object);
      const { volume, snapshotContent } = object.body ?? {};
      // Without a UID, the volume is only reserved for a future claim.
      const uid = volume?.claim?.uid ?? snapshotContent?.snapshotUid;
      const boundClaim = claim && view.objects.get(claim);
      if (!claim || !uid || !deleted.hasRef(claim) || (boundClaim?.uid === uid && !deleted.has(boundClaim)))
        return [];
      const why = isRetained(object)
        ? 'its policy is Retain'
        : volume?.phase === 'Failed'
          ? 'it could not be reclaimed'
          : volume?.phase === 'Released' && 'its provisioner has not deleted it yet';
      return why ? { object, reason: `Was bound to ${view.label(claim)}, and ${why}.` } : [];
    });
}
