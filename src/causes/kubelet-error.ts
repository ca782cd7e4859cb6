import { kubectl } from '../actions/command.ts';
import { asAdvice, type Fix } from '../actions/fix.ts';
import { forceDeleteFix } from '../actions/force-delete.ts';
import {
  asEvidence,
  isSinceDeletion,
  newestFirst,
  type Statement,
  statementsOn,
} from '../messages/statements.ts';
import { speaksOf } from '../messages/topics.ts';
import { conditionOf, graceLeft, hasExited, lateBy, nodeNamed, sinceDeletion } from '../snapshot/facts.ts';
import { heartbeatOf, isKubeletAlive } from '../snapshot/nodes.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { age, listOf } from '../text/phrases.ts';
import { forceDeletePod, showNode } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { gistOf } from './controller.ts';
import type { Draft } from './finding.ts';
import {
  csiDriversOf,
  pluginMissingForAttachment,
  pluginMissingForPod,
} from './kubelet-error/node-plugin.ts';
import { isLate, type Subject } from './subjects.ts';

export const kubeletError = defineCause({
  code: 'kubelet-error',
  title: 'Kubelet cannot finish',
  rules: {
    notReady: { examines: 'object', role: 'beside', find: onNotReadyNode },
    // A node that is not ready may have lost its plugins for that very reason.
    plugin: {
      examines: 'object',
      role: 'beside',
      find: (subject, earlier) => earlier.length === 0 && pluginMissingForPod(subject),
    },
    attachment: { examines: 'blocker', role: 'decides', find: pluginMissingForAttachment },
    teardown: { examines: 'object', role: 'otherwise', find: failedTeardown },
  },
  article: {
    title: 'The kubelet runs but cannot tear the pod down',
    meaning:
      "The kubelet is alive, but it cannot stop a container, remove the pod from the network or unmount a volume. The container runtime may be down, or a CSI driver's node plugin may be missing. The end of the grace period changes none of that.",
    confirm: [
      {
        text: 'Read the Ready condition of the node. The pod may have events such as FailedKillPod.',
        commands: [showNode, 'kubectl describe pod POD -n NAMESPACE'],
      },
      {
        text: "The CSINode has to list the driver of each of the pod's volumes.",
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
        text: "Fix what the error names: the container runtime, the network plugin or the CSI driver's pod on that node. The kubelet keeps retrying.",
      },
      {
        risk: 'data-loss',
        text: 'Force-delete the pod. That removes only the API object; its processes, mounts and address may stay on the node.',
        commands: [forceDeletePod],
      },
    ],
  },
});

/** A busy kubelet is often this late with nothing wrong. */
const LATE = 60_000;
/** A kubelet retries every 10 seconds, but after a burst of events it may report only one every five minutes. */
const EVENT_BURST = 10;
const THROTTLED = 6 * 60_000;

const forceDelete = (view: View, pod: KubeObject): Fix =>
  forceDeleteFix(view, pod, 'Force-delete the pod, and clean the node by hand.');

/** Newest first, and dated by the API server, since the node's clock may be off. */
function teardownErrors(view: View, pod: KubeObject): Statement[] {
  return statementsOn(view, pod)
    .map((each) => ({ ...each, time: each.storedAt ?? each.time }))
    .filter(
      (each) =>
        each.error && isSinceDeletion(each, pod) && speaksOf('teardown', `${each.source} ${each.text}`),
    )
    .sort(newestFirst);
}

function keepsFailing(view: View, pod: KubeObject, errors: Statement[]): boolean {
  // Of an event that began before the delete, only the last failure is known to have come after it.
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
  // A node that is shutting down, or whose network plugin is not ready, goes on stopping its pods.
  const isHalted = speaksOf('runtimeDown', ready.message ?? '') && !(view.since(ready.time) < stuckAfter);
  if (!isHalted && !isLate(subject) && !keepsFailing(view, pod, errors)) return undefined;
  const heartbeat = heartbeatOf(view, name);
  return {
    key: `${name}|not ready`,
    // A node may be not ready for a reason that does not keep it from stopping a pod.
    confidence: error ? 'confirmed' : 'likely',
    summary: `The kubelet of Node ${name} runs, but reports that the node is not ready.`,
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
        summary: `On ${name}, repair what the Ready condition names, such as the container runtime. The kubelet then finishes the pod.`,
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
  const isSeen = !!conditionOf(nodeNamed(view, node), 'Ready');
  if (isSeen && !isKubeletAlive(view, node)) return undefined;
  const errors = teardownErrors(view, pod);
  const overdue = view.waited(pod);
  // Where the Node was not read, a pod that is merely overdue may as well be on a silent one.
  const mayBlame = isSeen || hasExited(pod);
  // A terminating namespace refuses new events, so time may be the only sign.
  const isSlow = mayBlame && lateBy(view, pod) >= LATE && graceLeft(view, pod) <= 0;
  const isOverdue = mayBlame && overdue >= (subject.stuckAfter ?? 0);
  const error = isSlow || isOverdue || keepsFailing(view, pod, errors) ? errors[0] : undefined;
  if (!error && !isSlow) return undefined;
  const failure = `${error ? 'cannot tear' : 'has not torn'} the pod down`;
  const isReady = conditionOf(nodeNamed(view, node), 'Ready')?.status === 'True';
  const drivers = hasExited(pod) && !error ? csiDriversOf(view, pod) : [];
  const grace = overdue < 0 ? `has ${age(-overdue)} left` : `ended ${age(overdue)} ago`;
  return {
    // One node may fail its pods for different reasons. The quoted words are names of containers and calls.
    key: `${node}|${error ? gistOf(pod, { ...error, text: error.text.replace(/"[\w.-]+"/g, '') }) : false}`,
    confidence: !error ? 'possible' : isSeen ? 'confirmed' : 'likely',
    summary: isReady
      ? `Node ${node} is healthy, but its kubelet ${failure}.`
      : `The kubelet of Node ${node} ${failure}.`,
    subject: { kind: 'Node', name: node },
    evidence: [
      ...(error ? [asEvidence(view, error)] : []),
      {
        text: `The node ${isReady ? 'is Ready' : isSeen ? 'is not ready' : 'could not be read'}, and the grace period of ${view.label(pod)} ${grace}.`,
        source: `Node ${node}`,
      },
    ],
    details: hasExited(pod)
      ? [
          {
            text: `The containers of ${view.label(pod)} have exited, so only its network or its mounts are left${drivers.length > 0 ? `. It has volumes of CSI driver ${listOf(drivers)}` : ''}.`,
            source: view.label(pod),
          },
        ]
      : [],
    fixes: [
      {
        summary: `On ${node}, read the kubelet's log and repair the container runtime, network plugin or mount that it names.`,
        risk: 'repair',
      },
      isSeen ? forceDelete(view, pod) : asAdvice(view, forceDelete(view, pod)),
    ],
  };
}
