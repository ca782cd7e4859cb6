import type { Scope } from '../diagnosis/scope.ts';
import type { Connection } from '../kube/connection.ts';
import type { Reader } from '../kube/reader.ts';
import { skewOf } from '../kube/server-monitor.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { isCustomType } from '../snapshot/names.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { WatchCounts } from '../snapshot/schema/snapshot.ts';
import type { CollectOptions } from './collection.ts';
import { countWatches } from './watches.ts';

/** Reads that start during the scan, because diagnosing a stuck object nearly always needs them. */
export interface Prefetch {
  /** Called with the terminating objects of each type that the scan lists. */
  onTerminating(terminating: KubeObject[]): void;
  /** Called when the scan has listed every type. */
  scanEnded(): void;
  /** Returns the milliseconds to add to the connection's time. Zero if nothing is terminating, as no age matters. */
  clockSkew(): Promise<number>;
  watchCounts(): Promise<WatchCounts>;
}

export function startPrefetch(
  connection: Connection,
  reader: Reader,
  { scope, signal, readOnly, prefetchAfterMs }: CollectOptions,
  targets: Partial<ObjectRef>[],
): Prefetch {
  let skew: Promise<number> | undefined;
  let watches: Promise<WatchCounts> | undefined;
  let hasFoundStuck = false;
  let scanEnded = (): void => undefined;
  const scan = new Promise<void>((resolve) => {
    scanEnded = resolve;
  });
  const clockSkew = async (): Promise<number> => skew ?? 0;
  const watchCounts = (): Promise<WatchCounts> => {
    const began = connection.now();
    watches ??= countWatches(
      reader,
      clockSkew().then((by) => began + by),
      // A count that no rule asks for must not keep the process waiting.
      signal ?? connection.ended,
      readOnly ? scan : undefined,
    );
    return watches;
  };
  return {
    clockSkew,
    watchCounts,
    scanEnded,
    onTerminating(terminating) {
      if (terminating.length > 0) skew ??= readSkew(connection, reader);
      if (!readOnly || prefetchAfterMs === undefined) return;
      const stuck = terminating.filter(
        (object) =>
          connection.now() - Date.parse(object.deletionTimestamp ?? '') >= prefetchAfterMs &&
          mayBeReported(object, scope, targets) &&
          operatorFinalizersOf(object).length > 0,
      );
      if (stuck.length > 0 && !hasFoundStuck) reader.openLogConnections();
      hasFoundStuck ||= stuck.length > 0;
      // Watch counts are useful only for custom resources. A failure is reported if a rule asks for the count.
      if (stuck.some(({ type }) => isCustomType(type))) watchCounts().catch(() => undefined);
    },
  };
}

/** Returns true if the object may be a target, or belong to a target Namespace or CRD. A wrong guess costs time. */
function mayBeReported(
  { type, namespace }: KubeObject,
  scope: Scope,
  targets: Partial<ObjectRef>[],
): boolean {
  if (targets.length === 0) return !scope.namespace || scope.namespace === namespace;
  return targets.some(
    (target) => target.type === type || (target.name && [namespace, type].includes(target.name)),
  );
}

/** Returns the skew of the API server's clock, which sets timestamps and may differ from ours and a gateway's. */
async function readSkew(connection: Connection, reader: Reader): Promise<number> {
  const stamp = await reader.serverTime().catch(() => undefined);
  return skewOf(stamp, connection.now()) ?? 0;
}
