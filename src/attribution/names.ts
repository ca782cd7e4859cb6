import { clientFieldManagers, genericProgramNames, kubernetesComponents } from '../catalog/tools.ts';
import { wildcardPattern } from '../text/glob.ts';

const compiled = new Map<string, RegExp>();

export function matchesGlob(glob: string, name: string): boolean {
  const pattern = compiled.get(glob) ?? wildcardPattern(glob);
  compiled.set(glob, pattern);
  return pattern.test(name);
}

/** Returns true if the domains are equal, or one is a subdomain of the other. */
export function areRelatedDomains(a: string, b: string): boolean {
  return a.includes('.') && b.includes('.') && (a === b || a.endsWith(`.${b}`) || b.endsWith(`.${a}`));
}

const patterns = new WeakMap<readonly string[], RegExp>();

/** Returns true if the name matches a glob. Each catalog list is compiled once, since every workload is tested. */
export function matchesAnyGlob(globs: readonly string[], name: string): boolean {
  const pattern =
    patterns.get(globs) ?? new RegExp(globs.map((glob) => wildcardPattern(glob).source).join('|'), 'is');
  patterns.set(globs, pattern);
  return globs.length > 0 && pattern.test(name);
}

/** Returns true if a field manager or event reporter is a user's client or a Kubernetes component. */
export function isClientOrComponent(name: string): boolean {
  return matchesAnyGlob(clientFieldManagers, name) || matchesAnyGlob(kubernetesComponents, name);
}

/** Returns true if only one program is likely to use this name. */
export function isDistinctive(name: string): boolean {
  return !matchesAnyGlob(genericProgramNames, name) && !isClientOrComponent(name);
}

function wordsOf(text: string): string[] {
  const words = text
    .replace(/([a-z0-9])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z0-9]+/);
  return words.filter((word) => word.length > 3 && isDistinctive(word)).map((word) => word.replace(/s$/, ''));
}

/** Returns a distinctive word that both texts contain. This is only a hint, for ordering candidates. */
export function sharedWord(a: string, b: string): string | undefined {
  const words = wordsOf(b);
  return wordsOf(a).find((word) => words.includes(word));
}
