import type { KubeObject } from './schema/object.ts';
import type { Snapshot } from './schema/snapshot.ts';
import { loginsIn } from './secrets/logins.ts';
import { secretValues } from './secrets/pairs.ts';
import { tokensIn } from './secrets/tokens.ts';
import { type IsName, namespaceIn } from './secrets/values.ts';
import { Types } from './types.ts';

const MASK = '***';
const MAX_TEXT = 1500;
const MAX_WORD = 250;
/** Too short for a token, and with no room for a key and its value. Most strings of a snapshot are such. */
const PLAIN_WORD = /^[\w./-]{0,15}$/;

/** Texts with nothing to hide in any cluster. Events and logs repeat theirs thousands of times. */
const harmless = new Set<string>();
const MOST_HARMLESS = 2000;

/** Drops the word that the limit falls in, since half of a secret may no longer look like one. */
export function cutAtWord(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return text.slice(0, Math.max(text.lastIndexOf(' ', limit), limit - MAX_WORD));
}

/** All is found before anything is replaced, so that hiding one secret cannot disguise another. */
function hide(text: string, isName: IsName): string {
  const spans = [...secretValues(text, isName), ...loginsIn(text), ...tokensIn(text, isName)];
  let result = '';
  let copied = -1;
  for (const { start, end } of spans.sort((a, b) => a.start - b.start)) {
    if (start > copied) result += text.slice(Math.max(copied, 0), start) + MASK;
    copied = Math.max(copied, end);
  }
  return result + text.slice(Math.max(copied, 0));
}

/** Shortens free text, and hides the values of secret-like keys, logins and random-looking tokens in it. */
export function mask(text: string, isName: IsName = () => false): string {
  if (PLAIN_WORD.test(text) || harmless.has(text)) return text;
  let restsOnNames = false;
  // The first cut bounds the work. The final one comes last, as it could halve a secret past recognition.
  const masked = hide(cutAtWord(text, MAX_TEXT * 2), (word) => {
    restsOnNames = true;
    return isName(word);
  });
  if (masked.length > MAX_TEXT) return `${masked.slice(0, MAX_TEXT)}...`;
  if (masked === text && !restsOnNames) {
    if (harmless.size === MOST_HARMLESS) harmless.clear();
    harmless.add(text);
  }
  return masked;
}

/** For a field that should hold one identifier: it may well look random, as the ID of a disk does. */
export function maskIdentifier(value: string): string {
  return mask(value, (word) => word === value);
}

/** Fields of a snapshot that hold only names, times and the like, which rules compare exactly. */
const NOT_TEXT = new Set([
  ...['type', 'kind', 'namespace', 'name', 'names', 'said', 'uid', 'time', 'path', 'as', 'by', 'resource'],
  ...['source', 'reads', 'object', 'about', 'subject', 'references', 'externalIds', 'switches', 'template'],
  ...[
    'node',
    'claim',
    'claims',
    'drivers',
    'ephemeralClaims',
    'volume',
    'attachment',
    'role',
    'binding',
    'lease',
    'crd',
  ],
  ...['webhooks', 'policy', 'policyBinding', 'service', 'selector'],
]);

/**
 * The one way for text into a snapshot: masks every string in a part of one, in place. A field that is added later is
 * masked unless it is listed above.
 */
export function maskTexts<T>(part: T, isName?: IsName): T {
  if (typeof part === 'string') return mask(part, isName) as T;
  if (typeof part !== 'object' || part === null) return part;
  for (const key in part) if (!NOT_TEXT.has(key)) part[key] = maskTexts(part[key], isName);
  return part;
}

/** The names and namespaces of these objects, and of those that they refer to. */
export function namesOf(objects: KubeObject[]): IsName {
  let names: Set<string> | undefined;
  return (word) => {
    names ??= new Set(
      objects.flatMap((object) => [
        ...[object, ...(object.body?.references ?? [])].flatMap(({ namespace, name }) =>
          namespace ? [name, `${namespace}/`] : name,
        ),
        ...(object.type === Types.namespace ? [`${object.name}/`] : []),
      ]),
    );
    const namespace = namespaceIn(word);
    return names.has(namespace ? `${namespace}/` : word);
  };
}

/** For a snapshot that comes from files. */
export function maskSnapshot(snapshot: Snapshot): Snapshot {
  const { objects, vanished = [], ...rest } = snapshot;
  const ghosts = Object.values(rest.answers.ghosts).flatMap((all) => all.map(({ object }) => object));
  const all = [...objects, ...vanished, ...ghosts];
  const isName = namesOf(all);
  for (const part of [rest, ...all.map(({ body }) => body)]) maskTexts(part, isName);
  return snapshot;
}
