import type { Catalog } from '../catalog/catalog.ts';
import { resolveTargets, type Scope } from '../diagnosis/scope.ts';
import type { Connection } from '../kube/connection.ts';
import { type Discovery, discover } from '../kube/discovery.ts';
import { createReader, type Reader } from '../kube/reader.ts';
import { UserError } from '../model/errors.ts';
import { preferring } from '../model/preferring.ts';
import { mask, maskTexts } from '../snapshot/mask.ts';
import { ObjectIndex } from '../snapshot/object-index.ts';
import { keyOf, noAnswers, type ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { ObjectType, Snapshot, WatchCounts } from '../snapshot/schema/snapshot.ts';
import { isBuiltInGroup, splitTypeKey, Types, typeKey } from '../snapshot/types.ts';
import { View } from '../snapshot/view.ts';
import { answer } from './answers.ts';
import { cacheAheadOfEtcd } from './cache-proof.ts';
import { censusOf, objectTypeOf, scannedTypes } from './census.ts';
import type { Collection } from './collection.ts';
import { FEW_EVENTS } from './events.ts';
import { countWatches } from './watches.ts';

export interface CollectOptions {
  scope: Scope;
  catalog: Catalog;
  /** Whether dry-run requests may be sent. */
  probe: boolean;
  progress(text: string): void;
  signal?: AbortSignal;
  /** No write will rest on this reading, so one look at the watches is enough. */
  readOnly?: boolean;
  /** With `readOnly`, the watches are counted as soon as the scan meets a deletion of this age. */
  countWatchesAfter?: number;
}

/** Each round can only follow from the last one's answers, and no rule needs nearly this many. */
const MOST_ROUNDS = 20;

/** Any other group that fails is a gap. Without these two, every answer would be a guess. */
function checkDiscovery({ failures, types }: Discovery, { targets }: Scope): void {
  const isTargeted = (group: string): boolean => targets.some(({ type }) => type.endsWith(`.${group}`));
  const failure = failures.find(
    ({ group }) => (group === '' || isTargeted(group)) && !types.some((type) => type.group === group),
  );
  if (failure) {
    throw new UserError(
      `cannot discover the types of ${failure.group || 'the core API'}: ${mask(failure.message)}`,
      'Try again once that API answers.',
    );
  }
}

/** Reads the metadata of every type, and each named target by a GET, which no cache can mislead. */
export async function takeCensus(
  connection: Connection,
  { scope, catalog, progress, signal, readOnly, countWatchesAfter }: CollectOptions,
): Promise<Collection> {
  const reader = createReader(connection);
  progress('Discovering types');
  const discovery = await discover(reader);
  checkDiscovery(discovery, scope);
  const scanned = scannedTypes(discovery);
  const targets = resolveTargets(scope, scanned.map(objectTypeOf));
  const ownNamespaces = [scope.namespace ?? connection.namespace ?? 'default'];
  const asksForEvents = targets.some(({ type }) => type === Types.event);

  let watches: Promise<WatchCounts> | undefined;
  const watchCounts = (now: number): Promise<WatchCounts> =>
    (watches ??= countWatches(reader, now, signal, readOnly ? 1 : 2));
  let skew: Promise<number> | undefined;
  const lookAhead = (terminating: KubeObject[]): void => {
    if (terminating.length === 0) return;
    skew ??= clockSkew(connection, reader);
    const now = connection.now();
    const isStuck = (object: KubeObject): boolean =>
      now - Date.parse(object.deletionTimestamp ?? '') >= (countWatchesAfter ?? Number.NaN);
    // A failure matters only if a rule asks for the count, and is reported then.
    if (readOnly && terminating.some((each) => isStuck(each) && mayNeedWatches(each, scope, targets)))
      watchCounts(now).catch(() => undefined);
  };

  const done = { types: 0, objects: 0 };
  const results = await Promise.all(
    scanned.map(async (type) => {
      const atMost = typeKey(type) === Types.event && !asksForEvents ? FEW_EVENTS : undefined;
      const result = await censusOf(reader, type, ownNamespaces, catalog, atMost);
      done.objects += result.objects.length;
      progress(`Scanning: ${++done.types} of ${scanned.length} types, ${done.objects} objects`);
      // Indexed now, while the server is busy with other types, and joined below in a fixed order.
      const objects = new ObjectIndex(result.objects);
      lookAhead(objects.terminating());
      return { ...result, objects };
    }),
  );
  const objects = new ObjectIndex();
  for (const result of results) objects.adopt(result.objects);

  // Events often have an etcd of their own, as aggregated APIs do, and its revisions say nothing of the rest.
  const isInMainEtcd = (type: ObjectType): boolean =>
    isBuiltInGroup(type.group)
      ? type.resource !== 'events'
      : !!objects.get({ type: Types.crd, name: typeKey(type) });
  const revisionCheck = cacheAheadOfEtcd(
    reader,
    results.flatMap(({ type, listed }) => (type && listed && isInMainEtcd(type) ? listed : [])),
  );
  const now = connection.now() + ((await skew) ?? 0);

  const { context, server } = connection;
  const snapshot: Collection['snapshot'] = {
    source: {
      type: 'cluster',
      context,
      server,
      serverVersion: discovery.serverVersion,
      observedAt: new Date(now).toISOString(),
    },
    types: results.flatMap(({ type }) => type ?? []),
    discovered: true,
    reads: results.flatMap(({ reads }) => reads),
    eventsOnDemand: results.some(({ skipped }) => skipped) || undefined,
    gaps: [
      ...discovery.failures.map(({ group, version, message }) => ({
        resource: `${group}/${version}`,
        reason: 'unavailable',
        message,
      })),
      ...results.flatMap(({ gaps }) => gaps),
    ],
    answers: noAnswers(),
    failures: {},
  };
  const collection = {
    reader,
    catalog,
    snapshot: maskTexts(snapshot),
    objects,
    mayImpersonate: !connection.impersonating,
    signal,
    watchCounts,
    writesTo(key: string) {
      const writes = results.find(({ type }) => type && typeKey(type) === key)?.writes;
      return writes && [...writes.values()];
    },
    checked: revisionCheck.then((stale) => void snapshot.gaps.unshift(...stale)),
  };

  await Promise.all(
    targets.map(async ({ type, namespace, name, namespaced }) => {
      if (!name || (namespaced && !namespace)) return;
      const question = { ask: 'object', type, namespace, name } as const;
      await answer(collection, question);
      const failure = snapshot.failures[keyOf(question)];
      if (failure && !objects.get(question)) {
        throw new UserError(
          `cannot read ${type}/${name}: ${failure.message}`,
          failure.needs
            ? `You need permission to ${failure.needs}. If you had it, the namespace may be terminating, which removes its RoleBindings.`
            : 'Try again.',
        );
      }
    }),
  );
  return collection;
}

/**
 * Runs `rules` until they ask for nothing new, and returns their last result. `rehearsal` is a quicker
 * stand-in for the early rounds.
 */
export async function inquire<T>(
  collection: Collection,
  options: CollectOptions,
  rules: (view: View) => T,
  rehearsal?: (view: View) => void,
): Promise<T> {
  const { snapshot, objects } = collection;
  const asked = new Set<string>();
  const ask = async (view: View): Promise<boolean> => {
    const open = [...view.wanted].filter(
      ([key, { ask }]) => !asked.has(key) && (options.probe || ask !== 'dryRun'),
    );
    // A second look takes seconds, and other answers may yet make it needless.
    const quick = open.filter(([, { ask }]) => ask !== 'secondLook');
    const batch = quick.length > 0 ? quick : open;
    if (batch.length > 0)
      options.progress(
        quick.length > 0
          ? `Looking closer: ${asked.size + batch.length} questions`
          : 'Watching for signs of life',
      );
    for (const [key] of batch) asked.add(key);
    // Counting watches takes longest, so it must not queue behind the rest.
    batch.sort(preferring(([, { ask }]) => ask === 'watches'));
    await Promise.all(batch.map(([, question]) => answer(collection, question)));
    return batch.length > 0;
  };
  for (let round = 1; ; round++) {
    if (rehearsal && round < MOST_ROUNDS) {
      const view = new View(snapshot, objects, options.catalog);
      rehearsal(view);
      if (await ask(view)) continue;
    }
    await collection.checked;
    const view = new View(snapshot, objects, options.catalog);
    const result = rules(view);
    if (round > MOST_ROUNDS || !(await ask(view))) return result;
  }
}

export function snapshotOf({ snapshot, objects }: Collection): Snapshot {
  return { ...snapshot, objects: objects.select() };
}

/** Every age is counted from the clock that stamped the objects, which neither ours nor a gateway's need be. */
async function clockSkew(connection: Connection, reader: Reader): Promise<number> {
  const stamp = await reader.serverTime().catch(() => undefined);
  // The stamp is cut to the second.
  const skew = Date.parse(stamp ?? '') + 500 - connection.now();
  return Math.abs(skew) > 2000 ? skew : 0;
}

/** Only the watches on a custom type tell anything, and reading them is too costly for an object out of scope. */
function mayNeedWatches(
  { type, namespace }: KubeObject,
  scope: Scope,
  targets: Partial<ObjectRef>[],
): boolean {
  if (isBuiltInGroup(splitTypeKey(type).group)) return false;
  if (targets.length === 0) return !scope.namespace || scope.namespace === namespace;
  return targets.some((target) => target.type === type || target.name === namespace || target.name === type);
}
