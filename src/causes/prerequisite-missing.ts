import { commandFor } from '../actions/action.ts';
import type { Fix } from '../actions/fix.ts';
import { wake } from '../actions/workload.ts';
import { targetsOf } from '../graph/references.ts';
import { namesKind } from '../messages/mentions.ts';
import type { RankedStatement } from '../messages/relevance.ts';
import { asEvidence, type Statement } from '../messages/statements.ts';
import { matchesTopic } from '../messages/topics.ts';
import { groupDistance } from '../snapshot/kinds.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';
import { listOf } from '../text/phrases.ts';
import { forceFinalizer, showEvents, showLogs, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { controllerFailure, controllerKey, lastResortFixes, nameOfController } from './controller.ts';
import type { Draft } from './finding.ts';
import { danglingReferences } from './prerequisite-missing/dangling.ts';
import { absentKind, absentObject } from './prerequisite-missing/named.ts';
import { isCleanupInProgress } from './slow-deletion.ts';
import type { PendingFinalizer } from './subjects.ts';

export const prerequisiteMissing = defineCause({
  code: 'prerequisite-missing',
  title: 'Prerequisite not found',
  rules: {
    quoted: {
      examines: 'operator',
      role: 'otherwise',
      find: (pending) =>
        pending.errors
          .map((error) => needsAbsent(pending, error) ?? refersToAbsent(pending, error))
          .find(Boolean),
    },
    awaited: {
      examines: 'operator',
      role: 'guess',
      find: (pending) =>
        pending.wait &&
        (refersToAbsent(pending, pending.wait) ?? awaitsAbsentRelative(pending, pending.wait)),
    },
    referred: {
      examines: 'operator',
      role: 'guess',
      find: (pending) => {
        const { lingering } = pending;
        return (
          (lingering && (refersToAbsent(pending, lingering) ?? needsAbsent(pending, lingering))) ??
          (lingering?.kind !== 'wait' && !isCleanupInProgress(pending) && refersToAbsent(pending))
        );
      },
    },
  },
  article: {
    title: 'Cleanup needs an object that was deleted first',
    meaning:
      'The cleanup needs a Secret, parent object or CRD that no longer exists. Deleting a namespace or a whole manifest can cause this, because it follows no order.',
    confirm: [
      {
        text: 'Find the "not found" error in the object\'s conditions, its events or the controller\'s log.',
        commands: [showObject, showEvents, showLogs],
      },
      {
        text: 'Check that the object named in the error does not exist.',
        commands: ['kubectl get MISSING_TYPE MISSING_NAME -n NAMESPACE'],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Recreate the missing object until the cleanup finishes. If its namespace is terminating, refer to a copy elsewhere.',
      },
      {
        risk: 'skip-cleanup',
        text: "Use the operator's retain or orphan setting, if any.",
        commands: ['stuckctl explain FINALIZER'],
      },
      forceFinalizer,
    ],
  },
});

function needsAbsent(pending: PendingFinalizer, error: RankedStatement): Draft | undefined {
  const missing = absentObject(pending, error.text) ?? absentKind(pending, error.text);
  if (!missing) return undefined;
  const summary = `${nameOfController(pending)} cannot clean up without ${missing.label}, which ${missing.confidence === 'confirmed' ? 'does not exist' : 'was not found'}.`;
  const fix = restoreFix(pending, missing.label, missing.subject.namespace);
  const finding = controllerFailure(
    pending,
    error,
    missing.label,
    missing.confidence === 'confirmed' ? error.confidence : missing.confidence,
    summary,
    fix,
  );
  const check =
    missing.confidence === 'confirmed'
      ? { text: `${missing.label} does not exist.`, source: 'API server' }
      : { text: `Could not check whether ${missing.label} exists.`, source: 'coverage' };
  return { ...finding, subject: missing.subject, evidence: [...finding.evidence, check] };
}

/** Finds a field that refers to a missing object. Only a controller message shows that the cleanup needs it. */
function refersToAbsent(pending: PendingFinalizer, statement?: Statement): Draft | undefined {
  const { view } = pending;
  const dangling = danglingReferences(pending, statement);
  const [first] = dangling;
  if (!first) return undefined;
  const labels = listOf([...new Set(dangling.map(({ target }) => view.label(target)))]);
  const quotedStatement = statement ?? pending.statements[0];
  return {
    key: `${controllerKey(pending)}|${labels}`,
    confidence: statement && statement !== pending.lingering ? 'likely' : 'possible',
    summary: `${nameOfController(pending)} ${statement ? 'needs' : 'may need'} the missing ${labels} to clean up.`,
    subject: view.nameOf(first.target),
    evidence: [
      ...dangling.map(({ path, target }) => ({
        text: `${path} refers to ${view.label(target)}, which does not exist.`,
        source: 'API server',
      })),
      ...(quotedStatement ? [asEvidence(view, quotedStatement)] : []),
    ],
    fixes: [restoreFix(pending, labels, first.target.namespace), ...lastResortFixes(pending)],
  };
}

/** Enough to go from a machine to its owner, to its cluster, and to the cluster's infrastructure. */
const MAX_HOPS = 3;

/** Finds a wait for a kind, where the object of that kind that the owners and parents refer to does not exist. */
function awaitsAbsentRelative(pending: PendingFinalizer, wait: RankedStatement): Draft | undefined {
  const { view, object, sampled } = pending;
  // The controller waits for the other object to be deleted, not for it to exist.
  if (matchesTopic('deletion', wait.text)) return undefined;
  const pointers = (from: KubeObject): { from: KubeObject; path: string; target: ObjectRef }[] =>
    (view.fetch(from, sampled)?.body?.references ?? [])
      .filter(({ path }) => path.startsWith('spec'))
      .flatMap((reference) =>
        targetsOf(view, from, reference).map((target) => ({ from, path: reference.path, target })),
      )
      .filter(({ target }) => groupDistance(object.type, splitTypeKey(target.type).group) <= 1);
  let relatives = [object];
  for (let step = 0; step < MAX_HOPS; step++) {
    const links = relatives.flatMap(pointers);
    const awaitedLinks = links.filter(
      ({ target }) => target.type !== object.type && namesKind(view, wait.text, target.type),
    );
    const [first] = awaitedLinks;
    if (first) {
      if (!awaitedLinks.every(({ target }) => view.isAbsent(target))) return undefined;
      const label = view.label(first.target);
      return {
        key: `${controllerKey(pending)}|${label}`,
        confidence: 'likely',
        summary: `${nameOfController(pending)} waits for ${label}, which does not exist.`,
        subject: view.nameOf(first.target),
        evidence: [
          asEvidence(view, wait),
          {
            text: `${first.path} of ${view.label(first.from)} refers to ${label}, which does not exist.`,
            source: 'API server',
          },
        ],
        fixes: [restoreFix(pending, label, first.target.namespace), ...lastResortFixes(pending)],
      };
    }
    const owners = relatives.flatMap((each) => ownersOf(view, each));
    relatives = [...new Set([...owners, ...links.flatMap(({ target }) => view.objects.get(target) ?? [])])];
  }
  return undefined;
}

function restoreFix({ view, object }: PendingFinalizer, label: string, namespace = ''): Fix {
  if (view.objects.get({ type: Types.namespace, name: namespace })?.deletionTimestamp) {
    const summary = `Point the object at a copy of ${label} in another namespace, or clean up by hand. Nothing can be created in a terminating namespace.`;
    return { summary, risk: 'repair' };
  }
  return {
    summary: `Restore ${label}, then trigger a reconcile.`,
    risk: 'repair',
    command: commandFor(wake(view, object)),
  };
}
