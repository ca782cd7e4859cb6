import { objectPath } from '../api/ref.ts';
import { manifest } from '../manifests/core.ts';
import { node } from './heartbeat.ts';

export const defaultNode = 'worker-1';

/** A pod's `affinity` for one node. Unlike `nodeName`, it lets a replacement land elsewhere after a drain. */
export function preferNode(name) {
  const preference = {
    matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [name] }],
  };
  return { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] } };
}

const anyNodeMatches = ([label, value]) => label === 'kubernetes.io/os' && value === 'linux';

/** Binds a pod to the node it prefers, or else the default one. A `nodeSelector` may ask only for Linux. */
export async function schedule(api, pod) {
  if (pod.spec.schedulingGates?.length > 0) return true;
  if (!Object.entries(pod.spec.nodeSelector ?? {}).every(anyNodeMatches))
    return pod.status.conditions ? true : markUnschedulable(api, pod);

  const [term] = pod.spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
  const preferred = term && (await api.get(node(term.preference.matchExpressions[0].values[0])));
  const name = preferred && !preferred.spec.unschedulable ? preferred.metadata.name : defaultNode;
  const binding = manifest('v1', 'Binding', undefined, pod.metadata.name, { target: { kind: 'Node', name } });
  return api.request('POST', objectPath(pod, 'binding'), binding);
}

function markUnschedulable(api, pod) {
  const message = "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.";
  const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }];
  return api.patch(pod, { status: { conditions } }, 'status');
}
