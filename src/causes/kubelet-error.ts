import { kubectl } from '../actions/command.ts';
import { asManualFix, type Fix } from '../actions/fix.ts';
import { forceDeleteFix } from '../actions/force-delete.ts';
import {
  asEvidence,
  isSinceDeletion,
  newestFirst,
  type Statement,
  statementsOn,
} from '../messages/statements.ts';
import { matchesTopic } from '../messages/topics.ts';
import { conditionOf, graceLeft, hasExited, nodeNamed, overdueMs, sinceDeletion } from '../snapshot/facts.ts';
import { heartbeatOf, isKubeletAlive } from '../snapshot/nodes.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { age, listOf } from '../text/phrases.ts';
import { forceDeletePod, showNode } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { normalizeMessage } from './controller.ts';
import type { Draft } from './finding.ts';
import {
  csiDriversOf,
  pluginMissingForAttachment,
  pluginMissingForPod,
} from './kubelet-error/node-plugin.ts';
import { isLate, type Subject } from './subjects.ts';

export const kubeletError = defineCause({
  code: 'kubelet-error',
  title: 'Kubelet cannot clean up the pod',
  possibleTitle: 'Kubelet may be unable to clean up',
  rules: {
    notReady: { examines: 'object', role: 'beside', find: onNotReadyNode },
    // A node may have lost its plugins because it is not ready, so report that instead.
    plugin: {
      examines: 'object',
      role: 'beside',
      find: (subject, earlier) => earlier.length === 0 && pluginMissingForPod(subject),
    },
    attachment: { examines: 'blocker', role: 'decides', find: pluginMissingForAttachment },
    teardown: { examines: 'object', role: 'otherwise', find: failedTeardown },
  },
  article: {
    title: 'The kubelet is running but cannot tear down the pod',
    meaning:
      "The kubelet cannot stop a container, remove the pod's network or unmount a volume, even after the grace period. The container runtime may be down, or a CSI node plugin missing.",
    confirm: [
      {
        text: 'Read the Ready condition of the node. The pod may have events such as FailedKillPod.',
        commands: [showNode, 'kubectl describe pod POD -n NAMESPACE'],
      },
      {
        text: "Check that the CSINode lists the driver of each of the pod's volumes.",
        commands: ['kubectl get csinode NODE -o yaml'],
      },
      {
        text: "Unmount errors are often only in the kubelet's log. On the node:",
        commands: ['journalctl -u kubelet --since=-1h'],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: "Repair the node's container runtime, network plugin or CSI plugin. The kubelet keeps retrying.",
      },
      {
        risk: 'data-loss',
        text: 'Force-delete the pod. Its processes, mounts and IP address may remain on the node.',
        commands: [forceDeletePod],
      },
    ],
  },
});

/** A busy but healthy kubelet is often this late. */
const LATE = 60_000;
/** A kubelet retries every 10 seconds, but after a burst of events it may report only one every five minutes. */
const EVENT_BURST = 10;
const THROTTLED = 6 * 60_000;

const forceDelete = (view: View, pod: KubeObject): Fix =>
  forceDeleteFix(view, pod, 'Force-delete the pod, and clean up the node by hand.');

/** Returns the pod's teardown errors, newest first. Uses the API server's time, as the node's clock may be off. */
function teardownErrors(view: View, pod: KubeObject): Statement[] {
  return statementsOn(view, pod)
    .map((each) => ({ ...each, time: each.storedAt ?? each.time }))
    .filter(
      (each) =>
        each.error && isSinceDeletion(each, pod) && matchesTopic('teardown', `${each.source} ${each.text}`),
    )
    .sort(newestFirst);
}

function keepsFailing(view: View, pod: KubeObject, errors: Statement[]): boolean {
  // If an event series began before the delete, only its last failure is known to have come after.
  const failures = errors.reduce(
    (sum, { count = 1, createdAt }) => sum + (view.since(createdAt) > sinceDeletion(view, pod) ? 1 : count),
    0,
  );
  return failures > 1 && view.since(errors[0]?.time) < (failures < EVENT_BURST ? LATE : THROTTLED);
}

function onNotReadyNode(subject: Subject): Draft | undefined {
  const { view, object: pod, stuckAfter = 0 } = subject;
  const name = pod.body?.pod?.node;
  const ready = name ? conditionOf(nodeNamed(view, name), 'Ready') : undefined;
  if (!name || ready?.status !== 'False' || !isKubeletAlive(view, name)) return undefined;
  const errors = pod.deletionTimestamp ? teardownErrors(view, pod) : [];
  const [error] = errors;
  // A node that is shutting down, or whose network plugin is not ready, still stops its pods.
  const isHalted = matchesTopic('runtimeDown', ready.message ?? '') && !(view.since(ready.time) < stuckAfter);
  if (!isHalted && !isLate(subject) && !keepsFailing(view, pod, errors)) return undefined;
  const heartbeat = heartbeatOf(view, name);
  return {
    key: `${name}|not ready`,
    // A NotReady node may still be able to stop pods.
    confidence: error ? 'confirmed' : 'likely',
    summary: `The kubelet of Node ${name} is running, but reports that the node is not ready.`,
    subject: { kind: 'Node', name },
    evidence: [
      { text: `Ready is False: "${ready.message ?? ready.reason ?? ''}"`, source: `Node ${name}` },
      ...(error ? [asEvidence(view, error)] : []),
      ...(heartbeat
        ? [{ text: 'The kubelet still renews its Lease.', source: `Lease kube-node-lease/${name}` }]
        : []),
    ],
    fixes: [
      {
        summary: `Fix the problem in the Ready condition of Node ${name}, such as the container runtime. The kubelet then deletes the pod.`,
        risk: 'repair',
        command: kubectl('describe', { type: Types.node, name }),
      },
      forceDelete(view, pod),
    ],
  };
}

function failedTeardown(subject: Subject): Draft | undefined {
  const { view, object: pod } = subject;
  const node = pod.body?.pod?.node;
  if (!node) return undefined;
  const wasNodeRead = !!conditionOf(nodeNamed(view, node), 'Ready');
  if (wasNodeRead && !isKubeletAlive(view, node)) return undefined;
  const errors = teardownErrors(view, pod);
  const overdue = view.waited(pod);
  // If the Node was not read, an overdue pod could also be on an unreachable node.
  const mayBlame = wasNodeRead || hasExited(pod);
  // A terminating namespace rejects new events, so the delay may be the only sign.
  const isSlow = mayBlame && overdueMs(view, pod) >= LATE && graceLeft(view, pod) <= 0;
  const isOverdue = mayBlame && overdue >= (subject.stuckAfter ?? 0);
  const error = isSlow || isOverdue || keepsFailing(view, pod, errors) ? errors[0] : undefined;
  if (!error && !isSlow) return undefined;
  const failure = `${error ? 'cannot tear' : 'has not torn'} down the pod`;
  const isReady = conditionOf(nodeNamed(view, node), 'Ready')?.status === 'True';
  const drivers = hasExited(pod) && !error ? csiDriversOf(view, pod) : [];
  const grace = overdue < 0 ? `has ${age(-overdue)} left` : `ended ${age(overdue)} ago`;
  return {
    // A node can fail pods for different reasons. Drop quoted words, which are names of containers and calls.
    key: `${node}|${error ? normalizeMessage(pod, { ...error, text: error.text.replace(/"[\w.-]+"/g, '') }) : false}`,
    confidence: !error ? 'possible' : wasNodeRead ? 'confirmed' : 'likely',
    summary: isReady
      ? `Node ${node} is healthy, but its kubelet ${failure}.`
      : `The kubelet of Node ${node} ${failure}.`,
    subject: { kind: 'Node', name: node },
    evidence: [
      ...(error ? [asEvidence(view, error)] : []),
      {
        text: `The node ${isReady ? 'is Ready' : wasNodeRead ? 'is not ready' : 'could not be read'}, and the grace period of ${view.label(pod)} ${grace}.`,
        source: `Node ${node}`,
      },
    ],
    details: hasExited(pod)
      ? [
          {
            text: `The containers of ${view.label(pod)} have exited. Only its network or mounts remain${drivers.length > 0 ? `. It has volumes of CSI driver ${listOf(drivers)}` : ''}.`,
            source: view.label(pod),
          },
        ]
      : [],
    fixes: [
      {
        summary: `Read the kubelet's log on ${node}, and repair the container runtime, network plugin or mount that fails.`,
        risk: 'repair',
      },
      wasNodeRead ? forceDelete(view, pod) : asManualFix(view, forceDelete(view, pod)),
    ],
  };
}
