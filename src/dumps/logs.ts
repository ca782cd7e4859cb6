import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { evidenceLines } from '../messages/log-evidence.ts';
import { isWebPage } from '../messages/log-line.ts';
import { keyOf } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { Answers, Snapshot } from '../snapshot/schema/snapshot.ts';
import { Types } from '../snapshot/types.ts';
import { detachedCopy } from './dumped-object.ts';
import type { Container } from './layouts/role.ts';
import { Limits } from './limits.ts';

/**
 * The compressed tail of each log. The relevant lines are not known until every object is read, and a piped archive
 * cannot be read twice.
 */
export interface LogTails {
  tails: Map<string, Container & { packed: Buffer }>;
  bytes: number;
  /** How many logs did not fit. */
  dropped: number;
  /** How many files or pasted blocks may be logs, but do not identify their pod. */
  withoutPod: number;
  /** The containers whose log file contains a web page instead of a log. */
  webPages: Container[];
}

export function keepTail(logs: LogTails, container: Container, log: Buffer): void {
  if (isWebPage(log.toString('utf8', 0, 1000))) {
    logs.webPages.push(detachedCopy(container));
    return;
  }
  const key = keyOf({ ask: 'logs', ...container });
  // must-gather leaves an empty file next to the copy that it fetched without TLS verification.
  if (log.length === 0 && logs.tails.has(key)) return;
  if (logs.bytes > Limits.logBytes) {
    logs.dropped++;
    return;
  }
  const excess = log.length - Limits.logTailBytes;
  // Start at a full line: a partial line could contain a secret without the key that triggers masking.
  const start = excess > 0 ? log.indexOf('\n', excess - 1) + 1 || log.length : 0;
  // Copy the result to free the unused space in zlib's buffer.
  const packed = Buffer.from(deflateRawSync(log.subarray(start), { level: 1 }));
  logs.bytes += packed.length;
  logs.tails.set(key, { ...detachedCopy(container), packed });
}

export function logAnswers({ tails }: LogTails, objects: KubeObject[], observedAt: string): Answers['logs'] {
  const names = new Set(objects.filter((object) => object.deletionTimestamp).map(({ name }) => name));
  if (names.size === 0) return {};
  const crashing = new Set(objects.filter(({ type }) => type === Types.pod).flatMap(stoppedContainers));
  const relevant = relevantLogPattern(names);
  const answers: Answers['logs'] = {};
  for (const [key, tail] of [...tails].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const log = inflateRawSync(tail.packed).toString().replaceAll('\r', '');
    const crashed = tail.previous || crashing.has(`${tail.namespace}/${tail.pod}/${tail.container}`);
    answers[key] =
      crashed || relevant.test(log) ? detachedCopy(evidenceLines(log, names, observedAt, crashed)) : [];
  }
  return answers;
}

/** Returns a failure for each log that is a web page, so that it is not mistaken for a log with no errors. */
export function logFailures({ webPages }: LogTails): Snapshot['failures'] {
  return Object.fromEntries(
    webPages.map((container) => [
      keyOf({ ask: 'logs', ...container }),
      {
        resource: 'pods/log',
        reason: 'unreadable',
        message: `the log of ${container.namespace}/${container.pod} is a web page, such as a proxy's sign-in form`,
      },
    ]),
  );
}

function stoppedContainers({ namespace, name, body }: KubeObject): string[] {
  const stopped = body?.pod?.containers.filter(({ state }) => state !== 'running') ?? [];
  return stopped.map((container) => `${namespace}/${name}/${container.name}`);
}

/** Returns a pattern that finds logs worth parsing. Most logs have no line that `evidenceLines` would keep. */
function relevantLogPattern(names: ReadonlySet<string>): RegExp {
  if (names.size > 1000) return /^/;
  const escaped = [...names].map((name) => name.slice(0, 253).replace(/[^\w-]/g, '.'));
  return new RegExp(['is forbidden: User', 'Unauthorized', ...escaped].join('|'));
}
