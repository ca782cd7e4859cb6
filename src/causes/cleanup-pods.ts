import { dependentsOf } from '../graph/dependents.ts';
import { mentionsIn, resolve } from '../messages/mentions.ts';
import { newestFirst, type Statement, statementInLog, statementsOn } from '../messages/statements.ts';
import { conditionOf } from '../snapshot/facts.ts';
import { ownedBy } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { PendingFinalizer } from './subjects.ts';

/** A Job or pod that a controller started for a deletion, and that has not succeeded. */
export interface CleanupRun {
  run: KubeObject;
  /** The pod itself, or the Job's newest pod. */
  pod: KubeObject | undefined;
  /** True if the terminating object owns the run. Otherwise only a message links them. */
  owned: boolean;
  /** Why the run failed or cannot start, most useful first; undefined while it is in progress. */
  failure: Statement[] | undefined;
}

export function cleanupRunOf({
  view,
  object,
  current,
  sampled,
  attribution,
  controller,
}: PendingFinalizer): CleanupRun | undefined {
  if (attribution.state === 'missing') return undefined;
  // Ignore long-running pods, which may also be replaced during a deletion.
  const isRun = (each: KubeObject): boolean => {
    if (each.deletionTimestamp || !(view.since(each.createdAt) <= view.since(object.deletionTimestamp)))
      return false;
    const pod = each.type === Types.pod ? view.fetch(each, sampled)?.body?.pod : undefined;
    return each.type === Types.job || !!pod?.runsOnce || pod?.phase === 'Failed';
  };
  const owned = dependentsOf(view, object).filter(isRun);
  // Ignore events, which anyone can post, and runs that have another owner or are in an unrelated namespace.
  const namespaces = [object.namespace, controller?.principal.account.namespace];
  const named = current
    .filter(({ medium }) => medium !== 'event')
    .flatMap(({ text }) => mentionsIn(view, text, [object.namespace]))
    .flatMap((mention) => resolve(view, mention) ?? [])
    .filter((each) => namespaces.includes(each.namespace) && !each.owners && isRun(each));
  const run = newest(view, owned) ?? newest(view, named);
  if (!run) return undefined;
  const pods = run.type === Types.pod ? [run] : ownedBy(view, run).filter(({ type }) => type === Types.pod);
  const latest = newest(view, pods);
  const pod = latest && view.fetch(latest, sampled);
  if (!view.fetch(run, sampled)?.body && !pod?.body) return undefined;
  if (pod?.body?.pod?.phase === 'Succeeded' || conditionOf(run, 'Complete')?.status === 'True')
    return undefined;
  return { run, pod, owned: owned.includes(run), failure: runFailureOf(view, run, pod, sampled) };
}

function newest(view: View, objects: KubeObject[]): KubeObject | undefined {
  return objects.toSorted((a, b) => view.since(a.createdAt) - view.since(b.createdAt))[0];
}

function runFailureOf(
  view: View,
  run: KubeObject,
  pod: KubeObject | undefined,
  sampled: boolean,
): Statement[] | undefined {
  const { phase, node, containers = [] } = pod?.body?.pod ?? {};
  const ended = containers.filter(({ state, reason, restarts }) =>
    state === 'terminated' ? reason !== 'Completed' : state === 'waiting' && restarts > 0,
  );
  // Once a pod is running, its warnings and those of its Job are out of date.
  const warnings = (phase === 'Running' && ended.length === 0 ? [] : [pod ?? [], run].flat()).flatMap(
    (each) =>
      statementsOn(view, each)
        .filter(({ flagged, heading = '' }) => flagged && !(node && /schedul/i.test(heading)))
        .sort(newestFirst),
  );
  if (phase !== 'Failed' && ended.length + warnings.length === 0) return undefined;
  const lastLines = ended.flatMap(({ name: container, state }) => {
    const { namespace = '', name } = pod ?? run;
    const question = { namespace, pod: name, container, previous: state === 'waiting', ended: true };
    const lines = view.ask({ ask: 'logs', ...question }, sampled) ?? [];
    const last = lines.findLast(({ error }) => error);
    return last ? statementInLog(last, `log of ${namespace}/${name}`) : [];
  });
  return [...lastLines, ...new Set(warnings)];
}
