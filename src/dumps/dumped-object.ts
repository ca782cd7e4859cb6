import type { Catalog } from '../catalog/catalog.ts';
import { at, textAt } from '../model/json.ts';
import { distil } from '../snapshot/distil/object.ts';
import { type Words, wordsIn } from '../snapshot/names.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { namespaceIn } from '../snapshot/secrets/values.ts';
import { groupOf, Types, typeKey } from '../snapshot/types.ts';
import type { Item } from './items.ts';
import { canonicalGroup, versionOf } from './types/built-in.ts';
import { guessPlural } from './types/plural.ts';

/** An object as read from one file. Its type is a guess until the whole dump is read. */
export interface DumpedObject {
  group: string;
  /** Undefined if the object was read through another API group, whose versions do not apply. */
  version?: string;
  kind: string;
  resourceVersion: string;
  /** True if the object has a UID, so it comes from a server and not from a manifest. */
  stored: boolean;
  /** True if the object's file is outside the paths of every known layout. */
  loose: boolean;
  object: KubeObject;
  /** Possible object names, checked once the whole dump is read. A live object keeps only `values`. */
  words?: Words;
}

export function dumpedObjectOf(item: Item, loose: boolean, catalog?: Catalog): DumpedObject {
  // OpenShift also serves each Namespace as a Project, with the same spec and status.
  const isProject =
    typeKey({ group: groupOf(item.apiVersion), resource: guessPlural(item.kind) }) === Types.project;
  const { apiVersion, kind, raw } = isProject ? { ...item, apiVersion: 'v1', kind: 'Namespace' } : item;
  const group = canonicalGroup(groupOf(apiVersion), kind);
  const type = typeKey({ group, resource: guessPlural(kind) });
  const words = wordsIn(type, raw);
  // The namespaces are not known until all files are read. The whole snapshot is masked again then.
  const object = distil(type, raw, catalog, undefined, (word) => !!namespaceIn(word));
  // The server always prints a Namespace's spec. If it is missing, the file was cut and the finalizers are unknown.
  if (object.body?.namespace && at(raw, 'spec') === undefined) object.body.namespace = undefined;
  return detachedCopy({
    group,
    version: group === groupOf(apiVersion) ? versionOf(apiVersion) : undefined,
    kind,
    resourceVersion: textAt(raw, 'metadata', 'resourceVersion') ?? '',
    stored: textAt(raw, 'metadata', 'uid') !== undefined,
    loose,
    object,
    words: textAt(raw, 'metadata', 'deletionTimestamp') ? words : words && { ...words, names: [], said: [] },
  });
}

/** Returns a deep copy. A parsed string is a slice that would keep its whole file in memory. */
export function detachedCopy<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}

/** Returns the object with its resolved type. A placeholder UID contains the type, so it is updated too. */
export function withResolvedType({ object, stored }: DumpedObject, type: string): KubeObject {
  if (object.type === type) return object;
  return { ...object, type, uid: stored ? object.uid : type + object.uid.slice(object.type.length) };
}

export function supersedes(next: DumpedObject, known: DumpedObject): boolean {
  const [a, b] = [next.resourceVersion, known.resourceVersion];
  // Compare as text: resourceVersions can exceed the precision of a double.
  if (a !== b) return a.length === b.length ? a > b : a.length > b.length;
  // A deletion cannot be undone, so the copy with a deletionTimestamp is newer.
  if (!next.object.deletionTimestamp !== !known.object.deletionTimestamp) {
    return next.object.deletionTimestamp !== undefined;
  }
  if (next.loose !== known.loose) return known.loose;
  // kubectl hides managedFields by default, so prefer the longer copy.
  return JSON.stringify(next.object).length > JSON.stringify(known.object).length;
}
