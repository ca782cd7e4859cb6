import type { LogLine } from '../snapshot/schema/snapshot.ts';
import { denialsIn } from './denial.ts';
import { parseLog } from './log-line.ts';
import { speaksOf } from './topics.ts';

export const MAX_LINES = 400;
/** Per object: room for its latest errors, and for the latest lines that say what it waits for. */
const PER_NAME = 3;

/** The words of a message that could be an object's name. */
export function namesIn(text: string): string[] {
  return text.match(/[\w][\w.-]*[\w]|\w/g) ?? [];
}

/**
 * Keeps only the lines that can serve as evidence, unmasked: the latest of each RBAC denial, the latest about
 * each terminating object, and with `crashed` the last error, which tells why.
 */
export function evidenceLines(
  log: string,
  terminatingNames: ReadonlySet<string>,
  observedAt: string,
  crashed: boolean,
): LogLine[] {
  const kept: LogLine[] = [];
  const counts = new Map<string, number>();
  const admit = (key: string, limit: number): boolean => {
    const count = counts.get(key) ?? 0;
    counts.set(key, count + 1);
    return count < limit;
  };
  for (const { raw, ...line } of parseLog(log, observedAt).reverse()) {
    if (kept.length >= MAX_LINES) break;
    const about = `${line.subject?.kind}/${line.subject?.namespace}/${line.subject?.name}/${line.subject?.controller}`;
    const own = [line.subject?.name ?? '', ...namesIn(line.text)].filter((name) =>
      terminatingNames.has(name),
    );
    // Whatever field names an object shows a workload at work, and that forbids the removal of a finalizer.
    const alsoNames = [...new Set(raw.match(/(?:(?<![\w./-])[a-z0-9-]{1,63}\/)?\w[\w.-]*\w/g))].filter(
      (key) => {
        const name = key.slice(key.indexOf('/') + 1);
        return terminatingNames.has(name) && !own.includes(name) && (key !== name || /[\d-]/.test(name));
      },
    );
    if (alsoNames.length > 0) line.alsoNames = alsoNames;
    const names = [...own, ...alsoNames];
    const denials = denialsIn(line.text);
    const lastWords = crashed && line.error && admit('last error', 1);
    const unauthorized = speaksOf('deadToken', line.text) && admit('unauthorized', 1);
    if (names.length + denials.length === 0 && !lastWords && !unauthorized) continue;
    if (!admit(`${about}|${line.text}|${alsoNames}`, 1)) continue;
    const reasons = [
      ...names.map((name) => admit(`${about}|${name}|${line.error}`, PER_NAME)),
      ...denials.map((denial) => admit(`${about}|${names.join()}|${JSON.stringify(denial)}`, 1)),
    ];
    if (lastWords || unauthorized || reasons.includes(true)) kept.push(line);
  }
  return kept.reverse();
}
