// The finding for an operator's finalizer when no cause was found.

import { commandFor } from '../../actions/action.ts';
import { kubectl } from '../../actions/command.ts';
import { fetchCommand, findPodCommand } from '../../actions/fetching.ts';
import type { Fix } from '../../actions/fix.ts';
import { releaseFixes } from '../../actions/strip.ts';
import { restartAdvice, wake } from '../../actions/workload.ts';
import { dryRunOf } from '../../admission/dry-run.ts';
import { denialsIn } from '../../messages/denial.ts';
import { asEvidence } from '../../messages/statements.ts';
import { script } from '../../model/command.ts';
import type { Evidence } from '../../model/report.ts';
import { describeAccess } from '../../rbac/review.ts';
import { count } from '../../text/phrases.ts';
import { lastResorts, logCommand, nameOfController, reputeOf, subjectOf } from '../controller.ts';
import type { Draft } from '../finding.ts';
import { unsought } from '../in-use/user-search.ts';
import { areRecent } from '../patience.ts';
import type { Hold } from '../subjects.ts';

const RETRIED_WITHIN = 60_000;

export function slowOperator(hold: Hold): Draft {
  const { view, object, finalizer, controller, attribution, statements, standing } = hold;
  const sure = attribution.state === 'present' && attribution.confidence === 'confirmed';
  // Ignore a condition that is not about an error, a wait or the deletion.
  const latest = hold.current.find(
    ({ medium, kind, bearing }) => medium !== 'condition' || kind !== 'routine' || bearing === 'status',
  );
  const fixed = statements.flatMap(({ text }) => denialsIn(text))[0];
  const ruledOut = [
    controller &&
      `The controller is not missing or down: it has ${count(controller.health.pods.length, 'ready pod')}.`,
    controller && controller.permissions.update !== 'none' && 'The controller has RBAC to update the object.',
    fixed && `The controller was denied permission to ${describeAccess(fixed)}, but has it now.`,
    dryRunOf(view, { object, finalizer })?.outcome === 'accepted' &&
      'A dry run of the finalizer update passes admission.',
    ...attribution.ruledOut,
  ].filter((reason) => typeof reason === 'string');
  const silence: Evidence = {
    text: 'No error about the deletion was found.',
    source: 'conditions, events and logs',
  };
  const repute = attribution.known.standing.length === 0 && reputeOf(attribution.inquiry);
  const silent = statements.length === 0;
  const slow = areRecent(hold) ? ' It may just be slow.' : '';
  const quotes = [latest, standing].flatMap((said) => (said ? asEvidence(view, said) : []));
  return {
    key: `${controller ? nameOfController(hold) : `${object.type}|${attribution.rule}`}|${finalizer}`,
    confidence: 'possible',
    summary: controller
      ? `${nameOfController(hold)} ${sure ? 'handles' : 'probably handles'} ${finalizer} and is running.${silent ? ' No message from it about this deletion was found.' : slow || ' No reason for the delay was found.'}`
      : repute
        ? `The controller of ${finalizer} (${repute}) is not visible to stuckctl.`
        : `No workload could be identified as the controller of ${finalizer}.`,
    subject: subjectOf(hold),
    evidence: [...(quotes.length > 0 ? quotes : [silence]), ...attribution.evidence],
    details: unsought(hold),
    ruledOut,
    fixes: [
      ...(controller ? inquiriesOf(hold) : searchesFor(hold)),
      // Do not suggest force-removing the finalizer of a controller that may only be slow.
      ...(controller && slow ? releaseFixes(view, object, finalizer) : lastResorts(hold)),
    ],
  };
}

/** Returns fixes that show whether the controller still works on the object: read its log, or wake it first. */
function inquiriesOf(hold: Hold): Fix[] {
  const { view, object, statements, controller } = hold;
  const [latest] = statements;
  const read: Fix = {
    summary: "Wait, or read the controller's log.",
    risk: 'repair',
    command: logCommand(hold),
  };
  if (latest?.kind === 'denial' && view.since(latest.time) > RETRIED_WITHIN)
    return [
      {
        summary: 'Trigger a reconcile. The controller has not retried since it was denied.',
        risk: 'repair',
        actions: [wake(view, object)],
      },
    ];
  if (latest && areRecent(hold)) return [read];
  const reconcile: Fix = {
    ...read,
    summary: "Trigger a reconcile, then read the controller's log.",
    command: script([commandFor(wake(view, object)), logCommand(hold)]),
  };
  // The controller may have missed or filtered out the deletion event. That cannot be shown, so the user decides.
  const restarts = latest
    ? []
    : restartAdvice(
        view,
        controller?.principal.workload,
        'if it still logs nothing. It then reconciles every object',
      );
  return [reconcile, ...restarts];
}

function searchesFor({ view, object, attribution }: Hold): Fix[] {
  const pod = findPodCommand(attribution.inquiry);
  const rest = fetchCommand(view, object);
  const fixes: (Fix | false)[] = [
    !!pod && { summary: "Find the controller's pod, and read its log.", risk: 'repair', command: pod },
    !!rest && {
      summary: 'Dump the objects that could identify the controller, and diagnose them with this object.',
      risk: 'repair',
      command: rest,
    },
    !pod &&
      !rest && {
        summary: 'Find the controller that added the finalizer, and read its log.',
        risk: 'repair',
        command: kubectl('get', object, '-o', 'yaml', '--show-managed-fields'),
      },
  ];
  return fixes.filter((fix) => !!fix);
}
