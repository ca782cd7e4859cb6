// The finding for an operator's finalizer when no cause was found.

import { commandFor } from '../../actions/action.ts';
import { kubectl } from '../../actions/command.ts';
import { fetchCommand, findPodCommand } from '../../actions/fetch-commands.ts';
import { releaseFixes } from '../../actions/finalizer-fixes.ts';
import type { Fix } from '../../actions/fix.ts';
import { restartAdvice, wake } from '../../actions/workload.ts';
import { dryRunOf } from '../../admission/dry-run.ts';
import { denialsIn } from '../../messages/denial.ts';
import { asEvidence } from '../../messages/statements.ts';
import { script } from '../../model/command.ts';
import type { Evidence } from '../../model/report.ts';
import { describeAccess } from '../../rbac/review.ts';
import { count } from '../../text/phrases.ts';
import {
  controllerSubject,
  describeUnseenController,
  lastResortFixes,
  logCommand,
  nameOfController,
} from '../controller.ts';
import type { Draft } from '../finding.ts';
import { unsearchedTypes } from '../in-use/user-search.ts';
import { areRecent } from '../slow-deletion.ts';
import type { PendingFinalizer } from '../subjects.ts';

const RETRIED_WITHIN = 60_000;

export function slowOperator(pending: PendingFinalizer): Draft {
  const { view, object, finalizer, controller, attribution, statements, lingering } = pending;
  const sure = attribution.state === 'present' && attribution.confidence === 'confirmed';
  // Ignore a condition that is not about an error, a wait or the deletion.
  const latest = pending.current.find(
    ({ medium, kind, relevance }) => medium !== 'condition' || kind !== 'routine' || relevance === 'status',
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
  const noErrors: Evidence = {
    text: 'No error about the deletion was found.',
    source: 'conditions, events and logs',
  };
  const description =
    attribution.known.remaining.length === 0 && describeUnseenController(attribution.inquiry);
  const silent = statements.length === 0;
  const slow = areRecent(pending) ? ' It may just be slow.' : '';
  const quotes = [latest, lingering].flatMap((statement) => (statement ? asEvidence(view, statement) : []));
  return {
    key: `${controller ? nameOfController(pending) : `${object.type}|${attribution.rule}`}|${finalizer}`,
    confidence: 'possible',
    summary: controller
      ? `${nameOfController(pending)} ${sure ? 'handles' : 'probably handles'} ${finalizer} and is running.${silent ? ' No message from it about this deletion was found.' : slow || ' No reason for the delay was found.'}`
      : description
        ? `The controller of ${finalizer} (${description}) is not visible to stuckctl.`
        : `No workload could be identified as the controller of ${finalizer}.`,
    subject: controllerSubject(pending),
    evidence: [...(quotes.length > 0 ? quotes : [noErrors]), ...attribution.evidence],
    details: unsearchedTypes(pending),
    ruledOut,
    fixes: [
      ...(controller ? controllerChecks(pending) : findControllerFixes(pending)),
      // Do not suggest force-removing the finalizer of a controller that may only be slow.
      ...(controller && slow ? releaseFixes(view, object, finalizer) : lastResortFixes(pending)),
    ],
  };
}

/** Returns fixes that show whether the controller still works on the object: read its log, or wake it first. */
function controllerChecks(pending: PendingFinalizer): Fix[] {
  const { view, object, statements, controller } = pending;
  const [latest] = statements;
  const read: Fix = {
    summary: "Wait, or read the controller's log.",
    risk: 'repair',
    command: logCommand(pending),
  };
  if (latest?.kind === 'denial' && view.since(latest.time) > RETRIED_WITHIN)
    return [
      {
        summary: 'Trigger a reconcile. The controller has not retried since it was denied.',
        risk: 'repair',
        actions: [wake(view, object)],
      },
    ];
  if (latest && areRecent(pending)) return [read];
  const reconcile: Fix = {
    ...read,
    summary: "Trigger a reconcile, then read the controller's log.",
    command: script([commandFor(wake(view, object)), logCommand(pending)]),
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

function findControllerFixes({ view, object, attribution }: PendingFinalizer): Fix[] {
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
