import type { Catalog } from '../catalog/catalog.ts';
import type { Scope } from '../diagnosis/scope.ts';
import type { Reader } from '../kube/reader.ts';
import type { Address } from '../kube/resource.ts';
import { distil } from '../snapshot/distil/object.ts';
import { namesAmong, wordsIn } from '../snapshot/names.ts';
import type { ObjectIndex } from '../snapshot/object-index.ts';
import type { AnswerTo, ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { Answers, Snapshot, WatchCounts } from '../snapshot/schema/snapshot.ts';
import { splitTypeKey, typeKey } from '../snapshot/types.ts';

export interface CollectOptions {
  scope: Scope;
  catalog: Catalog;
  /** Whether dry-run requests may be sent. */
  probe: boolean;
  progress(text: string): void;
  signal?: AbortSignal;
  /** True if no write will depend on this scan, so its phases can overlap. */
  readOnly?: boolean;
  /** With `readOnly`, start the slowest reads as soon as the scan finds a deletion this old, in milliseconds. */
  prefetchAfterMs?: number;
}

/** A snapshot that is still being collected. */
export interface Collection {
  reader: Reader;
  catalog: Catalog;
  snapshot: Omit<Snapshot, 'objects'> & { answers: Answers };
  objects: ObjectIndex;
  mayImpersonate: boolean;
  signal: AbortSignal | undefined;
  /** Returns each field manager's latest write to a type. Stored in the snapshot only if a rule asks for it. */
  writesTo?(type: string): AnswerTo<'writes'> | undefined;
  /** Returns the watch counts. They are counted only once, and the scan may already have started counting. */
  watchCounts?(): Promise<WatchCounts>;
  /** The checks of etcd's revision, the server's clock and the targets. They may run alongside the first questions. */
  checked?: Promise<unknown>;
}

export function addressOf(
  { snapshot }: Collection,
  { type, namespace }: Omit<ObjectRef, 'name'>,
  name?: string,
): Address {
  const version = snapshot.types.find((each) => typeKey(each) === type)?.version ?? 'v1';
  return { ...splitTypeKey(type), version, namespace, name };
}

export function distilBody(
  { catalog, snapshot, objects }: Collection,
  type: string,
  raw: unknown,
): KubeObject {
  const object = distil(type, raw, catalog, snapshot.types, (word) => objects.isName(word));
  const words = wordsIn(type, raw);
  const hasSecret = (name: string, namespace = object.namespace): boolean =>
    !!objects.get({ type: 'secrets', namespace, name });
  if (object.body && words)
    Object.assign(object.body, namesAmong(words, objects.names(), snapshot.types, hasSecret));
  return object;
}
