import { eventsNaming } from './events.ts';
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';
import type { View } from './view.ts';

const SCALING_EVENTS = ['ScalingReplicaSet', 'SuccessfulDelete'];

/** Returns kube-controller-manager's oldest write: the status entry. Its other entry also changes with annotations. */
const statusTimeOf = ({ managers = [] }: KubeObject): string | undefined =>
  managers.flatMap(({ name, time }) => (name === 'kube-controller-manager' && time ? time : [])).sort()[0];

/**
 * Returns when a workload with 0 replicas last had a pod. A write to the scale subresource records no time, so use the
 * workload's Events, which expire, and the status of its ReplicaSets, or else its own status.
 */
export function stoppedAt(view: View, workload: KubeObject): string | undefined {
  if (workload.body?.workload?.replicas !== 0) return undefined;
  const sets = view.objects
    .select(
      Types.replicaSet,
      workload.namespace,
      ({ owners }) => !!owners?.some(({ uid }) => uid === workload.uid),
    )
    .flatMap((set) => view.fetch(set) ?? []);
  const written = sets.map(statusTimeOf);
  const events = eventsNaming(view, workload).flatMap(({ body }) =>
    body?.event?.about.uid === workload.uid && SCALING_EVENTS.includes(body.event.reason)
      ? body.event.time
      : [],
  );
  return [...events, ...(written.length > 0 && written.every(Boolean) ? written : [statusTimeOf(workload)])]
    .flatMap((time) => time ?? [])
    .sort()
    .at(-1);
}
