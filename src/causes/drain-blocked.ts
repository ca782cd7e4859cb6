import { kubectl } from '../actions/command.ts';
import { manualDelete } from '../actions/fix.ts';
import { asEvidence } from '../messages/statements.ts';
import { matchesTopic } from '../messages/topics.ts';
import { conditionOf, nodeNamed } from '../snapshot/facts.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { selects } from '../snapshot/selector.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { listOf } from '../text/phrases.ts';
import { defineCause } from './cause.ts';
import { drainedNode, podsToEvict } from './drain-blocked/drain.ts';
import type { Draft } from './finding.ts';
import type { PendingFinalizer } from './subjects.ts';

export const drainBlocked = defineCause({
  code: 'drain-blocked',
  title: 'Node drain is blocked',
  traits: { deliberate: true },
  rules: {
    budget: {
      examines: 'operator',
      role: 'beside',
      find: (pending) => pending.controller?.health.state !== 'down' && blockedEvictions(pending),
    },
  },
  article: {
    title: 'A PodDisruptionBudget blocks the node drain',
    meaning:
      'A Node, NodeClaim or Machine is drained before its instance is deleted, and a PodDisruptionBudget forbids evicting one of its pods.',
    confirm: [
      {
        text: 'Find a PodDisruptionBudget with 0 allowed disruptions that selects a pod on the node.',
        commands: [
          'kubectl get poddisruptionbudgets -A',
          'kubectl get pods -A --field-selector spec.nodeName=NODE --show-labels',
          'kubectl describe poddisruptionbudget BUDGET -n NAMESPACE',
        ],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Fix the unready replicas, or add a replica on another node.',
        commands: ['kubectl scale deployment/WORKLOAD -n NAMESPACE --replicas=COUNT'],
      },
      {
        risk: 'data-loss',
        text: 'Relax the PodDisruptionBudget, or delete the pod. Both cause the outage it should prevent.',
        commands: ['kubectl delete pod POD -n NAMESPACE'],
      },
    ],
  },
});

function blockedEvictions(pending: PendingFinalizer): Draft[] {
  const { view, statements } = pending;
  const node = drainedNode(pending);
  if (!node) return [];
  const pods = podsToEvict(pending, node).filter((pod) => !pod.deletionTimestamp);
  const drainStatement = statements.find(({ text }) => matchesTopic('drain', text));
  const cordoned = nodeNamed(view, node)?.body?.node?.taints.some((taint) =>
    /unschedulable|disrupt/.test(taint),
  );
  if (!drainStatement && !cordoned && pending.object.type !== Types.node) return [];
  const annotation = view.catalogEntry(pending.object, pending.finalizer)?.drain?.heldBy;
  return pods.flatMap((pod): Draft[] => {
    const blocker = evictionBlockerOf(view, pod, annotation);
    const [culprit] = blocker?.culprits ?? [];
    if (!blocker || !culprit) return [];
    const names = blocker.culprits.map((each) => view.label(each));
    return [
      {
        key: blocker.culprits.map(({ uid }) => uid).join(),
        confidence:
          drainStatement && matchesTopic('budget', drainStatement.text) && culprit !== pod
            ? 'confirmed'
            : 'likely',
        summary: `${listOf(names)} ${names.length > 1 ? 'block' : 'blocks'} the drain of node ${node}.`,
        subject: view.nameOf(culprit),
        evidence: [
          { text: blocker.why, source: view.label(culprit) },
          ...(drainStatement ? [asEvidence(view, drainStatement)] : []),
        ],
        fixes: [
          { summary: blocker.advice, risk: 'repair', command: kubectl('describe', culprit) },
          {
            summary: 'Delete the pod instead of evicting it.',
            risk: 'data-loss',
            loses:
              culprit === pod
                ? 'Interrupts the work that the annotation protects.'
                : 'This bypasses the PodDisruptionBudget.',
            ...manualDelete([pod]),
          },
        ],
      },
    ];
  });
}

/** Checks for the annotation that opts a pod out of the drain, then mirrors the API server's eviction logic. */
function evictionBlockerOf(
  view: View,
  pod: KubeObject,
  annotation: string | undefined,
): { culprits: KubeObject[]; why: string; advice: string } | undefined {
  if (annotation && pod.annotations?.[annotation] === 'true')
    return {
      culprits: [pod],
      why: `${view.label(pod)} has the annotation ${annotation}.`,
      advice: 'Wait for the pod to finish, or ask its owner to remove the annotation.',
    };
  const culprits = view.bodies(Types.budget).items.filter(({ namespace, body }) => {
    const selector = body?.budget?.selector;
    return namespace === pod.namespace && selector && selects(selector, pod.labels);
  });
  if (culprits.length > 1) {
    const why = `${culprits.length} PodDisruptionBudgets select ${view.label(pod)} on the node. A pod with more than one cannot be evicted.`;
    return { culprits, why, advice: 'Make only one PodDisruptionBudget select the pod.' };
  }
  const { allowed, evictsUnready } = culprits[0]?.body?.budget ?? {};
  if (allowed !== 0 || (evictsUnready && conditionOf(pod, 'Ready')?.status === 'False')) return undefined;
  const why = `The PodDisruptionBudget allows 0 disruptions, and selects ${view.label(pod)} on the node.`;
  return {
    culprits,
    why,
    advice: 'Add a healthy replica on another node, or relax the PodDisruptionBudget.',
  };
}
