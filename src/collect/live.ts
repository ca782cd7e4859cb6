import { setTimeout as sleep } from 'node:timers/promises';
import { type Diagnosis, diagnose, type Query, runOnSamples } from '../diagnosis/diagnose.ts';
import { everything, objectsInScope } from '../diagnosis/scope.ts';
import type { Connection } from '../kube/connection.ts';
import { textAt } from '../model/json.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { Snapshot } from '../snapshot/schema/snapshot.ts';
import { View } from '../snapshot/view.ts';
import { count } from '../text/phrases.ts';
import { scanMetadata, snapshotOf } from './collect.ts';
import { addressOf, type Collection, type CollectOptions } from './collection.ts';
import { runRules } from './run-rules.ts';
import { readStored } from './stored.ts';

export function diagnoseLive(
  collection: Collection,
  options: CollectOptions,
  query: Query,
): Promise<Diagnosis> {
  return runRules(
    collection,
    options,
    (view) => diagnose(view, query),
    (view) => runOnSamples(view, query),
  );
}

/** Diagnoses every terminating object, however recent, so that the snapshot can answer any later query. */
export async function completeSnapshot(collection: Collection, options: CollectOptions): Promise<Snapshot> {
  await diagnoseLive(collection, options, { scope: everything, stuckAfter: 0 });
  return snapshotOf(collection);
}

/** Returns true only if the object itself is not found, or an object with a different UID now has its name. */
export async function isConfirmedDeleted(collection: Collection, object: KubeObject): Promise<boolean> {
  return readStored(collection.reader, addressOf(collection, object, object.name)).then(
    (raw) => textAt(raw, 'metadata', 'uid') !== object.uid,
    () => false,
  );
}

const POLL_MS = 1000;

/** Returns a metadata scan once nothing in scope is terminating, or after `timeoutMs`. */
export async function scanAfterWaiting(
  connection: Connection,
  options: CollectOptions,
  timeoutMs: number,
): Promise<Collection> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const collection = await scanMetadata(connection, options);
    const select = (view: View): KubeObject[] => objectsInScope(view, options.scope);
    // Without a wait, the selection only validates the scope, which is not worth a round trip.
    const inScope =
      timeoutMs > 0
        ? await runRules(collection, options, select)
        : select(new View(collection.snapshot, collection.objects, options.catalog));
    const left = inScope.filter((object) => object.deletionTimestamp);
    const [first] = left;
    if (!first || Date.now() >= deadline) return collection;
    options.progress(`Waiting for ${count(left.length, 'object')} to finish deleting`);
    // Every object must be deleted, so polling one is enough, and much cheaper than another scan.
    const until = Math.min(deadline, Date.now() + 15 * POLL_MS);
    do await sleep(Math.min(POLL_MS, Math.max(0, until - Date.now())));
    while (Date.now() < until && !(await isConfirmedDeleted(collection, first)));
  }
}
