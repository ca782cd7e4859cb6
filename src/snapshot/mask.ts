import { nonEmpty } from '../model/json.ts';
import { externalOnly } from './external-evidence.ts';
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
/** A word too short to be a token or a key-value pair. Most strings in a snapshot match. */
const PLAIN_WORD = /^[\w./-]{0,15}$/;

/** Texts that need no masking in any cluster. Events and logs repeat the same text thousands of times. */
const harmless = new Set<string>();
const MAX_HARMLESS = 2000;

/** Truncates text at a word boundary, because half of a secret may no longer be recognized as one. */
export function cutAtWord(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return text.slice(0, Math.max(text.lastIndexOf(' ', limit), limit - MAX_WORD));
}

/** Replaces secrets with MASK. Finds all of them first, so that masking one cannot disguise another. */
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
  let dependsOnNames = false;
  // The first cut limits the work. Make the final cut after masking, because it could split a secret.
  const masked = hide(cutAtWord(text, MAX_TEXT * 2), (word) => {
    dependsOnNames = true;
    return isName(word);
  });
  if (masked.length > MAX_TEXT) return `${masked.slice(0, MAX_TEXT)}...`;
  if (masked === text && !dependsOnNames) {
    if (harmless.size === MAX_HARMLESS) harmless.clear();
    harmless.add(text);
  }
  return masked;
}

/** Masks a field that should contain one identifier. The identifier may look random, as a disk ID does. */
export function maskIdentifier(value: string): string {
  return mask(value, (word) => word === value);
}

/** Snapshot fields that are not masked: they contain only names, times and similar values that rules compare. */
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
 * Masks every string in a part of a snapshot, in place. All text must go through here before it is stored. A new
 * field is masked unless it is in NOT_TEXT.
 */
export function maskTexts<T>(part: T, isName?: IsName): T {
  if (typeof part === 'string') return mask(part, isName) as T;
  if (typeof part !== 'object' || part === null) return part;
  for (const key in part) if (!NOT_TEXT.has(key)) part[key] = maskTexts(part[key], isName);
  return part;
}

/** Returns a test for the names and namespaces of the objects, and of the objects that they refer to. */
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

/** Masks a snapshot read from files, and drops the in-cluster values that older versions stored as external. */
export function maskSnapshot(snapshot: Snapshot): Snapshot {
  const { objects, vanished = [], ...rest } = snapshot;
  const ghosts = Object.values(rest.answers.ghosts).flatMap((all) => all.map(({ object }) => object));
  const all = [...objects, ...vanished, ...ghosts];
  for (const { type, body } of all)
    if (body?.externalIds) body.externalIds = nonEmpty(externalOnly(type, body.externalIds));
  const isName = namesOf(all);
  for (const part of [rest, ...all.map(({ body }) => body)]) maskTexts(part, isName);
  return snapshot;
}
