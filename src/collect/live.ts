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

/** Asks about every terminating object, however young, so that the snapshot can answer any later query. */
export async function completeSnapshot(collection: Collection, options: CollectOptions): Promise<Snapshot> {
  await diagnoseLive(collection, options, { scope: everything, stuckAfter: 0 });
  return snapshotOf(collection);
}

/** Only a 404 for the object itself, or a namesake in its place, shows that it is gone. */
export async function isGone(collection: Collection, object: KubeObject): Promise<boolean> {
  return readStored(collection.reader, addressOf(collection, object, object.name)).then(
    (raw) => textAt(raw, 'metadata', 'uid') !== object.uid,
    () => false,
  );
}

const POLL = 1000;

/** The census once nothing in scope is terminating, or once `patience` has run out. */
export async function censusAfterWaiting(
  connection: Connection,
  options: CollectOptions,
  patience: number,
): Promise<Collection> {
  const deadline = Date.now() + patience;
  for (;;) {
    const collection = await takeCensus(connection, options);
    const select = (view: View): KubeObject[] => objectsInScope(view, options.scope);
    // With no wait, this only shows a mistake in the scope, which is not worth a round trip.
    const inScope =
      patience > 0
        ? await inquire(collection, options, select)
        : select(new View(collection.snapshot, collection.objects, options.catalog));
    const left = inScope.filter((object) => object.deletionTimestamp);
    const [first] = left;
    if (!first || Date.now() >= deadline) return collection;
    options.progress(`Waiting for ${count(left.length, 'object')} to go`);
    // All have to go, so watching one is enough, and far cheaper than scanning again.
    const until = Math.min(deadline, Date.now() + 15 * POLL);
    do await sleep(Math.min(POLL, Math.max(0, until - Date.now())));
    while (Date.now() < until && !(await isGone(collection, first)));
  }
}
