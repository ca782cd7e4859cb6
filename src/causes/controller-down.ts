import { kubectl } from '../actions/command.ts';
import type { Fix } from '../actions/fix.ts';
import { asAdvice } from '../actions/fix.ts';
import { forceFix } from '../actions/strip.ts';
import { restartFixes, scaleFix } from '../actions/workload.ts';
import { isMended, lastUnreachable } from '../admission/pods.ts';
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
import type { Hold } from './subjects.ts';

export const controllerDown = defineCause({
  code: 'controller-down',
  title: 'Controller is down',
  traits: { mayPass: true, stopsController: true },
  rules: {
    operator: {
      examines: 'operator',
      role: 'decides',
      find: (hold) =>
        hold.controller?.health.state === 'down' && down(hold, hold.controller, hold.controller.health),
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
    title: 'Its controller exists but does not run',
    meaning:
      "The controller is scaled to zero, crashes, cannot pull its image, cannot be scheduled, or has a dead leader. For Kubernetes' own finalizers, that controller is usually kube-controller-manager. The deletion finishes once it runs again.",
    confirm: [
      {
        text: 'Check its replicas, the state of its pods and the log of the last crash.',
        commands: [
          'kubectl get deployments,statefulsets,daemonsets,pods -n CONTROLLER_NAMESPACE',
          'kubectl describe pod POD -n CONTROLLER_NAMESPACE',
          'kubectl logs POD -n CONTROLLER_NAMESPACE --previous',
        ],
      },
      {
        text: "Read its Lease twice, some seconds apart; a live leader advances renewTime. The control plane's is kube-controller-manager in kube-system.",
        commands: ["kubectl get lease LEASE -n CONTROLLER_NAMESPACE -o jsonpath='{.spec.renewTime}'"],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Scale it up, if it has no replicas.',
        commands: ['kubectl scale deployment/CONTROLLER -n CONTROLLER_NAMESPACE --replicas=1'],
      },
      {
        risk: 'repair',
        text: 'Fix the image, configuration or scheduling problem that its pod reports, or restart a hung leader.',
        commands: [restartController],
      },
      forceFinalizer,
    ],
  },
});

const ADVICE: Record<Outage, string> = {
  'scaled-to-zero': 'Scale it back up.',
  'no-pods': 'Find out why it has no pod.',
  crashing: 'Fix what makes it crash.',
  image: 'Correct its image, or its pull secret.',
  unschedulable: 'Give it a node that it fits on.',
  'not-started': 'Find out why its pod is not ready.',
  'dead-leader': 'Restart it.',
};

function down(hold: Hold, { principal }: Candidate, health: Extract<Health, { state: 'down' }>): Draft {
  const { view, object, finalizer, attribution } = hold;
  const { workload } = principal;
  const [pod] = health.pods;
  const subject = workload ?? pod ?? { type: Types.serviceAccount, ...principal.account };
  const lastWords =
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
  // A ReplicaSet backs off for up to 17 minutes, and its last failure stays on show meanwhile.
  const refuser = health.outage === 'no-pods' && workload && lastUnreachable(workload);
  if (refuser && isMended(view, refuser, conditionOf(workload, 'ReplicaFailure')?.time))
    fixes = restartFixes(view, workload, `since webhook ${refuser} no longer refuses its pod`);
  const confidence = attribution.state === 'present' ? attribution.confidence : 'possible';
  // It may have been stopped on purpose, in favour of the other that runs.
  if (confidence === 'possible') fixes = fixes.map((fix) => asAdvice(view, fix));
  const futile = whyStartFails(hold);
  return {
    key: view.label(subject),
    confidence,
    summary: `${view.label(subject)} ${health.phrase}.`,
    subject: view.nameOf(subject),
    evidence: [
      ...health.evidence,
      ...(futile ? [futile] : []),
      ...(lastWords ? [asEvidence(view, lastWords)] : []),
      ...attribution.evidence,
    ],
    fixes: futile ? [forceFix(view, object, finalizer)] : fixes,
  };
}
