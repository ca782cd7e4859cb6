import { setTimeout as sleep } from 'node:timers/promises';
import { evidenceLines } from '../messages/log-evidence.ts';
import { distilMetadata } from '../snapshot/distil/metadata.ts';
import { distil } from '../snapshot/distil/object.ts';
import { maskTexts } from '../snapshot/mask.ts';
import { idOf, refOf } from '../snapshot/object-index.ts';
import {
  type AnswerTo,
  keyOf,
  type ObjectRef,
  type Question,
  type QuestionOf,
} from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import { reviewAccess } from './access.ts';
import { byName, CONNECTIONS_TRIED, checkCacheAgainstEtcd } from './cache-proof.ts';
import { addressOf, type Collection, distilBody } from './collection.ts';
import { probeAdmission } from './dry-run.ts';
import { readEvents } from './events.ts';
import { gapFrom } from './gap.ts';
import { isObjectNotFound, isTypeDeleted } from './not-found.ts';
import { readStored } from './stored.ts';

const LOG_TAIL = 3000;
/** Longer than the two-second interval at which leaders renew their Leases. */
const RECHECK_DELAY_MS = 3000;
/** An object that is deleted and recreated this many times in a row is not stuck. */
const MAX_RECHECKS = 3;
const MAX_SUSPECTS = 30;

/** Fetches the answer to a question and stores it in the snapshot. A failure is stored as a gap. */
export async function answer(collection: Collection, question: Question): Promise<void> {
  const { reader, snapshot, objects } = collection;
  try {
    const value = maskTexts(await fetchAnswer(collection, question), (word) => objects.isName(word));
    if (value !== undefined) Object.assign(snapshot.answers[question.ask], { [keyOf(question)]: value });
  } catch (error) {
    // A pod that was deleted after the metadata scan is not a gap.
    if (question.ask === 'logs' && isObjectNotFound(error)) {
      snapshot.answers.logs[keyOf(question)] = [];
      return;
    }
    if ('type' in question && (await isTypeDeleted(reader, question.type, error))) {
      for (const object of objects.select(question.type)) markVanished(collection, object);
      return;
    }
    snapshot.failures[keyOf(question)] = maskTexts(gapFrom(error, ...permissionFor(question)));
  }
}

function permissionFor(question: Question): [resource: string, right: string] {
  switch (question.ask) {
    case 'logs':
      return ['pods/log', 'get pods/log'];
    case 'watches':
      return ['/metrics', 'get /metrics'];
    case 'events':
      return [Types.event, `list ${Types.event}`];
    case 'access':
      return ['subjectaccessreviews', 'create subjectaccessreviews'];
    case 'dryRun':
      return [
        `${question.type} (dry run)`,
        `${(question.finalizer ?? question.ownerUid) ? 'patch' : 'delete'} ${question.type}`,
      ];
    default:
      return [
        question.type,
        `${question.ask === 'object' || question.ask === 'secondLook' ? 'get' : 'list'} ${question.type}`,
      ];
  }
}

async function fetchAnswer(
  collection: Collection,
  question: Question,
): Promise<AnswerTo<Question['ask']> | undefined> {
  const { reader, objects, snapshot } = collection;
  switch (question.ask) {
    case 'bodies':
      return readBodies(collection, question);
    case 'events':
      return readEvents(collection, question);
    case 'details':
      return readDetails(collection, question);
    case 'object': {
      const object = await read(collection, question);
      if (object) objects.put(object);
      return object ? 'found' : 'absent';
    }
    case 'access':
      return reviewAccess(reader, question);
    case 'logs': {
      const { namespace, pod: name, container, previous } = question;
      const log = await reader.logs({ namespace, name, container, previous, tailLines: LOG_TAIL });
      const names = objects.terminating().map((object) => object.name);
      return evidenceLines(log, new Set(names), snapshot.source.observedAt, previous || !!question.ended);
    }
    case 'dryRun': {
      const object = objects.get(question);
      return (
        object &&
        probeAdmission(
          reader,
          addressOf(collection, question, question.name),
          object,
          question,
          collection.mayImpersonate,
        )
      );
    }
    case 'proof':
      return checkCacheAgainstEtcd(reader, addressOf(collection, question), question.name);
    case 'ghosts':
      return findStaleCacheEntries(collection, question);
    case 'watches':
      return collection.watchCounts?.();
    case 'writes':
      return collection.writesTo?.(question.type);
    case 'secondLook':
      return { changed: await recheckObject(collection, question) };
  }
}

async function readDetails(collection: Collection, question: QuestionOf<'details'>): Promise<true> {
  const { reader, objects, catalog } = collection;
  const { items } = await reader.listMetadata(
    addressOf(collection, question),
    (raw) => distilMetadata(question.type, raw, catalog),
    { details: true },
  );
  for (const object of items) {
    const known = objects.get(object);
    if (known?.uid === object.uid && !known.body) objects.put(object);
  }
  return true;
}

/** Waits, then returns true if the object changed. A terminating replacement with the same name is rechecked too. */
async function recheckObject(collection: Collection, ref: ObjectRef, attempts = 1): Promise<boolean> {
  const before = collection.objects.get(ref);
  await sleep(RECHECK_DELAY_MS, undefined, { signal: collection.signal });
  const after = await read(collection, ref);
  // A new UID, a new deletionTimestamp or a removed finalizer counts as progress.
  const stage = (object?: KubeObject): string =>
    JSON.stringify([object?.uid, !object?.deletionTimestamp, object?.finalizers]);
  if (after && stage(after) !== stage(before)) collection.objects.put(after);
  if (before && after?.deletionTimestamp && after.uid !== before.uid) {
    if (attempts < MAX_RECHECKS) return recheckObject(collection, ref, attempts + 1);
    markVanished(collection, after);
  }
  const activity = (object?: KubeObject): string =>
    JSON.stringify([object?.uid, object?.managers, object?.body?.lease]);
  return activity(before) !== activity(after);
}

/** Reads an object from etcd. A listed object that etcd lacks was just deleted, or is a stale cache entry. */
async function read(collection: Collection, ref: ObjectRef): Promise<KubeObject | undefined> {
  const { reader, objects, snapshot } = collection;
  const raw = await readStored(reader, addressOf(collection, ref, ref.name));
  if (raw !== undefined) return distilBody(collection, ref.type, raw);
  const listed = objects.get(ref);
  if (!listed) return undefined;
  const proof = { ask: 'proof', ...refOf(ref) } as const;
  await answer(collection, proof);
  if (snapshot.answers.proof[keyOf(proof)]?.verdict !== 'stale') markVanished(collection, listed);
  return undefined;
}

function markVanished({ objects, snapshot }: Collection, object: KubeObject): void {
  objects.remove(object);
  snapshot.vanished ??= [];
  snapshot.vanished.push(object);
}

async function readBodies(collection: Collection, question: QuestionOf<'bodies'>): Promise<true> {
  const { reader, objects, snapshot } = collection;
  const { type, namespace, fieldSelector } = question;
  const { items } = await reader.list(addressOf(collection, question), { fieldSelector });
  const listed = items.map((raw) => distilBody(collection, type, raw));
  const getResult = (object: KubeObject): string | undefined =>
    snapshot.answers.object[keyOf({ ask: 'object', ...refOf(object) })];
  for (const object of listed) {
    // A list may come from a stale cache, so it never overrules a GET.
    const known = objects.get(object);
    if (!getResult(object) || (known && !known.body)) objects.put(object);
  }
  if (fieldSelector) return true;
  const present = new Set(listed.map(idOf));
  for (const object of objects.select(type, namespace))
    if (!object.body && !present.has(idOf(object))) markVanished(collection, object);
  snapshot.reads.push({ type, namespace, bodies: true });
  return true;
}

/** Returns the objects that are missing from the metadata scan and proven to exist only in an API server's cache. */
async function findStaleCacheEntries(
  collection: Collection,
  question: QuestionOf<'ghosts'>,
): Promise<AnswerTo<'ghosts'>> {
  const { reader, objects } = collection;
  const { type } = question;
  const staleEntries = new Map<string, AnswerTo<'ghosts'>[number]>();
  for (let attempt = 0; attempt < CONNECTIONS_TRIED && staleEntries.size === 0; attempt++) {
    const cached = { resourceVersion: '0', freshConnection: attempt > 0 };
    const { items } = await reader.listMetadata(
      addressOf(collection, question),
      ({ namespace, name, uid }) => ({ type, namespace, name, uid }),
      cached,
    );
    const suspects = items.filter((item) => objects.get(item)?.uid !== item.uid).slice(0, MAX_SUSPECTS);
    const prove = async (suspect: ObjectRef): Promise<void> => {
      const address = addressOf(collection, suspect);
      const { verdict, detail = '' } = await checkCacheAgainstEtcd(
        reader,
        address,
        suspect.name,
        cached.freshConnection,
      );
      const [raw] =
        verdict === 'stale'
          ? (await reader.list(address, { ...cached, fieldSelector: byName(suspect.name) })).items
          : [];
      if (raw)
        staleEntries.set(idOf(suspect), {
          object: distil(type, raw, collection.catalog, collection.snapshot.types),
          detail,
        });
    };
    await Promise.all(suspects.map(prove));
  }
  return [...staleEntries.keys()].sort().flatMap((id) => staleEntries.get(id) ?? []);
}
