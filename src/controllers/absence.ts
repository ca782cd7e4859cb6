import { rbacCoverage } from '../rbac/grants.ts';
import { qualifiedName } from '../report/phrases.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Attribution } from './attribution.ts';
import { doubtsAbout, type Vacancy } from './doubts.ts';
import { describeRunner, runnerCoverage } from './runner.ts';
import { signOfLife } from './signs-of-life.ts';

/** No workload answers for the finalizer. This says how sure it is that nothing else does. */
export function absence(view: View, vacancy: Vacancy): Attribution {
  const { inquiry, leftover, present, traces } = vacancy;
  const { type, entry, builtIn } = inquiry;
  const account = leftover?.runner.account;
  const ruledOut = present
    .filter(
      ({ rights, alike, affinity }) =>
        rbacCoverage(view, inquiry.namespace) !== 'none' &&
        (affinity > 0 || (!builtIn && (alike || rights.watch || rights.update === 'specific'))),
    )
    .slice(0, 3)
    .map(
      ({ runner, rights, health, confined }) =>
        `${describeRunner(view, runner)} ${health.state === 'running' ? 'is running' : 'exists'}, but ${confined ? 'covers other namespaces' : rights.update === 'none' ? `may not update ${type.kind} objects` : 'less ties it to this finalizer'}.`,
    );
  const unseen = (text: string, source: string): Attribution => ({
    state: 'unseen',
    inquiry,
    evidence: [{ text, source }],
    ruledOut,
  });

  const sign = signOfLife(view, inquiry, leftover?.runner, present, traces);
  if (sign) return unseen(`No pod was found for it, yet a controller is at work. ${sign.text}`, sign.source);
  const workloads = runnerCoverage(view, account);
  const rbac = rbacCoverage(view, inquiry.namespace);
  // What was not read is never a reason to say that a controller is missing.
  if (workloads === 'none' || (rbac === 'none' && !leftover && !traces.some(({ ran }) => ran))) {
    return unseen(
      `Its controller cannot be identified, as ${workloads === 'none' ? 'workloads' : 'roles and bindings'} could not all be read.`,
      'coverage',
    );
  }

  const evidence = [...(leftover?.evidence ?? [])];
  if (leftover && account) {
    const exists = view.objects.get({ type: Types.serviceAccount, ...account });
    const text = leftover.runner.workload
      ? `${describeRunner(view, leftover.runner)} is being deleted, and has no pod left.`
      : `No workload or pod runs as ${qualifiedName(account)}${exists || view.coverage(Types.serviceAccount, account.namespace) === 'none' ? '' : ', and the account itself is gone'}.`;
    evidence.push({ text, source: 'workloads and pods' });
  }
  const specific = present.some(({ rights, confined }) => rights.update === 'specific' && !confined);
  if (!leftover && !builtIn && !specific)
    evidence.push({
      text: `No ServiceAccount has a specific right to update ${type.kind} objects.`,
      source: 'RBAC',
    });
  evidence.push(...traces.map((trace) => trace.evidence));
  if (entry)
    evidence.push({
      text: `${entry.project} handles this finalizer in ${entry.controller.description}, which was not found.`,
      source: 'catalog',
    });
  else if (!leftover && inquiry.manager)
    evidence.push({ text: `The finalizer was added by "${inquiry.manager}".`, source: 'managedFields' });

  const doubts = doubtsAbout(view, vacancy);
  evidence.push(...doubts.map((text) => ({ text, source: 'doubt' })));

  const named = traces.find((trace) => trace.workload)?.workload;
  const workload = leftover?.runner.workload && view.nameOf(leftover.runner.workload);
  const subject = workload ?? (account ? { kind: 'ServiceAccount', ...account } : named);
  return {
    state: 'missing',
    subject,
    home: subject?.namespace,
    confidence: doubts.length > 0 ? 'possible' : 'likely',
    inquiry,
    evidence,
    ruledOut,
  };
}
