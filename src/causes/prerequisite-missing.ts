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
import { failing, lastResorts, nameOfController } from './controller.ts';
import type { Draft } from './finding.ts';
import { isUnderWay } from './patience.ts';
import { danglingIn } from './prerequisite-missing/dangling.ts';
import { absentKind, absentObject } from './prerequisite-missing/named.ts';
import type { Hold } from './subjects.ts';

export const prerequisiteMissing = defineCause({
  code: 'prerequisite-missing',
  title: 'A prerequisite is gone',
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
    title: 'Cleanup needs something that was deleted first',
    meaning:
      'The controller runs, but its cleanup needs a Secret, a parent object or a CRD that is already gone. Deleting a namespace or a whole manifest causes this, since it keeps no order among them.',
    confirm: [
      {
        text: 'Find the "not found" error about this object in its conditions, its events or the log.',
        commands: [showObject, showEvents, showLogs],
      },
      {
        text: 'Check that what the error names is really absent.',
        commands: ['kubectl get MISSING_TYPE MISSING_NAME -n NAMESPACE'],
      },
    ],
    fixes: [
      {
        risk: 'repair',
        text: 'Recreate what is missing, and delete it again after the cleanup. Nothing can be created in a terminating namespace; there, point the object at a copy elsewhere if its spec allows that.',
      },
      {
        risk: 'skip-cleanup',
        text: "Use the project's own retain or orphan setting, if it has one.",
        commands: ['stuckctl explain FINALIZER'],
      },
      forceFinalizer,
    ],
  },
});

function needsAbsent(hold: Hold, error: Reason): Draft | undefined {
  const missing = absentObject(hold, error.text) ?? absentKind(hold, error.text);
  if (!missing) return undefined;
  const summary = `${nameOfController(hold)} needs ${missing.label} to clean up, and that is gone.`;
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
      : { text: 'Whether it exists could not be checked.', source: 'coverage' };
  return { ...finding, subject: missing.subject, evidence: [...finding.evidence, check] };
}

/** A field names something that does not exist. Only the controller's words show that its cleanup needs that. */
function refersToAbsent(hold: Hold, said?: Statement): Draft | undefined {
  const { view } = hold;
  const dangling = danglingIn(hold, said);
  const [first] = dangling;
  if (!first) return undefined;
  const labels = listOf([...new Set(dangling.map(({ target }) => view.label(target)))]);
  const heard = said ?? hold.statements[0];
  return {
    key: `${nameOfController(hold)}|${labels}`,
    confidence: said && said !== hold.standing ? 'likely' : 'possible',
    summary: `${nameOfController(hold)} ${said ? 'needs' : 'may need'} ${labels} to clean up, and that is gone.`,
    subject: view.nameOf(first.target),
    evidence: [
      ...dangling.map(({ path, target }) => ({
        text: `Its ${path} names ${view.label(target)}, which does not exist.`,
        source: 'API server',
      })),
      ...(heard ? [asEvidence(view, heard)] : []),
    ],
    fixes: [restoreFix(hold, labels, first.target.namespace), ...lastResorts(hold)],
  };
}

/** A machine belongs to a cluster through its owner, and a cluster names its infrastructure. */
const MOST_STEPS = 3;

/** It waits for a kind, and the one object of that kind that its owners and parents refer to does not exist. */
function awaitsAbsentRelative(hold: Hold, wait: Reason): Draft | undefined {
  const { view, object, sampled } = hold;
  // That is a wait for it to go, and not for it to be there.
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
        key: `${nameOfController(hold)}|${label}`,
        confidence: 'likely',
        summary: `${nameOfController(hold)} waits for ${label}, and that is gone.`,
        subject: view.nameOf(first.target),
        evidence: [
          asEvidence(view, wait),
          {
            text: `The ${first.path} of ${view.label(first.from)} names ${label}, which does not exist.`,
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
    const summary = `${label} cannot be put back in a terminating namespace. Point the object at a copy elsewhere, or do the cleanup by hand.`;
    return { summary, risk: 'repair' };
  }
  return {
    summary: `Restore ${label}, then trigger a reconcile.`,
    risk: 'repair',
    command: commandFor(wake(view, object)),
  };
}
