import { kubectl, podLogs } from '../actions/command.ts';
import { hasExited, sinceDeletion } from '../snapshot/facts.ts';
import { age } from '../text/phrases.ts';
import { forceDeletePod } from './article-steps.ts';
import { defineCause } from './cause.ts';
import type { Draft } from './finding.ts';
import type { Subject } from './subjects.ts';

/** A drain or a backup may take this long. With more left, nobody waits for the grace period to end. */
const LONG_GRACE = 2 * 3_600_000;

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
        text: 'Shorten the grace period, so that the kubelet kills the pod. A forced delete would not wait for that.',
        commands: [forceDeletePod.replace('=0 --force', '=1')],
      },
    ],
  },
});

function stillStopping({ view, object: pod }: Subject): Draft | undefined {
  const left = -view.waited(pod);
  if (left <= LONG_GRACE || hasExited(pod)) return undefined;
  return {
    key: pod.owners?.[0]?.uid ?? pod.uid,
    confidence: 'confirmed',
    summary: `${view.label(pod)} is still stopping, and has ${age(left)} of its grace period left.`,
    subject: view.nameOf(pod),
    evidence: [
      {
        text: `It was deleted ${age(sinceDeletion(view, pod))} ago, and has not exited.`,
        source: view.label(pod),
      },
    ],
    fixes: [
      {
        summary: 'See what its preStop hook or its process waits for, and bring that about.',
        risk: 'repair',
        command: podLogs(pod),
      },
      {
        summary: 'Shorten the grace period, so that the kubelet kills it.',
        risk: 'data-loss',
        loses: 'Whatever the pod has not yet saved or handed over.',
        command: kubectl('delete', pod, '--grace-period=1', '--wait=false'),
        effects: [{ releases: pod }],
      },
    ],
  };
}
