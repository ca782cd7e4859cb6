import type { Catalog } from '../catalog/catalog.ts';
import { at, textAt } from '../model/json.ts';
import { distil } from '../snapshot/distil/object.ts';
import { type Words, wordsIn } from '../snapshot/names.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { namespaceIn } from '../snapshot/secrets/values.ts';
import { groupOf, Types, typeKey } from '../snapshot/types.ts';
import type { Item } from './items.ts';
import { homeGroup, versionOf } from './types/built-in.ts';
import { guessPlural } from './types/plural.ts';

/** An object as one file has it. Its type is a guess until the whole dump is read. */
export interface DumpedObject {
  group: string;
  /** Absent when it was read through another group, whose versions do not apply. */
  version?: string;
  kind: string;
  resourceVersion: string;
  /** It has a UID, so it comes from a server and not from a manifest. */
  stored: boolean;
  /** It lay outside the paths of any layout. */
  loose: boolean;
  object: KubeObject;
  /** Of a live object, only its `values`. Which of them are names is known once the whole dump is read. */
  words?: Words;
}

export function dumpedObjectOf(item: Item, loose: boolean, catalog?: Catalog): DumpedObject {
  // OpenShift serves a Namespace again as a Project, with the same spec and status.
  const isProject =
    typeKey({ group: groupOf(item.apiVersion), resource: guessPlural(item.kind) }) === Types.project;
  const { apiVersion, kind, raw } = isProject ? { ...item, apiVersion: 'v1', kind: 'Namespace' } : item;
  const group = homeGroup(groupOf(apiVersion), kind);
  const type = typeKey({ group, resource: guessPlural(kind) });
  const words = wordsIn(type, raw);
  // Which namespaces exist is known once all files are read, and the whole snapshot is masked again then.
  const object = distil(type, raw, catalog, undefined, (word) => !!namespaceIn(word));
  // A server always prints a Namespace's spec. Without one it was cut off, and its finalizers are unknown.
  if (object.body?.namespace && at(raw, 'spec') === undefined) object.body.namespace = undefined;
  return detached({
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

/** A parsed string is a slice that keeps its whole file in memory. A copy lets the file go. */
export function detached<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}

/** Gives the object its true type, which is also part of the UID that stands in for a missing one. */
export function retyped({ object, stored }: DumpedObject, type: string): KubeObject {
  if (object.type === type) return object;
  return { ...object, type, uid: stored ? object.uid : type + object.uid.slice(object.type.length) };
}

export function supersedes(next: DumpedObject, known: DumpedObject): boolean {
  const [a, b] = [next.resourceVersion, known.resourceVersion];
  // These are decimal numbers that can exceed a double.
  if (a !== b) return a.length === b.length ? a > b : a.length > b.length;
  // A deletion cannot be taken back, so the copy that shows one is the later.
  if (!next.object.deletionTimestamp !== !known.object.deletionTimestamp) {
    return next.object.deletionTimestamp !== undefined;
  }
  if (next.loose !== known.loose) return known.loose;
  // kubectl hides managedFields unless asked, so one copy may say more.
  return JSON.stringify(next.object).length > JSON.stringify(known.object).length;
}
