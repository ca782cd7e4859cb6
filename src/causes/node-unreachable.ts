import { targetOf } from '../actions/action.ts';
import { describeDisk } from '../actions/disks.ts';
import { asManualFix, type Fix } from '../actions/fix.ts';
import { forceDeleteFix } from '../actions/force-delete.ts';
import { volumeOf } from '../safety/disks.ts';
import { conditionOf, nodeNamed } from '../snapshot/facts.ts';
import { heartbeatOf, isKubeletAlive } from '../snapshot/nodes.ts';
import { Types } from '../snapshot/types.ts';
import { age } from '../text/phrases.ts';
import { forceDeletePod, showNode } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import { isLate, type Subject } from './subjects.ts';

export const nodeUnreachable = defineCause({
  code: 'node-unreachable',
  title: 'Node is unreachable',
  rules: {
    onNode: { examines: 'object', role: 'beside', find: onUnreachableNode },
    attachment: {
      examines: 'blocker',
      role: 'decides',
      find: (blocker) => blocker.edge === 'attached-by' && onUnreachableNode(blocker),
    },
  },
  article: {
    title: 'The node is unreachable or was deleted',
    meaning:
      'Only the kubelet can confirm that a pod has stopped, so a pod on an unreachable node remains even without finalizers. An unreachable or deleted Node may still be running.',
    confirm: [
      {
        text: "Find the pod's node. Either the Node is not found, or its Lease is no longer renewed. Ready becomes Unknown about 50 seconds after the last renewal.",
        commands: [
          'kubectl get pod POD -n NAMESPACE -o wide',
          showNode,
          "kubectl get lease NODE -n kube-node-lease -o jsonpath='{.spec.renewTime}'",
        ],
      },
      { text: 'Check at the provider or console whether the machine is running.' },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Restore the machine, its network or its kubelet.',
      },
      {
        risk: 'data-loss',
        text: 'Once the machine is off, force-delete the pod or delete the VolumeAttachment. On a running machine, this risks two writers.',
        commands: [forceDeletePod, 'kubectl delete volumeattachment ATTACHMENT'],
      },
      {
        risk: 'data-loss',
        text: 'Or taint the powered-off node out-of-service, releasing all its pods and volumes. Remove the taint before reuse.',
        commands: ['kubectl taint node NODE node.kubernetes.io/out-of-service=nodeshutdown:NoExecute'],
      },
    ],
  },
});

/** `object` is a pod or a VolumeAttachment. */
function onUnreachableNode(subject: Subject): Draft | undefined {
  const { view, object, stuckAfter = 0 } = subject;
  const name = object.body?.pod?.node ?? object.body?.attachment?.node;
  if (!name) return undefined;
  const node = nodeNamed(view, name);
  const ready = conditionOf(node, 'Ready');
  const gone = !node && view.isAbsent({ type: Types.node, name });
  if (!gone && (!ready || isKubeletAlive(view, name))) return undefined;
  const heartbeat = gone || ready?.status === 'Unknown' ? undefined : heartbeatOf(view, name);
  // A kubelet that restarts misses a few renewals too.
  if (heartbeat && heartbeat.age < stuckAfter && !isLate(subject)) return undefined;

  const volume = volumeOf(view, object);
  const detach: Fix = {
    summary: 'Confirm that the machine is off, then delete the VolumeAttachment to detach the disk.',
    risk: 'data-loss',
    loses: `If the machine is still running, ${volume ? describeDisk(volume) : 'the disk'} is detached while in use.`,
    actions: [{ do: 'delete', target: targetOf(view, object), force: false }],
  };
  const last = object.body?.pod
    ? [forceDeleteFix(view, object, 'Confirm that the machine is off, then force-delete the pod.')]
    : object.deletionTimestamp
      ? []
      : [detach];
  const since = ready?.time ? ` for ${age(view.since(ready.time))}` : '';
  return {
    key: name,
    confidence: heartbeat?.state === 'late' ? 'likely' : 'confirmed',
    summary: `Node ${name} ${gone ? 'no longer exists' : 'has stopped reporting'}.`,
    subject: { kind: 'Node', name },
    evidence: [
      gone
        ? { text: `Node ${name} does not exist, but its machine may still be running.`, source: 'nodes' }
        : heartbeat
          ? {
              text: `The kubelet last renewed its Lease ${age(heartbeat.age)} ago, and missed at least 2 renewals. The Node still shows Ready=${ready?.status}.`,
              source: `Lease kube-node-lease/${name}`,
            }
          : {
              text: `Ready has been ${ready?.status}${since}: ${ready?.message ?? ready?.reason ?? 'no reason given'}`,
              source: `Node ${name}`,
            },
    ],
    details: [
      {
        text: `${view.label(object)} is on the node${volume ? `, with ${describeDisk(volume)}` : ''}.`,
        source: view.label(object),
      },
    ],
    fixes: [
      {
        summary: gone
          ? "Check whether the node's machine is still running. If so, shut it down."
          : 'Bring the node back, so that its kubelet can clean up.',
        risk: 'repair',
        prepares: gone,
      },
      // Until Kubernetes marks the node unreachable, its kubelet may only be restarting.
      ...last.map((fix) => ({ ...(heartbeat ? asManualFix(view, fix) : fix), followsPrevious: gone })),
    ],
  };
}
