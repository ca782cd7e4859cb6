import { targetOf } from '../actions/action.ts';
import { describeDisk } from '../actions/disks.ts';
import { asAdvice, type Fix } from '../actions/fix.ts';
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
    onNode: { examines: 'object', role: 'beside', find: onLostNode },
    attachment: {
      examines: 'blocker',
      role: 'decides',
      find: (blocker) => blocker.edge === 'attached-by' && onLostNode(blocker),
    },
  },
  article: {
    title: 'It is on a node that is silent or gone',
    meaning:
      'Only the kubelet can confirm that a pod has stopped and its volumes are unmounted, so a pod on a silent node stays even with no finalizers. Neither silence nor a missing Node object shows that the machine is off.',
    confirm: [
      {
        text: "Find the pod's node. It is not found, or its Lease no longer renews. Ready turns Unknown about 50 seconds after the last renewal.",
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
        text: 'Bring back the machine, its network or its kubelet, which then finishes the pod.',
      },
      {
        risk: 'data-loss',
        text: 'Once the machine is known to be off, force-delete the pod, or delete the attachment. If it still runs, so do its containers, and a replacement may write to the same data.',
        commands: [forceDeletePod, 'kubectl delete volumeattachment ATTACHMENT'],
      },
      {
        risk: 'data-loss',
        text: 'Or give up every pod and attachment of that machine at once. Remove the taint before the node returns to service.',
        commands: ['kubectl taint node NODE node.kubernetes.io/out-of-service=nodeshutdown:NoExecute'],
      },
    ],
  },
});

/** `object` is a pod or a VolumeAttachment. */
function onLostNode(subject: Subject): Draft | undefined {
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
    summary:
      'Once you know that the machine is off, delete the attachment, so that the driver detaches the disk.',
    risk: 'data-loss',
    loses: `If the machine still runs, ${volume ? describeDisk(volume) : 'the disk'} is pulled from under it.`,
    actions: [{ do: 'delete', target: targetOf(view, object), force: false }],
  };
  const last = object.body?.pod
    ? [forceDeleteFix(view, object, 'Once you know that the machine is off, force-delete the pod.')]
    : object.deletionTimestamp
      ? []
      : [detach];
  const since = ready?.time ? ` for ${age(view.since(ready.time))}` : '';
  return {
    key: name,
    confidence: heartbeat?.state === 'late' ? 'likely' : 'confirmed',
    summary: `Node ${name} ${gone ? 'no longer exists' : 'has gone silent'}.`,
    subject: { kind: 'Node', name },
    evidence: [
      gone
        ? { text: `There is no Node ${name}. That does not show that the machine is off.`, source: 'nodes' }
        : heartbeat
          ? {
              text: `The kubelet last renewed its Lease ${age(heartbeat.age)} ago, and has missed at least two renewals. The Node still shows Ready=${ready?.status}.`,
              source: `Lease kube-node-lease/${name}`,
            }
          : {
              text: `Ready has been ${ready?.status}${since}: ${ready?.message ?? ready?.reason ?? 'no reason is given'}`,
              source: `Node ${name}`,
            },
    ],
    details: [
      {
        text: `${view.label(object)} is on that node${volume ? `, with ${describeDisk(volume)}` : ''}.`,
        source: view.label(object),
      },
    ],
    fixes: [
      {
        summary: gone
          ? 'Find out whether the machine still runs, and shut it down if so.'
          : 'Bring the node back, so that its kubelet can finish.',
        risk: 'repair',
        prepares: gone,
      },
      // Until Kubernetes gives the node up, its kubelet may only be restarting.
      ...(heartbeat ? last.map((fix) => asAdvice(view, fix)) : last),
    ],
  };
}
