import { podLogs } from '../actions/command.ts';
import { graceLeft, sinceDeletion } from '../snapshot/facts.ts';
import { age } from '../text/phrases.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import { isLate, type Subject } from './subjects.ts';

/** A drain or backup can take this long. A pod with more grace period left is reported without waiting. */
export const LONG_GRACE = 2 * 3_600_000;

export const gracePeriod = defineCause({
  code: 'grace-period',
  title: 'Pod is still stopping',
  possibleTitle: 'Pod may still be stopping',
  traits: { deliberate: true },
  rules: { long: { examines: 'object', role: 'otherwise', find: stillStopping } },
  article: {
    title: 'A pod has over two hours of its grace period left',
    meaning:
      'The kubelet waits for the preStop hook and the process, and kills them only when the grace period ends. Databases may set days, to hand their data over.',
    confirm: [
      {
        text: "The deletionTimestamp is in the future. The pod's log shows what it is doing.",
        commands: [
          'kubectl get pod POD -n NAMESPACE -o yaml',
          'kubectl logs POD -n NAMESPACE --all-containers --tail=200',
        ],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Find out why the preStop hook or process has not exited, and resolve that.',
      },
      {
        risk: 'data-loss',
        text: 'Kill the containers on the node. Neither a shorter grace period nor a forced delete stops them.',
        commands: ['crictl ps --label io.kubernetes.pod.uid=POD_UID', 'crictl stop --timeout 0 CONTAINER_ID'],
      },
    ],
  },
});

function stillStopping(subject: Subject): Draft | undefined {
  const { view, object: pod } = subject;
  const left = graceLeft(view, pod);
  const isShortened = view.waited(pod) >= 0;
  if (!(isShortened ? left > 0 && isLate(subject) : -view.waited(pod) > LONG_GRACE && left > 0))
    return undefined;
  return {
    key: pod.owners?.[0]?.uid ?? pod.uid,
    // If the first delete already had the shorter grace period, the kubelet should have killed the pod.
    confidence: !isShortened ? 'confirmed' : left > LONG_GRACE ? 'likely' : 'possible',
    summary: `${view.label(pod)} is still stopping, and has ${age(left)} of its ${isShortened ? 'original ' : ''}grace period left.`,
    subject: view.nameOf(pod),
    evidence: [
      {
        text: `The pod was deleted ${age(sinceDeletion(view, pod))} ago, and has not exited.`,
        source: view.label(pod),
      },
      ...(isShortened
        ? [
            {
              text: 'The delete shortened terminationGracePeriodSeconds. If the pod was already stopping, the kubelet keeps the first grace period.',
              source: view.label(pod),
            },
          ]
        : []),
    ],
    fixes: [
      {
        summary: "Find out why the pod's preStop hook or process has not exited.",
        risk: 'repair',
        command: podLogs(pod),
      },
      {
        summary: `Kill the pod's containers; a shorter grace period does not stop them. On ${pod.body?.pod?.node ?? 'the node'}, run \`crictl ps --label io.kubernetes.pod.uid=${pod.uid}\` and then \`crictl stop --timeout 0\` on each.`,
        risk: 'data-loss',
        loses: 'Data that the pod has not yet saved or handed over is lost.',
        effects: [{ releases: pod }],
      },
    ],
  };
}
