import { ignoredSidecars } from '../catalog/tools.ts';
import { indexLinesByName, linesMentioning } from '../messages/about.ts';
import { MAX_LINES } from '../messages/log-evidence.ts';
import { type Statement, statementInLog } from '../messages/statements.ts';
import { keyOf, type QuestionOf } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { healthOf } from './health.ts';
import { leaseHolderOf } from './lease-holders.ts';
import { isRenewing } from './leases.ts';
import type { Principal } from './principals.ts';
import { couldAsk, type Search } from './search.ts';

/** Returns the logs to read: a few containers of a few pods, or with `every`, all that could show activity. */
function logsToRead(view: View, principal: Principal, every = false): QuestionOf<'logs'>[] {
  return view.memo(`logs to read|${principal.user}|${principal.workload?.uid}|${every}`, () => {
    const { pods } = healthOf(view, principal);
    const leaders = new Set(
      principal.leases
        .filter((lease) => isRenewing(view, lease))
        .map((lease) => leaseHolderOf(view, lease)?.pod),
    );
    const leading = pods.filter((pod) => leaders.has(pod));
    const [mostPods, mostContainers] = every ? [] : [3, 6];
    return (leading.length > 0 ? leading : pods)
      .slice(0, mostPods)
      .flatMap(({ namespace = '', name: pod, body }) => {
        const facts = body?.pod;
        const containers = (facts?.template.containers ?? [])
          .filter(({ name }) => !ignoredSidecars.includes(name))
          .slice(0, mostContainers);
        return containers.flatMap(({ name: container }) => {
          const status = facts?.containers.find((state) => state.name === container);
          const previous = status?.state === 'waiting';
          return !facts?.node || (previous && status.restarts === 0)
            ? []
            : { ask: 'logs' as const, namespace, pod, container, previous };
        });
      });
  });
}

export function logsOf(view: View, principal: Principal, logs = logsToRead(view, principal)): Statement[] {
  return view.memo(`logs|${principal.user}|${principal.workload?.uid}|${logs.length}`, () =>
    logs.flatMap((question) => {
      const source = `log of ${question.namespace}/${question.pod}`;
      return (view.ask(question) ?? []).map((line) => statementInLog(line, source));
    }),
  );
}

/** Returns the logs that a controller search uses, and records in `search` any that are skipped or incomplete. */
export function logsForSearch(
  view: View,
  principal: Principal,
  search: Search,
  mayUpdate: boolean,
): QuestionOf<'logs'>[] {
  const sample = logsToRead(view, principal);
  // Without RBAC, every replica logs the same denials, so a sample is enough.
  const taken = search.take('logs', logsToRead(view, principal, mayUpdate), sample.length);
  const logs = search.thorough ? taken : sample;
  // A dump may lack an unrelated workload's log, and an older snapshot has no answer for a just-deleted pod.
  const mayLack = !mayUpdate && !couldAsk(view, 'writes');
  for (const question of logs) {
    const lines = view.ask(question);
    search.need(
      'logs',
      lines ? lines.length < MAX_LINES : mayLack && !(keyOf(question) in view.snapshot.failures),
    );
  }
  return logs;
}

export function hasUnreadLog(view: View, principal: Principal): boolean {
  return logsToRead(view, principal).some((question) => keyOf(question) in view.snapshot.failures);
}

/** Returns the lines of a controller's log that mention the object. */
export function logsNaming(
  view: View,
  principal: Principal,
  object: KubeObject,
  logs = logsToRead(view, principal),
): Statement[] {
  const key = `logs by name|${principal.user}|${principal.workload?.uid}|${logs.length}`;
  return linesMentioning(
    view,
    view.memo(key, () => indexLinesByName(logsOf(view, principal, logs))),
    object,
  );
}

/** Returns true if the log has been requested but not yet read. It may make a more expensive request unnecessary. */
export function isLogPending(view: View, principal: Principal): boolean {
  return logsToRead(view, principal).some((question) => view.wanted.has(keyOf(question)));
}
