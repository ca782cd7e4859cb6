import type { Access } from '../snapshot/question.ts';

// The authorizer's message (apiserver, responsewriters.Forbidden). A cloud's 403, a validation error and
// "namespace is being terminated" are worded differently. A denial that was truncated before its scope must not
// match, because it would look cluster-wide.
const DENIAL =
  /(?:"([^"]{1,253})" )?is forbidden: User "([^"]{1,300})" cannot ([a-z]{1,30}) resource "([\w./-]{1,130})" in API group "([\w.-]{0,253})"(?: in the namespace "([\w-]{1,63})"| at the cluster)/g;

/** Loggers escape quotes once for each layer of JSON or repr around the message. */
export function unescapeQuotes(text: string): string {
  return text.includes('\\') ? text.replace(/\\+(["']?)/g, (all, quote: string) => quote || all) : text;
}

/** Returns the RBAC denials that a message quotes. They are unverified until an access review confirms them. */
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

/** Returns the text before an RBAC denial, since the denial names a different object. */
export function withoutDenial(text: string): string {
  return text.replace(/"[^"]*" is forbidden: User.*/, '');
}
