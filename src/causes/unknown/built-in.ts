// Findings for work that Kubernetes itself should have done, when no cause was found.

import { targetOf } from '../../actions/action.ts';
import { kubectl } from '../../actions/command.ts';
import { listAllCommand, ownerCommand } from '../../actions/fetch-commands.ts';
import { forceFix } from '../../actions/finalizer-fixes.ts';
import type { Fix } from '../../actions/fix.ts';
import { wake } from '../../actions/workload.ts';
import { asEvidence, isSinceDeletion, statementsOn } from '../../messages/statements.ts';
import { matchesTopic } from '../../messages/topics.ts';
import { script } from '../../model/command.ts';
import type { Evidence } from '../../model/report.ts';
import { conditionOf, nodeNamed } from '../../snapshot/facts.ts';
import { Finalizers } from '../../snapshot/finalizers.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { Draft } from '../finding.ts';
import { isRecent } from '../slow-deletion.ts';
import type { LiveBlocker, PendingBuiltInFinalizer, Subject } from '../subjects.ts';
import { requestSecondRead } from '../subjects.ts';

export function idleController(pending: PendingBuiltInFinalizer): Draft {
  const { view, object, finalizer, actor } = pending;
  const isNamespace = object.type === Types.namespace;
  const statements = statementsOn(view, object)
    .filter(
      (statement) =>
        isSinceDeletion(statement, object) && (statement.error || matchesTopic('remainder', statement.text)),
    )
    .filter(
      ({ source }) =>
        !isNamespace || conditionOf(object, source.replace('condition ', ''))?.status === 'True',
    );
  const evidence = statements.slice(0, 3).map((each) => asEvidence(view, each));
  const partial = view.snapshot.gaps.length > 0;
  if (partial)
    evidence.push({ text: 'The blocker may be of a type that could not be read.', source: 'coverage' });
  const mayHaveContent =
    (finalizer === Finalizers.namespace || finalizer === Finalizers.crd) && evidence.length > 0;
  const awaitsOthers = isNamespace || finalizer === Finalizers.foreground || finalizer === Finalizers.orphan;
  const fetch: Fix = {
    summary: 'Dump the possible blockers, and diagnose them with this object.',
    risk: 'repair',
    command: listAllCommand(isNamespace ? object.name : object.namespace),
  };
  const dump = view.snapshot.source.type === 'dump';
  const finding = unknownDelay(pending, actor, `removed ${finalizer}`, evidence, [
    ...(partial && awaitsOthers ? [fetch] : []),
    // A dump cannot show that a namespace is empty, and a reconcile does not help one that still has content.
    ...(isNamespace && !dump ? wakeFixes(view, object) : []),
    ...(mayHaveContent ? [] : [forceFix(view, object, finalizer)]),
  ]);
  if (!statements.some(({ error }) => error)) return finding;
  const summary = `The ${actor} has not removed ${finalizer}, and has reported an error.`;
  return { ...finding, key: `${finding.key}|error`, summary };
}

export function undeletedBlocker(blocker: LiveBlocker): Draft {
  const { view, object, waiter, edge, attempt } = blocker;
  if (edge === 'contains')
    return unknownDelay(blocker, 'namespace controller', 'deleted what is left', [], wakeFixes(view, waiter));
  if (edge !== 'owns') return unknownDelay(blocker, 'API server', 'deleted what is left');
  const operation = waiter.finalizers?.includes(Finalizers.orphan)
    ? 'released the dependents'
    : 'deleted what is left';
  // The garbage collector backs off for many minutes, and no write to either object wakes it.
  const remove: Fix = {
    summary: 'Delete the dependent instead of waiting for the garbage collector.',
    risk: 'data-loss',
    loses: 'Deletes a live object that was due to be deleted with its owner.',
    actions: [{ do: 'delete', target: targetOf(view, object), force: false }],
  };
  return unknownDelay(blocker, 'garbage collector', operation, [], attempt?.ownerUid ? [] : [remove]);
}

export function unfinishedPod(subject: Subject): Draft {
  const { view, object } = subject;
  const name = object.body?.pod?.node;
  if (!name || nodeNamed(view, name)) return unknownDelay(subject, 'kubelet', 'finished the pod');
  const unread = {
    text: `The pod is on Node ${name}, which was not read. A pod stays Terminating while its node is unreachable.`,
    source: view.label(object),
  };
  const checkNode: Fix = {
    summary: `Check whether Node ${name} is Ready, and diagnose it with the pod.`,
    risk: 'repair',
    command: kubectl('get', { type: Types.node, name }, '-o', 'yaml'),
  };
  return unknownDelay(subject, `kubelet of Node ${name}`, 'finished the pod', [unread], [checkNode]);
}

function wakeFixes(view: View, namespace: KubeObject): Fix[] {
  return [
    { summary: 'Trigger a reconcile of the namespace.', risk: 'repair', actions: [wake(view, namespace)] },
  ];
}

/** An operation is hashed into the cause's key, so it is reworded here and not where it is passed. */
const OPERATION_TEXT: Record<string, string> = {
  'deleted what is left': 'deleted the remaining objects',
  'finished the pod': 'torn down the pod',
  'released the dependents': 'orphaned the dependents',
};

/** Returns a finding that a Kubernetes component should have acted on the object by now. */
export function unknownDelay(
  subject: Subject,
  actor: string,
  operation: string,
  evidence: Evidence[] = [],
  fixes: Fix[] = [],
): Draft {
  const { view, object } = subject;
  requestSecondRead(subject);
  return {
    key: `${actor}|${operation}`,
    confidence: 'possible',
    summary: `The ${actor} has not yet ${OPERATION_TEXT[operation] ?? operation}. No reason was found.`,
    subject: view.nameOf(object),
    evidence:
      evidence.length > 0
        ? evidence
        : [
            {
              text:
                view.snapshot.source.type === 'dump'
                  ? `The dump shows no error for ${view.label(object)}.`
                  : `No admission, ownership or cache problem was found for ${view.label(object)}.`,
              source: view.snapshot.source.type === 'dump' ? 'the dump' : 'probes',
            },
          ],
    fixes: [
      ...fixes.filter(({ risk }) => risk === 'repair'),
      ...(fixes.some(({ command, risk }) => command && risk === 'repair')
        ? []
        : [nextCheckFix(subject, actor)]),
      ...fixes.filter(({ risk }) => risk !== 'repair'),
    ],
  };
}

/** Suggests what to check next. Often that is the owner: a finished pod's finalizer depends on its Job. */
function nextCheckFix(subject: Subject | LiveBlocker, actor: string): Fix {
  const { view, object } = subject;
  const [owner] = 'waiter' in subject ? [] : (object.owners ?? []);
  const command = owner && ownerCommand(object, owner);
  if (command && view.snapshot.source.type === 'dump')
    return {
      summary: `Check whether the owning ${owner.kind} still exists, and its status.`,
      risk: 'repair',
      command,
    };
  const recent = isRecent(view, 'waiter' in subject ? subject.waiter : object);
  return {
    summary: recent
      ? `Wait for the ${actor} to retry, or read its log.`
      : `Read the object's events, and search the log of the ${actor} for its name.`,
    risk: 'repair',
    command: script([...(command && !recent ? [command] : []), kubectl('describe', object)]),
  };
}
