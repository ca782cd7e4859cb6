import type { LogLine } from '../snapshot/schema/snapshot.ts';
import { denialsIn } from './denial.ts';
import { parseLog } from './log-line.ts';
import { matchesTopic } from './topics.ts';

export const MAX_LINES = 400;
/** The number of error lines, and of other lines, to keep for each object. */
const PER_NAME = 3;

/** Returns the words of a message that could be an object's name. */
export function namesIn(text: string): string[] {
  return text.match(/[\w][\w.-]*[\w]|\w/g) ?? [];
}

/**
 * Returns the lines that can serve as evidence, not yet masked: the latest of each RBAC denial, the latest about
 * each terminating object, and with `crashed`, the last error.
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
    // An object's name in any field shows that the workload is active, which forbids removing the finalizer.
    const alsoNames = [...new Set(raw.match(/(?:(?<![\w./-])[a-z0-9-]{1,63}\/)?\w[\w.-]*\w/g))].filter(
      (key) => {
        const name = key.slice(key.indexOf('/') + 1);
        return terminatingNames.has(name) && !own.includes(name) && (key !== name || /[\d-]/.test(name));
      },
    );
    if (alsoNames.length > 0) line.alsoNames = alsoNames;
    const names = [...own, ...alsoNames];
    const denials = denialsIn(line.text);
    const isLastError = crashed && line.error && admit('last error', 1);
    const unauthorized = matchesTopic('deadToken', line.text) && admit('unauthorized', 1);
    if (names.length + denials.length === 0 && !isLastError && !unauthorized) continue;
    if (!admit(`${about}|${line.text}|${alsoNames}`, 1)) continue;
    const reasons = [
      ...names.map((name) => admit(`${about}|${name}|${line.error}`, PER_NAME)),
      ...denials.map((denial) => admit(`${about}|${names.join()}|${JSON.stringify(denial)}`, 1)),
    ];
    if (isLastError || unauthorized || reasons.includes(true)) kept.push(line);
  }
  return kept.reverse();
}
