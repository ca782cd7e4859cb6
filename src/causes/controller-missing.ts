import { kubectl } from '../actions/command.ts';
import { forceFix, releaseFixes, stripFix } from '../actions/strip.ts';
import { stoppedAgentOf } from '../attribution/agents.ts';
import type { Attribution } from '../attribution/attribution.ts';
import { departedOf, goneSince } from '../attribution/grounds.ts';
import { orphanedWebhookOf } from '../attribution/installs.ts';
import { describeLease } from '../attribution/leases.ts';
import { describeSidecar } from '../attribution/sidecars.ts';
import { asEvidence } from '../messages/statements.ts';
import { qualifiedName } from '../text/phrases.ts';
import { removeFinalizer, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { lastResorts } from './controller.ts';
import { reinstallFix } from './controller-missing/reinstall.ts';
import type { Draft } from './finding.ts';
import { whyStartFails } from './outage.ts';
import type { Hold } from './subjects.ts';

export const controllerMissing = defineCause({
  code: 'controller-missing',
  title: 'Controller is missing',
  traits: { permitsRemoval: true, onlyWhenDue: true, stopsController: true },
  rules: {
    proven: {
      examines: 'operator',
      role: 'decides',
      find: (hold) =>
        hold.attribution.state === 'missing' &&
        hold.attribution.confidence !== 'possible' &&
        missing(hold, hold.attribution),
    },
    /** Beside another cause, a mere doubt is worth telling only if it has a name, or has left its webhook behind. */
    traced: {
      examines: 'operator',
      role: 'beside',
      find: (hold, earlier) =>
        earlier.length > 0 &&
        hold.attribution.state === 'missing' &&
        !!(
          departedOf(hold.view, hold.attribution.known) ??
          orphanedWebhookOf(hold.view, hold.attribution.inquiry)
        ) &&
        missing(hold, hold.attribution),
    },
    suspected: {
      examines: 'operator',
      role: 'guess',
      find: (hold) => hold.attribution.state === 'missing' && missing(hold, hold.attribution),
    },
    agent: { examines: 'operator', role: 'guess', find: agentStopped },
  },
  article: {
    title: 'Nothing handles the finalizer any more',
    meaning:
      'A finalizer stays until its controller removes it, and this one has none, usually because the operator was uninstalled before its objects were deleted. Finding no pod is not proof: managed control planes and management clusters run controllers out of sight.',
    confirm: [
      {
        text: 'Read the finalizers. In managedFields, the manager that owns one often hints at its controller.',
        commands: [showObject],
      },
      {
        text: 'Look for the controller, and for its leftovers: a ServiceAccount or binding that no workload uses, or a Lease that stopped renewing. A Lease that still renews means that it is alive somewhere.',
        commands: [
          'kubectl get deployments,statefulsets,daemonsets -A',
          'kubectl get clusterrolebindings,rolebindings -A -o wide',
          'kubectl get leases -A -o custom-columns=NS:.metadata.namespace,LEASE:.metadata.name,RENEWED:.spec.renewTime',
        ],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Run the controller again, so that it can clean up. Nothing can be created in a terminating namespace, so install it in a live one.',
      },
      {
        risk: 'skip-cleanup',
        text: 'Remove that one finalizer. Whatever it would have cleaned up may leak. If it guards data, the level is data-loss.',
        commands: [removeFinalizer],
      },
    ],
  },
});

function missing(
  { view, object, finalizer, error }: Hold,
  attribution: Extract<Attribution, { state: 'missing' }>,
): Draft {
  const { confidence, evidence, ruledOut, inquiry, known } = attribution;
  const sure = confidence !== 'possible';
  // A provisioner that is no CSI driver puts a sidecar's finalizer on its volumes too.
  const sidecar = (inquiry.driver || !inquiry.builtIn) && describeSidecar(inquiry);
  const shared = view.memo(`missing|${inquiry.objects[0]?.uid}|${finalizer}`, () => {
    const subject = departedOf(view, known);
    const name = subject && qualifiedName(subject);
    // A library's finalizer is shared by operators that have nothing to do with each other.
    const whose =
      inquiry.driver ??
      name ??
      `${finalizer}|${inquiry.entry?.controller.runs === 'unknown' ? inquiry.type.group : ''}`;
    return {
      // A controller's finalizers are one cause, but what may be removed never merges with what may not.
      key: `${whose}|${sure}`,
      subject: subject ?? { kind: 'Finalizer', name: finalizer },
      summary: sidecar
        ? `The ${sidecar}${name ? ` (${name})` : ''}, which removes ${finalizer}, ${sure ? 'no longer runs' : 'was not found'} in the cluster.`
        : name
          ? `${name}, which handles ${finalizer}, ${sure ? 'no longer runs' : 'was not found'} in the cluster.`
          : `${sure ? 'Nothing in the cluster handles' : 'No controller was found for'} the finalizer ${finalizer}.`,
      since: goneSince(known),
      revive: reinstallFix(known, subject, sure),
    };
  });
  const { key, subject, summary, revive, since } = shared;
  const futile = whyStartFails({ view, object, finalizer });
  return {
    key,
    subject,
    summary,
    confidence,
    evidence: [...evidence, ...(error ? [asEvidence(view, error)] : []), ...(futile ? [futile] : [])],
    // The sidecars of one driver are one cause, whose summary names only the first.
    part: sidecar ? `the ${sidecar}` : undefined,
    ruledOut,
    goneSince: since,
    fixes: [
      ...(futile ? [] : [revive]),
      ...releaseFixes(view, object, finalizer),
      (sure ? stripFix : forceFix)(view, object, finalizer),
    ],
  };
}

/** The hub's watch, pod or Lease shows life, while the agent that would remove the finalizer has stopped. */
function agentStopped(hold: Hold): Draft | undefined {
  const { view, object, attribution, controller, error } = hold;
  const agent = !error && stoppedAgentOf(view, attribution.inquiry, object, controller);
  if (!agent) return undefined;
  const { name, lease } = agent;
  return {
    key: `agent|${lease.uid}`,
    subject: view.nameOf(lease),
    summary: `"${name}", which reported on this ${attribution.inquiry.type.kind}, has stopped. It may be the agent that has to clean up.`,
    confidence: 'possible',
    evidence: [
      { text: describeLease(view, lease), source: view.label(lease) },
      {
        text: `"${name}" wrote that Lease and ${view.label(object)}, and has written to neither since.`,
        source: 'managedFields',
      },
      ...attribution.evidence,
    ],
    fixes: [
      {
        summary: `Start "${name}" again, or restore its connection to this cluster. The holder of its Lease says where it ran.`,
        risk: 'repair',
        command: kubectl('describe', lease),
      },
      ...lastResorts(hold),
    ],
  };
}
