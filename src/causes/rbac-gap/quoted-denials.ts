import type { Candidate } from '../../attribution/candidates.ts';
import { logsOf } from '../../attribution/logs.ts';
import { denialsIn, withoutDenial } from '../../messages/denial.ts';
import { asEvidence, isSinceDeletion, type Statement, statementsOn } from '../../messages/statements.ts';
import { matchesTopic } from '../../messages/topics.ts';
import type { Confidence } from '../../model/report.ts';
import { needsClusterWideGrant } from '../../rbac/escalation.ts';
import { review } from '../../rbac/review.ts';
import type { Access } from '../../snapshot/question.ts';
import { splitTypeKey } from '../../snapshot/types.ts';
import type { Draft } from '../finding.ts';
import type { PendingFinalizer } from '../subjects.ts';
import { deniedPermission, grantFix } from './denied-permission.ts';

const CLEANUP_VERBS = ['delete', 'deletecollection', 'update', 'patch'];

export function quotedDenials(pending: PendingFinalizer): { access: Access; finding: Draft }[] {
  const { view, object, controller } = pending;
  const { group, resource } = splitTypeKey(object.type);
  const claimedDenials = new Map<string, { access: Access; line: Statement; confidence: Confidence }>();
  const collect = (
    lines: Statement[],
    confidence: Confidence,
    accept: (access: Access, line: Statement) => boolean,
  ): void => {
    for (const line of lines) {
      for (const access of denialsIn(line.text)) {
        const key = JSON.stringify(access);
        // A controller that cannot post events still works.
        if (access.resource !== 'events' && !claimedDenials.has(key) && accept(access, line))
          claimedDenials.set(key, { access, line, confidence });
      }
    }
  };
  collect(pending.current, 'confirmed', () => true);
  // An older denial that still applies may be the cause of the controller's later messages.
  collect(pending.statements, pending.error || pending.wait ? 'possible' : 'likely', () => true);
  // A condition keeps its old time when only its message changes.
  collect(
    statementsOn(view, object),
    'likely',
    ({ verb }, { medium }) => medium === 'condition' && CLEANUP_VERBS.includes(verb),
  );
  const logs = controller ? unattributedLines(pending, controller) : [];
  // The object's own error outranks a denial that may come from a background task. The exception is an error
  // that only says a playbook or script failed, because the details are on other lines.
  const explained =
    !!pending.error && pending.error.kind !== 'denial' && !matchesTopic('script', pending.error.text);
  const own = (access: Access): boolean => access.user === controller?.principal.user;
  const onType = (access: Access): boolean => access.group === group && access.resource === resource;
  collect(
    logs,
    'confirmed',
    (access) =>
      own(access) &&
      onType(access) &&
      ['list', 'watch'].includes(access.verb) &&
      (access.namespace ?? object.namespace) === object.namespace,
  );
  collect(
    logs,
    pending.attribution.inquiry.objects.length === 1 ? 'confirmed' : 'likely',
    (access, line) =>
      !explained &&
      own(access) &&
      !onType(access) &&
      access.verb === 'delete' &&
      isSinceDeletion(line, object),
  );

  return [...claimedDenials.values()].flatMap(({ access, line, confidence }) => {
    const decision = review(
      view,
      access,
      view.isSample(`denials|${access.user}|${access.verb}|${access.resource}`, object),
    );
    if (decision?.allowed) return [];
    const finding = deniedPermission(pending, access, decision, confidence, [asEvidence(view, line)]);
    // Anyone can post an event, so an event alone never justifies a permanent grant or one in another namespace.
    const logged = (): boolean =>
      !!controller &&
      logsOf(view, controller.principal).some(({ text }) =>
        denialsIn(text).some((other) => JSON.stringify(other) === JSON.stringify(access)),
      );
    const confined =
      !!access.namespace &&
      access.namespace === object.namespace &&
      (onType(access) || !needsClusterWideGrant(view, access));
    const onlyInEvent = line.medium === 'event' && !logged();
    return {
      access,
      finding: onlyInEvent
        ? {
            ...finding,
            fixes: [
              grantFix(
                pending,
                [access],
                decision,
                finding.confidence,
                confined ? undefined : 'the only evidence is an event, which anyone can post',
              ),
            ],
          }
        : finding,
    };
  });
}

/** Returns logged denials that name no object of the type, such as those of an informer or Ansible. */
function unattributedLines({ view, object }: PendingFinalizer, { principal }: Candidate): Statement[] {
  return view.memo(`unattributed|${principal.user}|${principal.workload?.uid}|${object.type}`, () => {
    const names = new Set(view.objects.select(object.type).map(({ name }) => name));
    const namesOne = (text: string): boolean =>
      (withoutDenial(text).match(/[\w.-]+/g) ?? []).some((word) => names.has(word));
    return logsOf(view, principal)
      .filter(({ text, subject, kind }) => !subject && kind === 'denial' && !namesOne(text))
      .reverse();
  });
}
