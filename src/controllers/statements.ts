import type { Evidence } from '../diagnosis/report.ts';
import { groupBy } from '../group-by.ts';
import { namesIn } from '../logs/evidence.ts';
import { age } from '../report/phrases.ts';
import type { Condition } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { LogLine } from '../snapshot/schema/snapshot.ts';
import { Types } from '../snapshot/types.ts';
import type { Listing, View } from '../snapshot/view.ts';
import { healthOf } from './health.ts';
import { isRenewing } from './lease.ts';
import { holderOf, type Runner } from './runner.ts';

/** Something said in a condition, an event or a log. Whoever said it may be wrong, or lying. */
export interface Statement {
  text: string;
  source: string;
  medium: 'condition' | 'event' | 'log';
  time: string | undefined;
  error: boolean;
  subject?: LogLine['subject'];
  reporter?: string;
}

const SIDECAR = /^(kube-rbac-proxy|istio-proxy|linkerd-proxy|liveness-probe|oauth-proxy|vault-agent)$/;
const FAILURE = /fail|error|cannot|could not|unable|denied|forbidden|refused|timed? ?out|not found|blocked/i;
/** Past this many namespaces, one list of all events is cheaper than a list for each. */
const EVENT_NAMESPACES = 6;

export function asEvidence(view: View, { text, source, time }: Statement): Evidence {
  // Errors nest from the outside in, so the end tells most.
  const quoted = text.length > 420 ? `${text.slice(0, 100)} ... ${text.slice(-320)}` : text;
  return { text: `"${quoted}"`, source: time ? `${source}, ${age(view.since(time))} ago` : source };
}

export function newestFirst(a: Statement, b: Statement): number {
  return (Date.parse(b.time ?? '') || 0) - (Date.parse(a.time ?? '') || 0);
}

/** What was said before the deletion is not about the cleanup. A log with no times is taken to be current. */
export function isSinceDeletion(statement: Statement, object: KubeObject): boolean {
  if (statement.medium === 'log' && !statement.time) return !!object.deletionTimestamp;
  const requested = Date.parse(object.deletionTimestamp ?? '') - (object.gracePeriodSeconds ?? 0) * 1000;
  return Date.parse(statement.time ?? '') >= requested;
}

export function eventsIn(view: View, namespace: string): Listing {
  const wide = view.memo('events everywhere', () => {
    const namespaces = new Set(view.terminating().map((object) => object.namespace));
    return namespaces.size > EVENT_NAMESPACES && view.coverage(Types.event) === 'whole';
  });
  if (!wide) return view.bodies(Types.event, namespace);
  const { items, coverage } = view.bodies(Types.event);
  const byNamespace = view.memo('events by namespace', () => groupBy(items, (event) => event.namespace));
  return { items: byNamespace.get(namespace) ?? [], coverage };
}

/** The object's own conditions and status messages, and the events about it. */
export function statementsOn(view: View, object: KubeObject): Statement[] {
  // Events about cluster-scoped objects land in `default`.
  const namespace = object.namespace ?? 'default';
  const byName = view.memo(`events about|${namespace}`, () =>
    groupBy(eventsIn(view, namespace).items, (e) => e.body?.event?.about.name),
  );
  const statements: Statement[] = [];
  for (const { body } of byName.get(object.name) ?? []) {
    const event = body?.event;
    if (
      !event ||
      (event.about.uid ? event.about.uid !== object.uid : event.about.kind !== view.nameOf(object).kind)
    )
      continue;
    const { message: text, time, warning: error, reporter, reason } = event;
    statements.push({
      text,
      source: `event ${reason}${reporter ? ` from ${reporter}` : ''}`,
      medium: 'event',
      time,
      error,
      reporter,
    });
  }
  for (const condition of object.body?.conditions ?? []) {
    const { message: text, time, type } = condition;
    if (text)
      statements.push({
        text,
        source: `condition ${type}`,
        medium: 'condition',
        time,
        error: isFailing(condition),
      });
  }
  for (const { path, text } of object.body?.messages ?? []) {
    // A plain status field has no time of its own, and the object's last write is the nearest to one.
    const time = (object.managers ?? [])
      .flatMap((manager) => manager.time ?? [])
      .sort()
      .at(-1);
    statements.push({
      text,
      source: path,
      medium: 'condition',
      time,
      error: /error|failure/i.test(path) || FAILURE.test(text),
    });
  }
  return statements;
}

function isFailing({ type, status, reason = '', message = '' }: Condition): boolean {
  if (/fail|error|degraded|stalled|blocked/i.test(type)) return status === 'True';
  return /fail|error/i.test(reason) || (status !== 'True' && FAILURE.test(message));
}

export function logsOf(view: View, runner: Runner): Statement[] {
  return view.memo(`logs|${runner.user}|${runner.workload?.uid}`, () => {
    const { pods } = healthOf(view, runner);
    const leaders = new Set(runner.leases.filter((lease) => isRenewing(view, lease)).map(holderOf));
    const leading = pods.filter((pod) => leaders.has(pod.name));
    return (leading.length > 0 ? leading : pods).slice(0, 3).flatMap((pod) => logsOfPod(view, pod));
  });
}

function logsOfPod(view: View, pod: KubeObject): Statement[] {
  const facts = pod.body?.pod;
  const containers = (facts?.template.containers ?? []).filter(({ name }) => !SIDECAR.test(name)).slice(0, 6);
  return containers.flatMap(({ name: container }) => {
    const status = facts?.containers.find((state) => state.name === container);
    const previous = status?.state === 'waiting';
    if (!facts?.node || (previous && status.restarts === 0)) return [];
    const lines = view.ask({
      ask: 'logs',
      namespace: pod.namespace ?? '',
      pod: pod.name,
      container,
      previous,
    });
    const source = `log of ${pod.namespace}/${pod.name}`;
    return (lines ?? []).map((line) => ({ ...line, time: line.time, source, medium: 'log' as const }));
  });
}

/** The lines of a controller's log that are about one object. */
export function logsAbout(view: View, runner: Runner, object: KubeObject): Statement[] {
  const byName = view.memo(`logs by name|${runner.user}|${runner.workload?.uid}`, () => {
    const pairs = logsOf(view, runner).flatMap((line) =>
      [...new Set(line.subject ? [line.subject.name] : namesIn(line.text))].map((name) => ({ name, line })),
    );
    return groupBy(pairs, (pair) => pair.name);
  });
  return (byName.get(object.name) ?? [])
    .map(({ line }) => line)
    .filter((line) => isAbout(view, line, object));
}

function isAbout(view: View, { subject, text }: Statement, { type, namespace, name }: KubeObject): boolean {
  const kind = view.type(type)?.kind.toLowerCase() ?? '';
  if (subject) {
    const sameKind = !subject.kind || subject.kind.toLowerCase() === kind;
    return sameKind && (!subject.namespace || subject.namespace === namespace);
  }
  const keys: string[] =
    text.match(/(?<![\w./-])[a-z0-9-]{1,63}\/[a-z0-9.-]{0,252}[a-z0-9](?![\w/-])/g) ?? [];
  if (
    keys.includes(`${namespace}/${name}`) ||
    text.includes(`/namespaces/${namespace}/${view.type(type)?.resource}/${name}`)
  )
    return true;
  // It is about a namesake, or about another object that merely shares the line.
  const other = (key: string): boolean => {
    const [space, otherName = ''] = key.split('/');
    return (
      (!!namespace && otherName === name) ||
      view.objects.get({ type, namespace: space, name: otherName }) !== undefined
    );
  };
  const stated = /in the namespace "([\w-]+)"/.exec(text)?.[1];
  if (keys.some(other) || (namespace && stated && stated !== namespace)) return false;
  // A name such as `cluster` or `default` is an everyday word too.
  return (
    /[\d-]/.test(name) ||
    text.toLowerCase().includes(kind) ||
    text.includes(`"${name}"`) ||
    text.includes(`/${name}`)
  );
}
