import { setTimeout as sleep } from 'node:timers/promises';
import { type Diagnosis, diagnose, type Query, rehearse } from '../diagnosis/diagnose.ts';
import { everything, objectsInScope } from '../diagnosis/scope.ts';
import type { Connection } from '../kube/connection.ts';
import { textAt } from '../model/json.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { Snapshot } from '../snapshot/schema/snapshot.ts';
import { View } from '../snapshot/view.ts';
import { count } from '../text/phrases.ts';
import { snapshotOf, takeCensus } from './collect.ts';
import { addressOf, type Collection, type CollectOptions } from './collection.ts';
import { inquire } from './inquire.ts';
import { readStored } from './stored.ts';

export function diagnoseLive(
  collection: Collection,
  options: CollectOptions,
  query: Query,
): Promise<Diagnosis> {
  return inquire(
    collection,
    options,
    (view) => diagnose(view, query),
    (view) => rehearse(view, query),
  );
}

/** Diagnoses every terminating object, however recent, so that the snapshot can answer any later query. */
export async function completeSnapshot(collection: Collection, options: CollectOptions): Promise<Snapshot> {
  await diagnoseLive(collection, options, { scope: everything, stuckAfter: 0 });
  return snapshotOf(collection);
}

/** Returns true only if the object itself is not found, or an object with a different UID now has its name. */
export async function isGone(collection: Collection, object: KubeObject): Promise<boolean> {
  return readStored(collection.reader, addressOf(collection, object, object.name)).then(
    (raw) => textAt(raw, 'metadata', 'uid') !== object.uid,
    () => false,
  );
}

const POLL = 1000;

/** Returns a metadata scan once nothing in scope is terminating, or after `timeoutMs`. */
export async function censusAfterWaiting(
  connection: Connection,
  options: CollectOptions,
  patience: number,
): Promise<Collection> {
  const deadline = Date.now() + patience;
  for (;;) {
    const collection = await takeCensus(connection, options);
    const select = (view: View): KubeObject[] => objectsInScope(view, options.scope);
    // Without a wait, the selection only validates the scope, which is not worth a round trip.
    const inScope =
      patience > 0
        ? await inquire(collection, options, select)
        : select(new View(collection.snapshot, collection.objects, options.catalog));
    const left = inScope.filter((object) => object.deletionTimestamp);
    const [first] = left;
    if (!first || Date.now() >= deadline) return collection;
    options.progress(`Waiting for ${count(left.length, 'object')} to finish deleting`);
    // Every object must be deleted, so polling one is enough, and much cheaper than another scan.
    const until = Math.min(deadline, Date.now() + 15 * POLL);
    do await sleep(Math.min(POLL, Math.max(0, until - Date.now())));
    while (Date.now() < until && !(await isGone(collection, first)));
  }
}
