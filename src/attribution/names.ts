import { clients, components, defaultNames } from '../catalog/tools.ts';
import { wildcardPattern } from '../text/glob.ts';

const compiled = new Map<string, RegExp>();

export function matchesGlob(glob: string, name: string): boolean {
  const pattern = compiled.get(glob) ?? wildcardPattern(glob);
  compiled.set(glob, pattern);
  return pattern.test(name);
}

/** One is the other, or a subdomain of it. */
export function areRelated(a: string, b: string): boolean {
  return a.includes('.') && b.includes('.') && (a === b || a.endsWith(`.${b}`) || b.endsWith(`.${a}`));
}

const patterns = new WeakMap<readonly string[], RegExp>();

/** `globs` is a list of the built-in catalog. It is asked about every name of every workload, so it is compiled once. */
export function isAmong(globs: readonly string[], name: string): boolean {
  const pattern =
    patterns.get(globs) ?? new RegExp(globs.map((glob) => wildcardPattern(glob).source).join('|'), 'is');
  patterns.set(globs, pattern);
  return globs.length > 0 && pattern.test(name);
}

/** Whether a field manager or reporter is a person's client, or a part of Kubernetes, and so no operator. */
export function isNoOperator(name: string): boolean {
  return isAmong(clients, name) || isAmong(components, name);
}

/** Whether only one program is likely to go by this name. */
export function isDistinctive(name: string): boolean {
  return !isAmong(defaultNames, name) && !isNoOperator(name);
}

function wordsOf(text: string): string[] {
  const words = text
    .replace(/([a-z0-9])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z0-9]+/);
  return words.filter((word) => word.length > 3 && isDistinctive(word)).map((word) => word.replace(/s$/, ''));
}

/** A hint, which may order candidates and no more. */
export function sharedWord(a: string, b: string): string | undefined {
  const words = wordsOf(b);
  return wordsOf(a).find((word) => words.includes(word));
}
