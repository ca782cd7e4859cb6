import { forceDeleteFix } from '../actions/force-delete.ts';
import { asEvidence, isSinceDeletion, newestFirst, statementsOn } from '../messages/statements.ts';
import { speaksOf } from '../messages/topics.ts';
import { conditionOf, nodeNamed } from '../snapshot/facts.ts';
import { age } from '../text/phrases.ts';
import { forceDeletePod, showNode } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import type { Subject } from './subjects.ts';

export const kubeletError = defineCause({
  code: 'kubelet-error',
  title: 'Kubelet cannot finish',
  rules: {
    teardown: { examines: 'object', role: 'otherwise', find: failedTeardown },
  },
  article: {
    title: 'The node is healthy but cannot tear the pod down',
    meaning:
      'The grace period is over and the kubelet is alive, but it cannot stop a container, remove the pod from the network or unmount a volume.',
    confirm: [
      {
        text: 'The node is Ready, and the pod may have events such as FailedKillPod.',
        commands: [showNode, 'kubectl describe pod POD -n NAMESPACE'],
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

function failedTeardown({ view, object: pod }: Subject): Draft | undefined {
  const node = pod.body?.pod?.node ?? '';
  if (conditionOf(nodeNamed(view, node), 'Ready')?.status !== 'True') return undefined;
  const [error] = statementsOn(view, pod)
    .filter(
      (statement) =>
        statement.error &&
        isSinceDeletion(statement, pod) &&
        speaksOf('teardown', `${statement.source} ${statement.text}`),
    )
    .sort(newestFirst);
  const overdue = view.since(pod.deletionTimestamp);
  if (!error && overdue < LATE) return undefined;
  return {
    key: `${node}|${!!error}`,
    confidence: error ? 'confirmed' : 'possible',
    summary: `Node ${node} is healthy, but its kubelet ${error ? 'cannot tear' : 'has not torn'} the pod down.`,
    subject: { kind: 'Node', name: node },
    evidence: [
      ...(error ? [asEvidence(view, error)] : []),
      {
        text: `The node is Ready, and the grace period of ${view.label(pod)} ended ${age(overdue)} ago.`,
        source: `Node ${node}`,
      },
    ],
    fixes: [
      {
        summary: `On ${node}, read the kubelet's log and mend the container runtime, network plugin or mount that it names.`,
        risk: 'repair',
      },
      forceDeleteFix(view, pod, 'Force-delete the pod, and clean the node by hand.'),
    ],
  };
}
