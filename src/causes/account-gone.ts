import type { Candidate } from '../controllers/candidates.ts';
import { asEvidence, logsOf } from '../controllers/statements.ts';
import { commandFor } from '../remedies/command.ts';
import { restartFixes } from '../remedies/workload.ts';
import { qualifiedName } from '../report/phrases.ts';
import { commandLine } from '../report/shell.ts';
import { Types } from '../snapshot/types.ts';
import type { Finding } from './finding.ts';
import type { Hold } from './hold.ts';

/** An access review still says "allowed" for an account that is gone, but its tokens are dead. */
export function accountGone(hold: Hold, { runner, health }: Candidate): Finding | undefined {
  const { view } = hold;
  const place = { type: Types.serviceAccount, ...runner.account };
  const name = qualifiedName(runner.account);
  const createdAt = view.objects.get(place)?.createdAt;
  const refused = logsOf(view, runner).findLast(
    (line) => /\bUnauthorized\b/.test(line.text) && view.since(line.time) < view.since(createdAt),
  );
  const recreated =
    refused &&
    health.pods.length > 0 &&
    health.pods.every((pod) => view.since(pod.createdAt) > view.since(createdAt));
  if (!recreated && !view.isAbsent(place)) return undefined;
  const restart = restartFixes(view, runner.workload, 'since its old token stays dead');
  const create = commandLine(
    'kubectl',
    'create',
    'serviceaccount',
    runner.account.name,
    '-n',
    runner.account.namespace,
  );
  return {
    code: 'rbac-gap',
    key: `${runner.user}|account`,
    confidence: hold.attribution.state === 'present' ? hold.attribution.confidence : 'possible',
    summary: `ServiceAccount ${name} ${recreated ? 'was recreated, so its controller holds a dead token' : 'is gone, so its controller cannot sign in'}.`,
    subject: view.nameOf(place),
    evidence: [
      refused && recreated
        ? asEvidence(view, refused)
        : {
            text: `${view.label(runner.workload ?? health.pods[0] ?? place)} runs as ${name}, which does not exist.`,
            source: 'serviceaccounts',
          },
      ...hold.attribution.evidence,
    ],
    fixes: recreated
      ? restart
      : [
          {
            summary: 'Create the account again, then restart the controller, since its old token stays dead.',
            risk: 'repair',
            command: [create, ...(restart[0]?.actions ?? []).map(commandFor)].join('\n'),
          },
        ],
  };
}
