import type { Evidence } from '../model/report.ts';
import { eventsNaming } from '../snapshot/events.ts';
import { lastWriteOf } from '../snapshot/facts.ts';
import type { Condition } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { LogLine } from '../snapshot/schema/snapshot.ts';
import type { View } from '../snapshot/view.ts';
import { age } from '../text/phrases.ts';
import { classify, isFailure, type MessageKind } from './classify.ts';
import { reduced } from './log-line.ts';
import { matchesTopic } from './topics.ts';

/** One parsed condition, event or log record. Its content is untrusted. */
export interface Statement {
  text: string;
  source: string;
  medium: 'condition' | 'event' | 'log';
  time: string | undefined;
  /** The time at which the API server stored the event. Independent of the reporter's clock. */
  storedAt?: string;
  /** How often the event was reported. `createdAt` is when the API server first stored it. */
  count?: number;
  createdAt?: string;
  kind: MessageKind;
  /** True if the statement reports a failure. */
  error: boolean;
  /** True if the log level, event type or condition reason marks the statement as a problem. */
  flagged: boolean;
  /** True if the statement may be irrelevant: only a warning, or an undated status field that may never be cleared. */
  weak?: boolean;
  subject?: LogLine['subject'];
  alsoNames?: LogLine['alsoNames'];
  reporter?: string;
  /** A condition's type and reason, or an event's reason, as words. */
  heading?: string;
  /** True if the condition was written after the deletion began, whatever its timestamp says. */
  ofDeletion?: boolean;
}

export function asEvidence(view: View, { text: whole, source, time }: Statement): Evidence {
  // Drop the leading key=value pairs, which only identify the object.
  const text = whole.replace(/^[\w.-]+=\S+(?: [\w.-]+=\S+)*: /, '');
  // Wrapped errors put the root cause last, so keep the end.
  const quoted = text.length > 420 ? `${text.slice(0, 100)} ... ${text.slice(-320)}` : text;
  return { text: `"${quoted}"`, source: time ? `${source}, ${age(view.since(time))} ago` : source };
}

export function newestFirst(a: Statement, b: Statement): number {
  return (Date.parse(b.time ?? '') || 0) - (Date.parse(a.time ?? '') || 0);
}

/** Returns true if the statement was made after the delete request. A log line with no time counts as current. */
export function isSinceDeletion(statement: Statement, object: KubeObject): boolean {
  if (statement.ofDeletion || (statement.medium === 'log' && !statement.time))
    return !!object.deletionTimestamp;
  const requested = Date.parse(object.deletionTimestamp ?? '') - (object.gracePeriodSeconds ?? 0) * 1000;
  return Date.parse(statement.time ?? '') >= requested;
}

export function statementOf(parsed: Omit<Statement, 'kind' | 'error'>): Statement {
  // Folding a long line, as YAML and people do, leaves runs of white space.
  const text = parsed.text.replace(/\s+/g, ' ');
  const textKind = classify(text, parsed.flagged);
  // The message may only list names, while the reason, such as WaitingForWorkers, says that this is a wait.
  const kind = textKind === 'routine' && classify(parsed.heading ?? '') === 'wait' ? 'wait' : textKind;
  return { ...parsed, text, kind, error: isFailure(text, textKind) };
}

export function statementInLog(stored: LogLine, source: string): Statement {
  const { text, time, subject, alsoNames, error: flagged } = reduced(stored);
  // The heading is controller-runtime's, and the same for every error.
  const parsed = text.replace(/^Reconciler error: /, '');
  return statementOf({
    text: parsed,
    time,
    subject,
    alsoNames,
    flagged,
    weak: stored.warning,
    source,
    medium: 'log',
  });
}

function wordsOf(...camelCase: string[]): string {
  return camelCase.join(' ').replace(/(?<=[a-z])(?=[A-Z])/g, ' ');
}

/** Returns the object's conditions and status messages, and the events about it. */
export function statementsOn(view: View, object: KubeObject): Statement[] {
  return [
    ...eventsAbout(view, object),
    ...(object.body?.conditions ?? []).flatMap(fromCondition),
    // Most status fields have no timestamp, so use the object's last write.
    ...(object.body?.messages ?? []).map(({ path, text, time, failed }) =>
      statementOf({
        text,
        source: path,
        medium: 'condition',
        time: time ?? lastWriteOf(object),
        weak: !time && !failed,
        flagged: !!failed || NAMES_FAILURE.test(path),
      }),
    ),
  ];
}

function eventsAbout(view: View, object: KubeObject): Statement[] {
  return eventsNaming(view, object)
    .flatMap((each) =>
      each.body?.event ? { ...each.body.event, storedAt: lastWriteOf(each), createdAt: each.createdAt } : [],
    )
    .filter(({ about }) => (about.uid ? about.uid === object.uid : about.kind === view.nameOf(object).kind))
    .map(({ message: text, time, warning, reporter, reason, storedAt, count, createdAt }) =>
      statementOf({
        text,
        source: `event ${reason}${reporter ? ` from ${reporter}` : ''}`,
        medium: 'event',
        storedAt,
        count,
        createdAt,
        time,
        flagged: warning || NAMES_FAILURE.test(reason),
        weak: !NAMES_FAILURE.test(reason),
        heading: wordsOf(reason),
        reporter,
      }),
    );
}

const NAMES_FAILURE = /fail|error/i;
const NAMES_TROUBLE = /fail|error|degraded|stalled|blocked|terminal\b|recoverable/i;

function fromCondition({ type, status, reason = '', message: text, time, current }: Condition): Statement[] {
  if (!text) return [];
  const parsed = {
    text,
    time,
    source: `condition ${type}`,
    medium: 'condition',
    ofDeletion: current,
  } as const;
  const troubled = NAMES_TROUBLE.test(type);
  // With `Failed=False` or `Deleting=False`, the message no longer applies.
  if (status !== 'True' && (troubled || (/ing$/.test(type) && matchesTopic('deletion', type))))
    return [{ ...parsed, kind: 'routine', error: false, flagged: false }];
  return [
    statementOf({
      ...parsed,
      heading: wordsOf(type, reason),
      flagged: troubled || NAMES_FAILURE.test(reason),
    }),
  ];
}
