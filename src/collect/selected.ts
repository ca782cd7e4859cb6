import { resolveTargets, type Scope } from '../diagnosis/scope.ts';
import { distilMetadata } from '../snapshot/distil/metadata.ts';
import { refOf } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import { addressOf, type Collection } from './collection.ts';

/** Returns the objects in scope that match a label selector. The metadata scan skips labels, so the server selects. */
export async function findSelected(
  collection: Collection,
  scope: Scope,
  labelSelector: string,
): Promise<ObjectRef[]> {
  const { reader, objects, snapshot, catalog } = collection;
  const lists = resolveTargets(scope, snapshot.types).map(({ type, namespace }) =>
    reader.listMetadata(
      addressOf(collection, { type, namespace }),
      (raw) => distilMetadata(type, raw, catalog),
      {
        details: true,
        labelSelector,
      },
    ),
  );
  const selected = (await Promise.all(lists)).flatMap(({ items }) => items);
  for (const object of selected) objects.put(object);
  return selected.map(refOf);
}
