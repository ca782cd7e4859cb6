// The plain fields that may be references, such as `status.admission.queue` or `spec.flavors[].name`.
import { at, isRecord, nonEmpty, textAt } from '../../model/json.ts';
import { wordSuffixesOf } from '../kinds.ts';
import { mask } from '../mask.ts';
import type { FieldValue } from '../schema/body.ts';
import { isSecretKey } from '../secrets/keys.ts';
import { CREDENTIAL_KEY, OPAQUE_KEY, REFERENCE_KEY } from './any-kind.ts';

const MAX_KEYS = 8;
const MAX_ITEMS = 200;
const MAX_KEPT = 100;
const ADDRESS = /^(?:([a-z0-9-]{1,63})\/)?([a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?)$/;

/** Returns every value that looks like a name. Any may be a password, so store only what `valuesAmong` returns. */
export function valuesIn(raw: unknown): FieldValue[] {
  const found: FieldValue[] = [];
  const visit = (value: unknown, path: string, depth: number, siblingNamespace?: string): void => {
    if (Array.isArray(value)) for (const item of value.slice(0, MAX_ITEMS)) visit(item, path, depth + 1);
    else if (typeof value === 'string') {
      const [, namespace = siblingNamespace, name] = ADDRESS.exec(value) ?? [];
      if (name) found.push({ path, namespace, name });
    } else if (isRecord(value) && depth < MAX_KEYS) {
      // Skip fields that state their kind or are named `xRef` or `xName`. They are already stored as references.
      const isTyped = textAt(value, 'kind') ?? textAt(value, 'resource');
      for (const [key, item] of Object.entries(value)) {
        if (OPAQUE_KEY.test(key) || REFERENCE_KEY.test(key) || /namespaces?$/i.test(key)) continue;
        const namespace = textAt(value, key === 'name' ? 'namespace' : `${key}Namespace`);
        if (key !== 'name' || !isTyped) visit(item, `${path}.${key}`, depth + 1, namespace);
      }
    }
  };
  for (const part of ['spec', 'status']) visit(at(raw, part), part, 0);
  return found;
}

/** Returns the keys of a path that may indicate the kind of the named object, last key first. */
export function keysOf(path: string): string[] {
  return path
    .replace(/\.name$/, '')
    .split('.')
    .slice(1)
    .reverse();
}

export interface Known {
  names: ReadonlySet<string>;
  /** The known kinds, in lower case. */
  kinds: ReadonlySet<string>;
  hasSecret(name: string, namespace?: string): boolean;
}

/**
 * Returns the values that are the name of an object. If a field is named after a kind but matches no object, only its
 * path is kept: `spec.clientSecret` may be the name of a deleted Secret, or the secret itself.
 */
export function valuesAmong(values: FieldValue[], known: Known): FieldValue[] | undefined {
  const kept = values.flatMap(({ path, namespace, name = '' }): FieldValue[] => {
    const keys = keysOf(path);
    const [key = ''] = keys;
    const isName =
      known.names.has(name) &&
      (!namespace || known.names.has(namespace)) &&
      (CREDENTIAL_KEY.test(key) || keys.some(isSecretKey)
        ? /secrets?$/i.test(key) && known.hasSecret(name, namespace)
        : true);
    if (isName) return [{ path: mask(path), namespace, name }];
    const endsInKind = path.startsWith('spec') && wordSuffixesOf(key).some((word) => known.kinds.has(word));
    return endsInKind ? [{ path: mask(path) }] : [];
  });
  return nonEmpty([...new Map(kept.map((each) => [JSON.stringify(each), each])).values()].slice(0, MAX_KEPT));
}
