import type { Access } from '../snapshot/question.ts';

// The authorizer's own words (apiserver, responsewriters.Forbidden). A cloud's 403, a validation error and
// "namespace is being terminated" are all worded otherwise. A denial that was cut off before its scope is none: it would
// pass for a cluster-wide one.
const DENIAL =
  /(?:"([^"]{1,253})" )?is forbidden: User "([^"]{1,300})" cannot ([a-z]{1,30}) resource "([\w./-]{1,130})" in API group "([\w.-]{0,253})"(?: in the namespace "([\w-]{1,63})"| at the cluster)/g;

/** Loggers escape quotes once for each layer of JSON or repr around the message. */
export function unescapeQuotes(text: string): string {
  return text.includes('\\') ? text.replace(/\\+(["']?)/g, (all, quote: string) => quote || all) : text;
}

/** The RBAC denials that a message quotes. They are claims until an access review confirms them. */
export function denialsIn(text: string): Access[] {
  if (!text.includes('is forbidden: User')) return [];
  return [...unescapeQuotes(text).matchAll(DENIAL)].map(
    ([, name, user = '', verb = '', resource = '', group = '', namespace]) => ({
      user,
      verb,
      group,
      resource,
      namespace,
      name,
    }),
  );
}

/** What a line says before its denial, which names an object of its own. */
export function withoutDenial(text: string): string {
  return text.replace(/"[^"]*" is forbidden: User.*/, '');
}
