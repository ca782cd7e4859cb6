import { at, isRecord, listAt, textAt } from '../model/json.ts';

export interface Kind {
  apiVersion: string;
  kind: string;
}

/** A Kubernetes object, as it was written. */
export interface Item extends Kind {
  namespace?: string;
  name: string;
  raw: unknown;
}

export function isList(value: unknown): boolean {
  if (Array.isArray(value)) return true;
  // A custom resource may have a field called items, but it also has a name.
  if (!isRecord(value) || textAt(value, 'metadata', 'name')) return false;
  return Array.isArray(value.items) || (textAt(value, 'kind')?.endsWith('List') ?? false);
}

/** Returns the kind of a typed list's items. The API server omits it from the items themselves. */
export function listedKind(list: unknown): Kind | undefined {
  const kind = /^(.+)List$/.exec(textAt(list, 'kind') ?? '')?.[1];
  const apiVersion = textAt(list, 'apiVersion');
  return kind && apiVersion ? { apiVersion, kind } : undefined;
}

/** Yields the objects in a document. For a value that is not an object, yields which field is missing. */
export function* itemsIn(
  value: unknown,
  implied?: Kind,
  label = 'an object',
): Generator<Item | { problem: string }> {
  if (isList(value)) {
    const items: unknown[] = Array.isArray(value) ? value : listAt(value, 'items');
    const kind = listedKind(value) ?? implied;
    for (const [index, item] of items.entries()) {
      if (item !== null) yield* itemsIn(item, kind, `item ${index + 1} of the list`);
    }
    return;
  }
  const kind = textAt(value, 'kind') ?? implied?.kind;
  const apiVersion =
    textAt(value, 'apiVersion') ?? (kind === implied?.kind ? implied?.apiVersion : undefined);
  const metadata = at(value, 'metadata');
  const name = textAt(metadata, 'name');
  if (!kind) yield { problem: `${label} has no kind` };
  else if (!apiVersion) yield { problem: `${label} has no apiVersion` };
  else if (!name) yield { problem: `${label} has no metadata.name (it may have been cut out)` };
  else yield { apiVersion, kind, namespace: textAt(metadata, 'namespace'), name, raw: value };
}
