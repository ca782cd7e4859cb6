import { kubectl } from '../actions/command.ts';
import { forceFix, releaseFixes, removeFinalizerFix } from '../actions/finalizer-fixes.ts';
import { stoppedAgentOf } from '../attribution/agents.ts';
import type { Attribution } from '../attribution/attribution.ts';
import { orphanedWebhookOf } from '../attribution/installs.ts';
import { describeLease } from '../attribution/leases.ts';
import { describeSidecar } from '../attribution/sidecars.ts';
import { controllerLastSeenAt, deletedControllerName } from '../attribution/verdict-evidence.ts';
import { asEvidence } from '../messages/statements.ts';
import { decisive } from '../model/report.ts';
import { qualifiedName } from '../text/phrases.ts';
import { removeFinalizer, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { lastResortFixes } from './controller.ts';
import { reinstallFix } from './controller-missing/reinstall.ts';
import type { Draft } from './finding.ts';
import { whyStartFails } from './outage.ts';
import type { PendingFinalizer } from './subjects.ts';

export const controllerMissing = defineCause({
  code: 'controller-missing',
  title: 'Controller not found',
  traits: { permitsRemoval: true, onlyWhenDue: true, stopsController: true },
  rules: {
    proven: {
      examines: 'operator',
      role: 'decides',
      find: (pending) =>
        pending.attribution.state === 'missing' &&
        pending.attribution.confidence !== 'possible' &&
        missingFinding(pending, pending.attribution),
    },
    /** Next to another cause, report a possible missing controller only if it has a name or left a webhook behind. */
    traced: {
      examines: 'operator',
      role: 'beside',
      find: (pending, earlier) =>
        earlier.length > 0 &&
        pending.attribution.state === 'missing' &&
        !!(
          deletedControllerName(pending.view, pending.attribution.known) ??
          orphanedWebhookOf(pending.view, pending.attribution.inquiry)
        ) &&
        missingFinding(pending, pending.attribution),
    },
    suspected: {
      examines: 'operator',
      role: 'guess',
      find: (pending) =>
        pending.attribution.state === 'missing' && missingFinding(pending, pending.attribution),
    },
    agent: { examines: 'operator', role: 'guess', find: agentStopped },
  },
  article: {
    title: 'No controller handles the finalizer',
    meaning:
      'No controller is left to remove the finalizer, usually because the operator was uninstalled before its objects were deleted. Finding no pod is not proof: controllers can run outside the cluster.',
    confirm: [
      {
        text: 'Read the finalizers. In managedFields, the field manager of a finalizer often identifies its controller.',
        commands: [showObject],
      },
      {
        text: 'Look for the controller, or for its traces: an unused ServiceAccount or binding, or an expired Lease. If the Lease is still renewed, the controller is running somewhere.',
        commands: [
          'kubectl get deployments,statefulsets,daemonsets -A',
          'kubectl get clusterrolebindings,rolebindings -A -o wide',
          'kubectl get leases -A -o custom-columns=NS:..namespace,NAME:.metadata.name,RENEWED:..renewTime',
        ],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Reinstall the controller, in a namespace that is not terminating.',
      },
      {
        risk: 'skip-cleanup',
        text: 'Remove the finalizer. Resources may be orphaned. If it protects data, the risk is data-loss.',
        commands: [removeFinalizer],
      },
    ],
  },
});

function missingFinding(
  { view, object, finalizer, error }: PendingFinalizer,
  attribution: Extract<Attribution, { state: 'missing' }>,
): Draft {
  const { confidence, evidence, ruledOut, inquiry, known } = attribution;
  const sure = confidence !== 'possible';
  // A provisioner that is not a CSI driver also puts a sidecar's finalizer on its PVs.
  const sidecar = (inquiry.driver || !inquiry.builtIn) && describeSidecar(inquiry);
  const shared = view.memo(`missing|${inquiry.objects[0]?.uid}|${finalizer}`, () => {
    const subject = deletedControllerName(view, known);
    const name = subject && qualifiedName(subject);
    // Unrelated operators can share a library's finalizer.
    const controllerId =
      inquiry.driver ??
      name ??
      `${finalizer}|${inquiry.entry?.controller.runs === 'unknown' ? inquiry.type.group : ''}`;
    return {
      // Merge a controller's finalizers into one cause, but keep removable ones apart from the rest.
      key: `${controllerId}|${sure}`,
      subject: subject ?? { kind: 'Finalizer', name: finalizer },
      summary: sidecar
        ? `The ${sidecar}${name ? ` (${name})` : ''}, which handles ${finalizer}, ${sure ? 'no longer runs' : 'was not found'} in the cluster.`
        : name
          ? `${name}, which handles ${finalizer}, ${sure ? 'no longer runs' : 'was not found'} in the cluster.`
          : `${sure ? 'Nothing in the cluster handles' : 'No controller was found for'} the finalizer ${finalizer}.`,
      since: controllerLastSeenAt(known),
      reinstall: reinstallFix(known, subject, sure),
    };
  });
  const { key, subject, summary, reinstall, since } = shared;
  const restartUseless = whyStartFails({ view, object, finalizer });
  return {
    key,
    subject,
    summary,
    confidence,
    evidence: [
      ...evidence,
      ...(error ? [asEvidence(view, error)] : []),
      ...(restartUseless ? [decisive(restartUseless)] : []),
    ],
    // The sidecars of one driver merge into one cause, whose summary names only the first.
    part: sidecar ? `the ${sidecar}` : undefined,
    ruledOut,
    goneSince: since,
    fixes: [
      ...(restartUseless ? [] : [reinstall]),
      ...releaseFixes(view, object, finalizer),
      (sure ? removeFinalizerFix : forceFix)(view, object, finalizer),
    ],
  };
}

/** Finds a remote agent that should remove the finalizer but has stopped, while its hub still shows signs of life. */
function agentStopped(pending: PendingFinalizer): Draft | undefined {
  const { view, object, attribution, controller, error } = pending;
  const agent = !error && stoppedAgentOf(view, attribution.inquiry, object, controller);
  if (!agent) return undefined;
  const { name, lease } = agent;
  return {
    key: `agent|${lease.uid}`,
    subject: view.nameOf(lease),
    summary: `"${name}" has stopped. It may be the agent that cleans up this ${attribution.inquiry.type.kind}.`,
    confidence: 'possible',
    evidence: [
      { text: describeLease(view, lease), source: view.label(lease) },
      {
        text: `"${name}" used to update the Lease and ${view.label(object)}, and no longer updates either.`,
        source: 'managedFields',
      },
      ...attribution.evidence,
    ],
    fixes: [
      {
        summary: `Restart "${name}", or reconnect it to this cluster. The Lease holder shows where it ran.`,
        risk: 'repair',
        command: kubectl('describe', lease),
      },
      ...lastResortFixes(pending),
    ],
  };
}
