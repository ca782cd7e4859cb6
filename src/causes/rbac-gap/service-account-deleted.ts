import { commandFor } from '../../actions/action.ts';
import { manualFix } from '../../actions/fix.ts';
import { restartFixes } from '../../actions/workload.ts';
import type { Candidate } from '../../attribution/candidates.ts';
import { logsOf } from '../../attribution/logs.ts';
import { asEvidence } from '../../messages/statements.ts';
import { matchesTopic } from '../../messages/topics.ts';
import { invoke, script } from '../../model/command.ts';
import { Types } from '../../snapshot/types.ts';
import { qualifiedName } from '../../text/phrases.ts';
import type { Draft } from '../finding.ts';
import type { PendingFinalizer } from '../subjects.ts';

/** An access review still says "allowed" for a deleted ServiceAccount, but its tokens are invalid. */
export function serviceAccountDeleted(
  pending: PendingFinalizer,
  { principal, health }: Candidate,
): Draft | undefined {
  const { view } = pending;
  const ref = { type: Types.serviceAccount, ...principal.account };
  const name = qualifiedName(principal.account);
  const createdAt = view.objects.get(ref)?.createdAt;
  const refused = logsOf(view, principal).findLast(
    (line) => matchesTopic('deadToken', line.text) && view.since(line.time) < view.since(createdAt),
  );
  const recreated =
    refused &&
    health.pods.length > 0 &&
    health.pods.every((pod) => view.since(pod.createdAt) > view.since(createdAt));
  if (!recreated && !view.isAbsent(ref)) return undefined;
  const restart = restartFixes(view, principal.workload, 'so that it gets a valid token');
  const create = invoke(
    'kubectl',
    'create',
    'serviceaccount',
    principal.account.name,
    '-n',
    principal.account.namespace,
  );
  return {
    key: `${principal.user}|account`,
    confidence: pending.attribution.state === 'present' ? pending.attribution.confidence : 'possible',
    summary: `ServiceAccount ${name} ${recreated ? "was recreated, so the controller's token is invalid" : 'does not exist, so the controller cannot authenticate'}.`,
    subject: view.nameOf(ref),
    evidence: [
      refused && recreated
        ? asEvidence(view, refused)
        : {
            text: `${view.label(principal.workload ?? health.pods[0] ?? ref)} runs as ${name}, which does not exist.`,
            source: 'serviceaccounts',
          },
      ...pending.attribution.evidence,
    ],
    fixes: recreated
      ? restart
      : [
          {
            summary:
              'Recreate the ServiceAccount, then restart the controller so that it gets a valid token.',
            risk: 'repair',
            effects: manualFix(pending.view, restart[0]?.actions ?? []).effects,
            command: script([create, ...(restart[0]?.actions ?? []).map(commandFor)]),
          },
        ],
  };
}
