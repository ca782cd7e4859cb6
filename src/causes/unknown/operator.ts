// What to say of an operator's finalizer when no cause can be shown.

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
  // A condition that tells of neither an error, a wait nor the deletion is no reason.
  const latest = hold.current.find(
    ({ medium, kind, bearing }) => medium !== 'condition' || kind !== 'routine' || bearing === 'status',
  );
  const fixed = statements.flatMap(({ text }) => denialsIn(text))[0];
  const ruledOut = [
    controller && `It is not missing or down: it has ${count(controller.health.pods.length, 'ready pod')}.`,
    controller && controller.permissions.update !== 'none' && 'It has RBAC to update the object.',
    fixed && `It was once denied to ${describeAccess(fixed)}, but may do that now.`,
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
      ? `${nameOfController(hold)} ${sure ? 'handles' : 'probably handles'} ${finalizer} and is running.${silent ? ' It has said nothing about the object since the deletion.' : slow || ' Nothing that was read shows what it waits for.'}`
      : repute
        ? `${finalizer} stays. Its controller (${repute}) is out of sight.`
        : `${finalizer} stays, and no workload can be named as its controller.`,
    subject: subjectOf(hold),
    evidence: [...(quotes.length > 0 ? quotes : [silence]), ...attribution.evidence],
    details: unsought(hold),
    ruledOut,
    fixes: [
      ...(controller ? inquiriesOf(hold) : searchesFor(hold)),
      // Force is no answer to what may merely be slow.
      ...(controller && slow ? releaseFixes(view, object, finalizer) : lastResorts(hold)),
    ],
  };
}

/** Whether it still works on the object shows in its log, and all the more after a write. */
function inquiriesOf(hold: Hold): Fix[] {
  const { view, object, statements, controller } = hold;
  const [latest] = statements;
  const read: Fix = { summary: 'Give it time, or read its log.', risk: 'repair', command: logCommand(hold) };
  if (latest?.kind === 'denial' && view.since(latest.time) > RETRIED_WITHIN)
    return [
      {
        summary: 'Trigger a reconcile, as it has not tried again since it was denied.',
        risk: 'repair',
        actions: [wake(view, object)],
      },
    ];
  if (latest && areRecent(hold)) return [read];
  const reconcile: Fix = {
    ...read,
    summary: 'Trigger a reconcile, and read what it logs about the object then.',
    command: script([commandFor(wake(view, object)), logCommand(hold)]),
  };
  // It may have missed the deletion, or filter out the changes that would tell it. Nothing shows that, so a person decides.
  const restarts = latest
    ? []
    : restartAdvice(
        view,
        controller?.principal.workload,
        'if it still says nothing. That makes it look at every object again',
      );
  return [reconcile, ...restarts];
}

function searchesFor({ view, object, attribution }: Hold): Fix[] {
  const pod = findPodCommand(attribution.inquiry);
  const rest = fetchCommand(view, object);
  const fixes: (Fix | false)[] = [
    !!pod && { summary: 'Find its pod, and read its log.', risk: 'repair', command: pod },
    !!rest && {
      summary: 'Fetch what would name its controller, and diagnose that together with the object.',
      risk: 'repair',
      command: rest,
    },
    !pod &&
      !rest && {
        summary: 'Find out what added this finalizer, and read its log.',
        risk: 'repair',
        command: kubectl('get', object, '-o', 'yaml', '--show-managed-fields'),
      },
  ];
  return fixes.filter((fix) => !!fix);
}
