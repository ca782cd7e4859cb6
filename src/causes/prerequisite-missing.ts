import { commandFor } from '../actions/action.ts';
import type { Fix } from '../actions/fix.ts';
import { wake } from '../actions/workload.ts';
import { targetsOf } from '../graph/references.ts';
import type { Reason } from '../messages/bearing.ts';
import { namesKind } from '../messages/mentions.ts';
import { asEvidence, type Statement } from '../messages/statements.ts';
import { speaksOf } from '../messages/topics.ts';
import { distance } from '../snapshot/kinds.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';
import { listOf } from '../text/phrases.ts';
import { forceFinalizer, showEvents, showLogs, showObject } from './article-steps.ts';
import { defineCause } from './cause.ts';
import { controllerKey, failing, lastResorts, nameOfController } from './controller.ts';
import type { Draft } from './finding.ts';
import { isUnderWay } from './patience.ts';
import { danglingIn } from './prerequisite-missing/dangling.ts';
import { absentKind, absentObject } from './prerequisite-missing/named.ts';
import type { Hold } from './subjects.ts';

export const prerequisiteMissing = defineCause({
  code: 'prerequisite-missing',
  title: 'Prerequisite not found',
  rules: {
    quoted: {
      examines: 'operator',
      role: 'otherwise',
      find: (hold) =>
        hold.errors.map((error) => needsAbsent(hold, error) ?? refersToAbsent(hold, error)).find(Boolean),
    },
    awaited: {
      examines: 'operator',
      role: 'guess',
      find: (hold) => hold.wait && (refersToAbsent(hold, hold.wait) ?? awaitsAbsentRelative(hold, hold.wait)),
    },
    referred: {
      examines: 'operator',
      role: 'guess',
      find: (hold) => {
        const { standing } = hold;
        return (
          (standing && (refersToAbsent(hold, standing) ?? needsAbsent(hold, standing))) ??
          (standing?.kind !== 'wait' && !isUnderWay(hold) && refersToAbsent(hold))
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

function needsAbsent(hold: Hold, error: Reason): Draft | undefined {
  const missing = absentObject(hold, error.text) ?? absentKind(hold, error.text);
  if (!missing) return undefined;
  const summary = `${nameOfController(hold)} cannot clean up without ${missing.label}, which ${missing.confidence === 'confirmed' ? 'does not exist' : 'was not found'}.`;
  const fix = restoreFix(hold, missing.label, missing.subject.namespace);
  const finding = failing(
    hold,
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
function refersToAbsent(hold: Hold, said?: Statement): Draft | undefined {
  const { view } = hold;
  const dangling = danglingIn(hold, said);
  const [first] = dangling;
  if (!first) return undefined;
  const labels = listOf([...new Set(dangling.map(({ target }) => view.label(target)))]);
  const heard = said ?? hold.statements[0];
  return {
    key: `${controllerKey(hold)}|${labels}`,
    confidence: said && said !== hold.standing ? 'likely' : 'possible',
    summary: `${nameOfController(hold)} ${said ? 'needs' : 'may need'} the missing ${labels} to clean up.`,
    subject: view.nameOf(first.target),
    evidence: [
      ...dangling.map(({ path, target }) => ({
        text: `${path} refers to ${view.label(target)}, which does not exist.`,
        source: 'API server',
      })),
      ...(heard ? [asEvidence(view, heard)] : []),
    ],
    fixes: [restoreFix(hold, labels, first.target.namespace), ...lastResorts(hold)],
  };
}

/** Enough to go from a machine to its owner, to its cluster, and to the cluster's infrastructure. */
const MOST_STEPS = 3;

/** Finds a wait for a kind, where the object of that kind that the owners and parents refer to does not exist. */
function awaitsAbsentRelative(hold: Hold, wait: Reason): Draft | undefined {
  const { view, object, sampled } = hold;
  // The controller waits for the other object to be deleted, not for it to exist.
  if (speaksOf('deletion', wait.text)) return undefined;
  const pointers = (from: KubeObject): { from: KubeObject; path: string; target: ObjectRef }[] =>
    (view.fetch(from, sampled)?.body?.references ?? [])
      .filter(({ path }) => path.startsWith('spec'))
      .flatMap((reference) =>
        targetsOf(view, from, reference).map((target) => ({ from, path: reference.path, target })),
      )
      .filter(({ target }) => distance(object.type, splitTypeKey(target.type).group) <= 1);
  let relatives = [object];
  for (let step = 0; step < MOST_STEPS; step++) {
    const links = relatives.flatMap(pointers);
    const meant = links.filter(
      ({ target }) => target.type !== object.type && namesKind(view, wait.text, target.type),
    );
    const [first] = meant;
    if (first) {
      if (!meant.every(({ target }) => view.isAbsent(target))) return undefined;
      const label = view.label(first.target);
      return {
        key: `${controllerKey(hold)}|${label}`,
        confidence: 'likely',
        summary: `${nameOfController(hold)} waits for ${label}, which does not exist.`,
        subject: view.nameOf(first.target),
        evidence: [
          asEvidence(view, wait),
          {
            text: `${first.path} of ${view.label(first.from)} refers to ${label}, which does not exist.`,
            source: 'API server',
          },
        ],
        fixes: [restoreFix(hold, label, first.target.namespace), ...lastResorts(hold)],
      };
    }
    const owners = relatives.flatMap((each) => ownersOf(view, each));
    relatives = [...new Set([...owners, ...links.flatMap(({ target }) => view.objects.get(target) ?? [])])];
  }
  return undefined;
}

function restoreFix({ view, object }: Hold, label: string, namespace = ''): Fix {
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
