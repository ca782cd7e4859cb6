import { resolveTargets, type Scope } from '../diagnosis/scope.ts';
import type { Connection } from '../kube/connection.ts';
import { type Discovery, discover } from '../kube/discovery.ts';
import { createReader } from '../kube/reader.ts';
import { UserError } from '../model/errors.ts';
import { mask, maskTexts } from '../snapshot/mask.ts';
import { ObjectIndex } from '../snapshot/object-index.ts';
import { keyOf, noAnswers, type ObjectRef } from '../snapshot/question.ts';
import type { ObjectType, Snapshot } from '../snapshot/schema/snapshot.ts';
import { isBuiltInGroup, Types, typeKey } from '../snapshot/types.ts';
import { count } from '../text/phrases.ts';
import { answer } from './answers.ts';
import { cacheAheadOfEtcd } from './cache-proof.ts';
import type { Collection, CollectOptions } from './collection.ts';
import { FEW_EVENTS } from './events.ts';
import { startPrefetch } from './prefetch.ts';
import { objectTypeOf, scannedTypes, scanType } from './scan-type.ts';

/** Throws if discovery failed for the core group or a target's group. A failure of any other group is only a gap. */
function checkDiscovery({ failures, types }: Discovery, { targets }: Scope): void {
  const isTargeted = (group: string): boolean => targets.some(({ type }) => type.endsWith(`.${group}`));
  const failure = failures.find(
    ({ group }) => (group === '' || isTargeted(group)) && !types.some((type) => type.group === group),
  );
  if (failure) {
    throw new UserError(
      `cannot discover the types of ${failure.group || 'the core API'}: ${mask(failure.message)}`,
      'Try again when that API is available.',
    );
  }
}

/** Lists the metadata of every type. Also reads each named target with a GET, which bypasses the cache. */
export async function scanMetadata(connection: Connection, options: CollectOptions): Promise<Collection> {
  const { scope, catalog, progress, signal, readOnly } = options;
  const reader = createReader(connection);
  progress('Discovering types');
  const discovery = await discover(reader);
  checkDiscovery(discovery, scope);
  const scanned = scannedTypes(discovery);
  const targets = resolveTargets(scope, scanned.map(objectTypeOf));
  const ownNamespaces = [scope.namespace ?? connection.namespace ?? 'default'];
  const asksForEvents = targets.some(({ type }) => type === Types.event);

  const prefetch = startPrefetch(connection, reader, options, targets);

  const done = { types: 0, objects: 0 };
  const results = await Promise.all(
    scanned.map(async (type) => {
      const atMost = typeKey(type) === Types.event && !asksForEvents ? FEW_EVENTS : undefined;
      const result = await scanType(reader, type, ownNamespaces, catalog, atMost);
      done.objects += result.objects.length;
      progress(`Scanning: ${++done.types} of ${scanned.length} types, ${count(done.objects, 'object')}`);
      // Index each type now, while the server is busy with others. The indexes are merged below in a fixed order.
      const objects = new ObjectIndex(result.objects);
      prefetch.onTerminating(objects.terminating());
      return { ...result, objects };
    }),
  );
  prefetch.scanEnded();
  const objects = new ObjectIndex();
  for (const result of results) objects.adopt(result.objects);

  // Events and aggregated APIs often use a separate etcd, whose revisions are unrelated to the main one's.
  const isInMainEtcd = (type: ObjectType): boolean =>
    isBuiltInGroup(type.group)
      ? type.resource !== 'events'
      : !!objects.get({ type: Types.crd, name: typeKey(type) });
  const revisionCheck = cacheAheadOfEtcd(
    reader,
    results.flatMap(({ type, listed }) => (type && listed && isInMainEtcd(type) ? listed : [])),
  );
  const now = connection.now();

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
    watchCounts: prefetch.watchCounts,
    writesTo(key: string) {
      const writes = results.find(({ type }) => type && typeKey(type) === key)?.writes;
      return writes && [...writes.values()];
    },
  };
  const named = targets.flatMap(({ type, namespace, name, namespaced }) =>
    name && (namespace || !namespaced) ? { type, namespace, name } : [],
  );
  // If the scan did not see a target terminating, the rules need the result of its GET before they start.
  const canWait = readOnly && named.every((target) => objects.get(target)?.deletionTimestamp);
  const checked = Promise.all([
    revisionCheck.then((stale) => snapshot.gaps.unshift(...stale)),
    prefetch.clockSkew().then((skew) => {
      snapshot.source.observedAt = new Date(now + skew).toISOString();
    }),
    ...named.map((target) => readTarget(collection, target)),
  ]);
  // When `canWait` is true, `runRules` awaits the checks and throws their errors.
  await (canWait ? void checked.catch(() => undefined) : checked);
  return { ...collection, checked };
}

async function readTarget(collection: Collection, target: ObjectRef): Promise<void> {
  const question = { ask: 'object', ...target } as const;
  await answer(collection, question);
  const failure = collection.snapshot.failures[keyOf(question)];
  if (failure && !collection.objects.get(target)) {
    throw new UserError(
      `cannot read ${target.type}/${target.name}: ${failure.message}`,
      failure.needs
        ? `You need permission to ${failure.needs}. If you had it before, the namespace may be terminating, which deletes its RoleBindings.`
        : 'Try again.',
    );
  }
}

export function snapshotOf({ snapshot, objects }: Collection): Snapshot {
  return { ...snapshot, objects: objects.select() };
}
