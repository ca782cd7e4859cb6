import { isRecord, type Json, numberAt, textAt } from '../model/json.ts';
import { cutAtWord } from '../snapshot/mask.ts';
import type { LogLine } from '../snapshot/schema/snapshot.ts';
import { withoutColour } from '../text/terminal.ts';
import { classify, isFailure } from './classify.ts';
import { denialsIn, unescapeQuotes } from './denial.ts';
import { pairsIn, parseJson } from './log-pairs.ts';
import { isNameField, keyedObjectsIn, subjectInFields, subjectInText, valueIn } from './log-subject.ts';

/** Longer lines are truncated before any pattern is matched. */
const MAX_LINE = 16_384;
const MAX_KEPT_LENGTH = 1400;
/** An epoch time above this value is in milliseconds. */
const SECONDS_BELOW = 1e11;
const PINO_WARN = 40;
const STAMP =
  /^\[?(?:time=")?(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d{1,9}))?(Z|[+-]\d\d:?\d\d)?["\]]?[ \t]?/;
const KLOG = /^([IWEF])(\d\d)(\d\d) (\d\d:\d\d:\d\d)\.\d{1,9} {1,10}\d{1,10} [^\s\]]{1,200}\] /;
const LEVEL =
  /^(?:[\w.]{1,30} {1,20})?(?:level=|\[)?(error|fatal|panic|critical|warn|warning|info|debug|[EWID](?= \|))\b *[\]|:]?\s*/i;
/** Logback and Spring put a time of day, a process or a thread first, in an order that each project picks. */
const LATE_LEVEL = /^(?:(?:[\d:.,-]{1,30}|\[[^\]]{1,120}\]) {1,9}){1,4}(ERROR|FATAL|WARN|INFO|DEBUG) +/;
/** Matches the start of a Java or Python stack trace. */
const TRACE =
  /^\s*(?:(?:Caused by: )?(?:[a-z]\w{0,40}\.){2,12}\w{1,80}(?:Exception|Error)\b|Traceback \(most)/;
/** Matches unindented stack trace lines that give a location rather than an error. */
const FRAME =
  /^[\w.-]{1,99}\/[\w./-]{1,200}\.[\w(*][^\s:]{0,200}$|^(?:Traceback|During handling of|The above exception|HTTP response headers)/;
/** Matches the start of a multi-error. Other indented lines are stack frames, or manifests that may contain secrets. */
const JOINED = /\berrors\b[\w ]{0,20}:$/m;
const MAX_JOINED = 40;
const DENIED_OBJECT = /(?:[\w.-]+ )?(?:\\*"[^\s"]+" )?$/;

/** `raw` is the record as printed. It may contain secrets, and is never stored. */
type LogRecord = LogLine & { raw: string };

/** Parses a container's log. The text is not masked yet. `observedAt` supplies the year that klog omits. */
export function parseLog(log: string, observedAt: string): LogRecord[] {
  const lines: LogRecord[] = [];
  /** The record whose stack trace is being read. The trace ends at the next line with a level or timestamp. */
  let traced: LogLine | undefined;
  for (const { time, raw } of recordsIn(log)) {
    const { headed, ...line } = parseLine(raw, observedAt);
    const late = Date.parse(time ?? '') - Date.parse(traced?.time ?? '') > 1000;
    traced = TRACE.test(raw) ? lines.at(-1) : headed || late ? undefined : traced;
    if (traced) {
      traced.text = shorten(
        `${traced.text} ${withoutFrames(unescapeQuotes(raw))}`.trimEnd(),
        MAX_KEPT_LENGTH,
      );
      traced.error = true;
    } else
      lines.push({
        ...line,
        raw,
        time: time ?? line.time,
        text: shorten(unescapeQuotes(line.text), MAX_KEPT_LENGTH),
      });
  }
  return lines;
}

/** Splits a log into records. Multi-errors and klog's multi-line values continue over indented lines. */
function recordsIn(log: string): { time: string | undefined; raw: string }[] {
  const records: { time: string | undefined; lines: string[] }[] = [];
  for (const raw of withoutColour(log).split('\n')) {
    // The kubelet's own timestamp comes first, and is the one to trust.
    const [time, line] = takeStamp(shorten(raw, MAX_LINE).trimEnd());
    if (line.trim() === '') continue;
    const { time: began = '', lines = [] } = records.at(-1) ?? {};
    const [first = ''] = lines;
    const isOpen =
      (first.endsWith('=<') || JOINED.test(first)) &&
      lines.length < MAX_JOINED &&
      !(Date.parse(time ?? '') - Date.parse(began) > 1000);
    if (isOpen && /^\s/.test(line)) lines.push(line);
    else records.push({ time, lines: [line] });
  }
  return records.map(({ time, lines }) => ({ time, raw: shorten(lines.join('\n'), MAX_LINE) }));
}

/** Reduces a klog or logfmt record that a snapshot stored with all its keys. Other lines are returned unchanged. */
export function reduced(line: LogLine): LogLine {
  const fields = pairsIn(line.text);
  if (!fields) return line;
  const { text, subject } = structured(fields, true);
  const alsoNames = [...line.text.matchAll(/=\W{0,2}((?:[a-z0-9-]+\/)?[a-z0-9][a-z0-9.-]*)/g)].map(
    ([, name = '']) => name,
  );
  return { ...line, text, subject: subject ?? line.subject, alsoNames };
}

/** Returns true for HTML. A proxy in front of the API server may return its sign-in page with a success status. */
export function isWebPage(log: string): boolean {
  return /^\s*<(?:!doctype html|html|head|\?xml)\b/i.test(log.slice(0, 1000));
}

/** Removes stack frames and keeps the errors. Line breaks are kept, because masking works line by line. */
function withoutFrames(text: string): string {
  const isJoined = JOINED.test(text);
  return text
    .split('\n')
    .filter((line) => line.trim() !== '' && !FRAME.test(line))
    .filter((line) => isJoined || !/^\s/.test(line) || /^\s+(?:Caused by|\* )/.test(line))
    .join('\n');
}

/** Keeps the start of a long line, and the denial in it wherever that lies. */
function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const denial = text.indexOf('is forbidden: User');
  if (denial < limit - 700) return cutAtWord(text, limit);
  // Starting any earlier could separate a secret from the key that causes it to be masked.
  const subject = DENIED_OBJECT.exec(text.slice(denial - 300, denial))?.[0] ?? '';
  return `${cutAtWord(text, limit - 1000)} ... ${subject}${cutAtWord(text.slice(denial), 690)}`;
}

function takeStamp(text: string): [string | undefined, string] {
  const match = STAMP.exec(text);
  if (!match) return [undefined, text];
  const time = isoTime(`${match[1]}T${match[2]}.${(match[3] ?? '0').slice(0, 3)}${match[4] ?? 'Z'}`);
  return [time, text.slice(match[0].length)];
}

function isoTime(value: string | number): string | undefined {
  const date = new Date(value);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

/** Parses one line. `headed`: the line has a level or timestamp, so it starts a record. */
function parseLine(given: string, observedAt: string): LogLine & { headed: boolean } {
  const raw = given.trimStart();
  const json = parseJson(raw);
  if (json) return { ...structured(json), headed: true };

  const klog = KLOG.exec(raw);
  const [time, tail] = klog ? [klogTime(klog, observedAt), raw.slice(klog[0].length)] : takeStamp(raw);
  const rest = tail.trimStart();
  const level = klog ?? LEVEL.exec(rest) ?? LATE_LEVEL.exec(rest);
  const text = level && !klog ? rest.slice(level[0].length) : rest;
  const heading = {
    time,
    error: level ? isErrorLevel(level[1]) : isFailure(text),
    ...(/^w/i.test(level?.[1] ?? '') && { warning: true }),
    headed: !!time || (!!level && raw === given),
  };

  // zap's console form ends in a tab and the fields as JSON.
  const tab = text.indexOf('\t{');
  const fields = tab < 0 ? undefined : parseJson(text.slice(tab + 1));
  if (fields) return { ...structured({ ...fields, msg: text.slice(0, tab).split('\t').at(-1) }), ...heading };
  const pairs = pairsIn(text);
  if (!pairs) return { ...heading, text, subject: subjectInText(text) };
  const record = structured(pairs, true);
  return {
    ...record,
    ...heading,
    time: time ?? record.time,
    error: heading.error || record.error,
    headed: true,
  };
}

function isErrorLevel(level: string | undefined): boolean {
  return /^[efpcw]/i.test(level ?? '');
}

function klogTime([, , month, day, clock]: RegExpExecArray, observedAt: string): string | undefined {
  const observed = new Date(observedAt);
  const inYear = (year: number): string | undefined => isoTime(`${year}-${month}-${day}T${clock}Z`);
  const time = inYear(observed.getUTCFullYear());
  return time && Date.parse(time) > observed.getTime() + 86_400_000
    ? inYear(observed.getUTCFullYear() - 1)
    : time;
}

/** Keeps only the message, the error and the objects they refer to. Other fields may contain secrets. */
function structured(record: Json, bareNames = false): LogLine {
  // Rust's tracing nests what the program logged.
  const fields = isRecord(record.fields) ? { ...record, ...record.fields } : record;
  const first = (...keys: string[]): string | undefined =>
    keys.map((key) => textAt(fields, key) ?? textAt(fields, key, 'message')).find(Boolean);
  const message = first('msg', 'message');
  const failure = first('error', 'err', 'exception', 'exc_info', 'stack_trace')?.replace(
    /^(?:<nil>|null)$/,
    '',
  );
  const subject = subjectInFields(fields) ?? subjectInText(message ?? '');
  const keys = subject ? '' : keyedObjectsIn(fields, bareNames).join(' ');
  const gist = failure ? withoutFrames(failure.trimStart()) : detailsOf(message ?? '', fields, subject);
  const epoch = numberAt(fields, 'ts') ?? numberAt(fields, 'time');
  return {
    time: isoTime(
      epoch === undefined
        ? (first('ts', 'time', 'timestamp', '@timestamp') ?? '')
        : epoch * (epoch < SECONDS_BELOW ? 1000 : 1),
    ),
    error:
      !!failure || isErrorLevel(first('level', 'severity')) || (numberAt(fields, 'level') ?? 0) >= PINO_WARN,
    ...(!failure && /^w/i.test(first('level', 'severity') ?? '') && { warning: true }),
    text: [keys, message, gist].filter(Boolean).join(': '),
    subject,
  };
}

/** Returns the fields that complete a message: `volume` for "waiting for volume", or a field that gives a reason. */
function detailsOf(message: string, fields: Json, subject: LogLine['subject']): string {
  const words = new Set(classify(message) === 'routine' ? [] : message.toLowerCase().split(/\W+/));
  words.delete(subject?.kind?.toLowerCase() ?? '');
  return Object.entries(fields)
    .flatMap(([key, field]) => {
      const value = valueIn(field);
      const isWhy =
        value !== message && ((key === 'reason' && words.size > 0) || denialsIn(value).length > 0);
      return isWhy ? value : words.has(key.toLowerCase()) && isNameField(key, value) ? `${key}=${value}` : [];
    })
    .join(' ');
}
