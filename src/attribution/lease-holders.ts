import { groupBy } from '../model/group-by.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

/** The pod that holds a Lease. The pod may no longer exist. */
export interface LeaseHolder {
  /** The pod's name. */
  name: string;
  namespace: string | undefined;
  pod: KubeObject | undefined;
  /** The name of the workload that created the pod. */
  workload: string;
}

/** The suffix that a Deployment, DaemonSet or StatefulSet gives its pods. Random parts have no vowels. */
const POD_SUFFIX = /-(?:(?:[b-df-hj-np-tv-z0-9]{4,10}-)?[b-df-hj-np-tv-z0-9]{5}|\d{1,4})$/;

export const ORDINAL = /-\d{1,4}$/;

/** Returns the workload name in a generated pod name; undefined if the name does not look generated. */
export function workloadNameFromPodName(pod: string): string | undefined {
  return POD_SUFFIX.test(pod) ? pod.replace(POD_SUFFIX, '') : undefined;
}

export function isPodOf(pod: string, workload: string): boolean {
  return pod.startsWith(workload) && POD_SUFFIX.exec(pod.slice(workload.length))?.index === 0;
}

/** Returns the name of the pod's workload. A ReplicaSet or Job is named after its owner, plus one suffix. */
export function ownerNameOf(pod: KubeObject): string | undefined {
  const { kind, name } = pod.owners?.[0] ?? {};
  return kind === 'ReplicaSet' || kind === 'Job' ? name?.replace(/-[a-z0-9]+$/, '') : name;
}

function findByName(
  view: View,
  type: string,
  name: string,
  namespace: string | undefined,
): KubeObject | undefined {
  const alike =
    view.memo(`by name|${type}`, () => groupBy(view.objects.select(type), (each) => each.name)).get(name) ??
    [];
  // Only a random suffix makes a name unique in the cluster: any namespace can have a `manager-0`.
  const unique = alike.length === 1 && !ORDINAL.test(name) && (type !== Types.pod || POD_SUFFIX.test(name));
  return alike.find((each) => each.namespace === namespace) ?? (unique ? alike[0] : undefined);
}

/** Resolves holderIdentity to a pod. Election libraries use the hostname (the pod's name) plus a suffix. */
export function leaseHolderOf(view: View, lease: KubeObject): LeaseHolder | undefined {
  const parts = (lease.body?.lease?.holder?.split('_')[0] ?? '').slice(0, 253).split('-');
  const names = parts.map((_, index) => parts.slice(0, parts.length - index).join('-'));
  for (const name of names) {
    const pod = findByName(view, Types.pod, name, lease.namespace);
    if (pod)
      return {
        name,
        namespace: pod.namespace,
        pod,
        workload: ownerNameOf(pod) ?? workloadNameFromPodName(name) ?? name,
      };
  }
  const name = names.find(workloadNameFromPodName);
  // A hostNetwork pod has its node's name as hostname.
  if (!name || names.some((each) => view.objects.get({ type: Types.node, name: each }))) return undefined;
  // The Lease may be in another namespace than its holder. The ReplicaSet outlives the pod, so look for that.
  const owner = findByName(view, Types.replicaSet, name.slice(0, name.lastIndexOf('-')), lease.namespace);
  const workload = owner?.owners?.[0]?.name ?? workloadNameFromPodName(name) ?? name;
  return { name, namespace: owner?.namespace ?? lease.namespace, pod: undefined, workload };
}
