import { kubectl } from '../actions/command.ts';
import { forceFix } from '../actions/finalizer-fixes.ts';
import type { Fix } from '../actions/fix.ts';
import { asManualFix } from '../actions/fix.ts';
import { restartFixes, scaleFix } from '../actions/workload.ts';
import { hasWebhookRecovered, lastUnreachable } from '../admission/pods.ts';
import type { Candidate } from '../attribution/candidates.ts';
import type { Health, Outage } from '../attribution/health.ts';
import { logsOf } from '../attribution/logs.ts';
import { asEvidence } from '../messages/statements.ts';
import { conditionOf } from '../snapshot/facts.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import { Types } from '../snapshot/types.ts';
import { forceFinalizer, restartController } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { controllerManagerFault } from './controller-down/controller-manager.ts';
import type { Draft } from './finding.ts';
import { whyStartFails } from './outage.ts';
import type { PendingFinalizer } from './subjects.ts';

export const controllerDown = defineCause({
  code: 'controller-down',
  title: 'Controller is down',
  possibleTitle: 'Controller may be down',
  traits: { mayPass: true, stopsController: true },
  rules: {
    operator: {
      examines: 'operator',
      role: 'decides',
      find: (pending) =>
        pending.controller?.health.state === 'down' &&
        downFinding(pending, pending.controller, pending.controller.health),
    },
    manager: {
      examines: 'builtIn',
      role: 'beside',
      find: ({ view, object, finalizer }) =>
        finalizer !== Finalizers.crd && controllerManagerFault(view, object),
    },
    managerOfBlocker: {
      examines: 'blocker',
      role: 'otherwise',
      find: ({ view, waiter, edge }) => edge !== 'defines' && controllerManagerFault(view, waiter),
    },
  },
  article: {
    title: 'The controller exists but is not running',
    meaning:
      'The controller is scaled to zero, crashes, cannot pull its image, cannot be scheduled, or has a hung leader. For built-in finalizers, the controller is usually kube-controller-manager.',
    confirm: [
      {
        text: "Check the controller's replicas, its pods and the log of the last crash.",
        commands: [
          'kubectl get deployments,statefulsets,daemonsets,pods -n CONTROLLER_NAMESPACE',
          'kubectl describe pod POD -n CONTROLLER_NAMESPACE',
          'kubectl logs POD -n CONTROLLER_NAMESPACE --previous',
        ],
      },
      {
        text: "Read the controller's Lease twice, a few seconds apart. A live leader advances renewTime. For built-in finalizers, read Lease kube-system/kube-controller-manager.",
        commands: ["kubectl get lease LEASE -n CONTROLLER_NAMESPACE -o jsonpath='{.spec.renewTime}'"],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Scale the controller up if it has 0 replicas.',
        commands: ['kubectl scale deployment/CONTROLLER -n CONTROLLER_NAMESPACE --replicas=1'],
      },
      {
        risk: 'repair',
        text: 'Fix the problem that the pod reports, or restart a hung leader.',
        commands: [restartController],
      },
      forceFinalizer,
    ],
  },
});

const ADVICE: Record<Outage, string> = {
  'scaled-to-zero': 'Scale the controller back up.',
  'no-pods': 'Find out why the controller has no pods.',
  crashing: "Fix the error that crashes the controller's pod.",
  image: "Correct the controller's image or pull secret.",
  unschedulable: "Provide a node that the controller's pod can run on.",
  'not-started': "Find out why the controller's pod is not ready.",
  'dead-leader': 'Restart the controller.',
};

function downFinding(
  pending: PendingFinalizer,
  { principal }: Candidate,
  health: Extract<Health, { state: 'down' }>,
): Draft {
  const { view, object, finalizer, attribution } = pending;
  const { workload } = principal;
  const [pod] = health.pods;
  const subject = workload ?? pod ?? { type: Types.serviceAccount, ...principal.account };
  const lastError =
    health.outage === 'crashing' ? logsOf(view, principal).findLast((line) => line.error) : undefined;
  const inspect: Fix = {
    summary: ADVICE[health.outage],
    risk: 'repair',
    command:
      health.outage === 'crashing' && pod
        ? kubectl('logs', pod, '--all-containers', '--previous')
        : kubectl('describe', pod ?? subject),
    effects: workload && [{ starts: workload }],
  };
  let fixes = [inspect];
  if (health.outage === 'scaled-to-zero' && workload) fixes = [scaleFix(view, workload)];
  if (health.outage === 'dead-leader') fixes = restartFixes(view, workload, 'so that it elects a leader');
  // A ReplicaSet backs off for up to 17 minutes, and shows its last failure until then.
  const rejectingWebhook = health.outage === 'no-pods' && workload && lastUnreachable(workload);
  if (
    rejectingWebhook &&
    hasWebhookRecovered(view, rejectingWebhook, conditionOf(workload, 'ReplicaFailure')?.time)
  )
    fixes = restartFixes(view, workload, `because webhook ${rejectingWebhook} no longer rejects its pod`);
  const confidence = attribution.state === 'present' ? attribution.confidence : 'possible';
  // The workload may have been stopped on purpose, and replaced by another that is running.
  if (confidence === 'possible') fixes = fixes.map((fix) => asManualFix(view, fix));
  const restartUseless = whyStartFails(pending);
  return {
    key: view.label(subject),
    confidence,
    summary: `${view.label(subject)} ${health.phrase}.`,
    subject: view.nameOf(subject),
    evidence: [
      ...health.evidence,
      ...(restartUseless ? [restartUseless] : []),
      ...(lastError ? [asEvidence(view, lastError)] : []),
      ...attribution.evidence,
    ],
    fixes: restartUseless ? [forceFix(view, object, finalizer)] : fixes,
  };
}
