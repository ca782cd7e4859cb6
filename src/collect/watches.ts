import { setTimeout as sleep } from 'node:timers/promises';
import { BASELINE_TYPE } from '../attribution/watches.ts';
import type { Reader } from '../kube/reader.ts';
import type { Gap } from '../model/report.ts';
import { compareText } from '../snapshot/object-index.ts';
import type { WatchCounts } from '../snapshot/schema/snapshot.ts';
import { isBuiltInGroup, typeKey } from '../snapshot/types.ts';
import { type ControlPlane, readControlPlane } from './control-plane.ts';
import { gapFrom } from './gap.ts';

const WATCHES = 'apiserver_longrunning_requests';
const STARTED = 'process_start_time_seconds';
/** The pause between passes. An informer reopens its watch every few minutes, which takes much less than this. */
const PASS_INTERVAL_MS = 500;
/** A shorter pause for overlapping passes, whose responses are unevenly delayed. A rewatch takes one round trip. */
const OVERLAPPING_PASS_INTERVAL_MS = 250;
/** Servers that share a host share an identity Lease, so one more connection is tried than seems needed. */
const CONNECTIONS_PER_PASS = 2;
const TRIES_PER_SERVER = 6;
const MAX_TRIES = 120;

type Server = WatchCounts['servers'][number];

/** One /metrics response. The server counted its watches at some time between `askedAt` and `answeredAt`. */
interface MetricsSample {
  askedAt: number;
  answeredAt: number;
  duringScan: boolean;
  showsControl: boolean;
}

/**
 * Counts the open watches. Each API server counts only its own clients, so connections are opened until every server
 * has responded in two passes. With `scanEnded`, the first pass may overlap the scan and the second pass. The second
 * still waits for the scan, because the rules assume that the count covers every pod, Lease and write in the scan.
 */
export async function countWatches(
  reader: Reader,
  now: number | Promise<number>,
  signal: AbortSignal | undefined,
  scanEnded?: Promise<void>,
): Promise<WatchCounts> {
  const began = performance.now();
  const readNow = (): Promise<ControlPlane> => {
    const passed = performance.now() - began;
    return readControlPlane(
      reader,
      Promise.resolve(now).then((time) => time + passed),
    );
  };
  let isScanning = scanEnded !== undefined;
  const counting = Promise.resolve(scanEnded).then(() => {
    isScanning = false;
    return readNow();
  });
  const servers = new Map<string, Server>();
  const samplesByServer = new Map<string, MetricsSample[]>();
  /** The servers on which the watches on BASELINE_TYPE are being recounted. */
  const recounting = new Set<string>();
  const failures: Gap[] = [];
  let countedAt = 0;
  const sample = async (isLate: boolean): Promise<Server[]> => {
    if (isLate) await Promise.all([scanEnded, sleep(PASS_INTERVAL_MS, undefined, { signal })]);
    const timing = { askedAt: performance.now(), answeredAt: 0, duringScan: isScanning };
    const counted = (): void => {
      countedAt = performance.now();
      timing.answeredAt = countedAt;
    };
    // One failed connection does not invalidate the results of the others.
    const responded = await reader.metrics([WATCHES, STARTED], counted).then(parseServerMetrics, (error) => {
      failures.push(gapFrom(error, '/metrics', 'get /metrics'));
      return [];
    });
    for (const { startedAt, types } of responded) {
      const earlier = samplesByServer.get(startedAt) ?? [];
      samplesByServer.set(startedAt, [...earlier, { ...timing, showsControl: !!types[BASELINE_TYPE] }]);
    }
    return responded;
  };
  // A running garbage collector watches through some server. If no response shows its watch, a server is missing.
  const minServerCount = ({ listed, collector }: ControlPlane): number => {
    const collectorRuns = collector === 'running' || collector === 'starting';
    const isServerMissing = collectorRuns && ![...servers.values()].some(({ types }) => types[BASELINE_TYPE]);
    return Math.max(listed, servers.size + Number(isServerMissing));
  };
  const runPass = async (isFirst: boolean): Promise<Set<string>> => {
    const responded = new Set<string>();
    const failed = failures.length;
    for (let tries = CONNECTIONS_PER_PASS; ; tries += CONNECTIONS_PER_PASS) {
      const turns = scanEnded && isFirst && tries === CONNECTIONS_PER_PASS ? [false, true] : [false];
      const samples = await Promise.all(
        turns.flatMap((isLate) => Array.from({ length: CONNECTIONS_PER_PASS }, () => sample(isLate))),
      );
      for (const server of samples.flat()) {
        const id = server.startedAt;
        const control = server.types[BASELINE_TYPE];
        const most = mergeCounts(server, servers.get(id));
        if (recounting.delete(id) && control) most.types[BASELINE_TYPE] = control;
        responded.add(id);
        servers.set(id, most);
      }
      const controlPlane = await counting;
      const wanted = minServerCount(controlPlane);
      const isComplete = responded.size >= wanted && !(isFirst && controlPlane.byAddress);
      // The next try could take another whole timeout.
      const isFailing = servers.size === 0 || failures.length > failed;
      if (isComplete || isFailing || tries >= Math.min(wanted * TRIES_PER_SERVER, MAX_TRIES))
        return responded;
    }
  };
  const [controlPlane, first] = await Promise.all([counting, runPass(true)]);
  // A managed cluster may deny /metrics. That limits what can be proven, but is not a gap.
  if (servers.size === 0)
    return { servers: [], forbidden: failures.some(({ reason }) => reason === 'forbidden') };
  const isEnough =
    scanEnded !== undefined &&
    first.size >= minServerCount(controlPlane) &&
    [...samplesByServer.values()].every((each) => each.some(({ duringScan }) => !duringScan)) &&
    pauseBetweenPasses([...samplesByServer.values()]) >= OVERLAPPING_PASS_INTERVAL_MS;
  if (!isEnough)
    await sleep(Math.max(0, countedAt + PASS_INTERVAL_MS - performance.now()), undefined, { signal });
  const passes = isEnough ? [first] : [first, await runPass(false)];
  // The garbage collector reopens its watches too. If its watch on BASELINE_TYPE was missed, recount: otherwise its
  // watch on a custom type would be mistaken for a controller's.
  for (const [id, each] of samplesByServer)
    if (each.some(({ showsControl }) => showsControl) && !servers.get(id)?.types[BASELINE_TYPE])
      recounting.add(id);
  const isRecounted = recounting.size > 0;
  for (let left = isRecounted ? 2 : 0; left > 0; left--) {
    await sleep(PASS_INTERVAL_MS, undefined, { signal });
    passes.push(await runPass(false));
  }
  // A watch on BASELINE_TYPE that appeared during the count may belong to a new leader's garbage collector.
  const latest = isRecounted ? await readNow() : controlPlane;
  const all = [...servers].map(
    ([id, server]): Server =>
      passes.every((responded) => responded.has(id)) ? server : { ...server, once: true },
  );
  // A failed connection may have reached a server that no Lease or endpoint lists.
  const isKnown = controlPlane.listed > 0 && !controlPlane.unread && !latest.unread && failures.length === 0;
  return {
    expected: isKnown ? Math.max(minServerCount(controlPlane), minServerCount(latest)) : undefined,
    collector: latest.collector,
    servers: all.sort((a, b) => compareText(a.startedAt, b.startedAt)),
  };
}

/**
 * Returns the pause between the last server's first response and the first server's last response. All servers must
 * share one pause, or a watch that moves between servers is missed on both. Request and response times must both show
 * it: a busy server may handle two connections at once, and two simultaneous counts may arrive far apart.
 */
function pauseBetweenPasses(byServer: MetricsSample[][]): number {
  const pauseBy = (key: 'askedAt' | 'answeredAt'): number => {
    const times = byServer.map((samplesByServer) => samplesByServer.map((timing) => timing[key]));
    const firstPassEnded = Math.max(...times.map((each) => Math.min(...each)));
    return Math.min(...times.map((each) => Math.max(...each))) - firstPassEnded;
  };
  return Math.min(pauseBy('askedAt'), pauseBy('answeredAt'));
}

function parseServerMetrics(lines: string[]): Server[] {
  const started = Number(lines.find((line) => line.startsWith(`${STARTED} `))?.split(' ')[1]);
  const server: Server = { startedAt: '', types: {}, byName: {} };
  const watches = lines.filter((line) => line.startsWith(`${WATCHES}{`) && line.includes('verb="WATCH"'));
  for (const line of watches) {
    const label = (name: string): string => new RegExp(`[{,]${name}="([^"]*)"`).exec(line)?.[1] ?? '';
    const [group, resource, open] = [
      label('group'),
      label('resource'),
      Number(line.split('} ')[1]?.split(' ')[0]),
    ];
    const type = typeKey({ group, resource });
    if (!(open > 0) || (isBuiltInGroup(group) && type !== BASELINE_TYPE)) continue;
    const counts = label('scope') === 'resource' ? server.byName : server.types;
    counts[type] = (counts[type] ?? 0) + open;
  }
  // A gateway may return its own metrics. A real API server always has at least one watch.
  const date = new Date(started * 1000);
  return watches.length > 0 && !Number.isNaN(date.getTime())
    ? [{ ...server, startedAt: date.toISOString() }]
    : [];
}

/** Merges two counts: the maximum per type, but the minimum for BASELINE_TYPE. Both favour "the controller runs". */
function mergeCounts(server: Server, before = server): Server {
  const most = (a: Record<string, number>, b: Record<string, number>): Record<string, number> =>
    Object.fromEntries(
      Object.keys({ ...a, ...b }).map((type) => [
        type,
        (type === BASELINE_TYPE ? Math.min : Math.max)(a[type] ?? 0, b[type] ?? 0),
      ]),
    );
  return { ...server, types: most(server.types, before.types), byName: most(server.byName, before.byName) };
}
