import { podLogs } from '../actions/command.ts';
import { graceLeft, sinceDeletion } from '../snapshot/facts.ts';
import { age } from '../text/phrases.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import { isLate, type Subject } from './subjects.ts';

/** A drain or a backup may take this long. With more left, nobody waits for the grace period to end. */
export const LONG_GRACE = 2 * 3_600_000;

export const gracePeriod = defineCause({
  code: 'grace-period',
  title: 'Pod is still stopping',
  traits: { deliberate: true },
  rules: { long: { examines: 'object', role: 'otherwise', find: stillStopping } },
  article: {
    title: 'A pod has over two hours of its grace period left',
    meaning:
      'The kubelet waits for the preStop hook and then for the process to exit, and kills them only when the grace period ends. Databases and brokers set one of days, so that they can hand their data over first.',
    confirm: [
      {
        text: 'The deletionTimestamp lies in the future. The log shows what the pod is doing.',
        commands: [
          'kubectl get pod POD -n NAMESPACE -o yaml',
          'kubectl logs POD -n NAMESPACE --all-containers --tail=200',
        ],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Bring about what the preStop hook or the process waits for, so that it exits.',
      },
      {
        risk: 'data-loss',
        text: 'Kill its containers, on the node. Another delete with a shorter grace period does not interrupt a stop that is under way, and a forced delete removes only the API object.',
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
    // If its first delete had the shorter grace period already, the kubelet should have killed it.
    confidence: !isShortened ? 'confirmed' : left > LONG_GRACE ? 'likely' : 'possible',
    summary: `${view.label(pod)} is still stopping, and has ${age(left)} of its ${isShortened ? 'original ' : ''}grace period left.`,
    subject: view.nameOf(pod),
    evidence: [
      {
        text: `It was deleted ${age(sinceDeletion(view, pod))} ago, and has not exited.`,
        source: view.label(pod),
      },
      ...(isShortened
        ? [
            {
              text: 'It was deleted with less than its terminationGracePeriodSeconds. If an earlier delete had begun to stop it, the kubelet keeps to the first grace period.',
              source: view.label(pod),
            },
          ]
        : []),
    ],
    fixes: [
      {
        summary: 'See what its preStop hook or its process waits for, and bring that about.',
        risk: 'repair',
        command: podLogs(pod),
      },
      {
        summary: `Kill its containers, since a delete with a shorter grace period does not. On ${pod.body?.pod?.node ?? 'its node'}, list them with "crictl ps --label io.kubernetes.pod.uid=${pod.uid}", and run "crictl stop --timeout 0" on each.`,
        risk: 'data-loss',
        loses: 'Whatever the pod has not yet saved or handed over.',
        effects: [{ releases: pod }],
      },
    ],
  };
}
