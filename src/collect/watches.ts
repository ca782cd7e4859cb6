import { setTimeout as sleep } from 'node:timers/promises';
import { CONTROL_TYPE } from '../attribution/watches.ts';
import type { Reader } from '../kube/reader.ts';
import type { Gap } from '../model/report.ts';
import { compareText } from '../snapshot/object-index.ts';
import type { WatchCounts } from '../snapshot/schema/snapshot.ts';
import { isBuiltInGroup, typeKey } from '../snapshot/types.ts';
import { type ControlPlane, readControlPlane } from './control-plane.ts';
import { gapFrom } from './gap.ts';

const WATCHES = 'apiserver_longrunning_requests';
const STARTED = 'process_start_time_seconds';
/** An informer reopens its watch every few minutes, and is back well within this. */
const BETWEEN_LOOKS = 500;
/** Looks that overlap are answered after uneven delays. An informer needs only a round trip to watch again. */
const BETWEEN_OVERLAPPING_LOOKS = 250;
/** Servers that share a host share an identity Lease, so one more connection is tried than seems needed. */
const CONNECTIONS_PER_LOOK = 2;
const TRIES_PER_SERVER = 6;
const MOST_TRIES = 120;

type Server = WatchCounts['servers'][number];

/** One answer of a server, which took its count at some time between `askedAt` and `answeredAt`. */
interface Hearing {
  askedAt: number;
  answeredAt: number;
  duringScan: boolean;
  showsControl: boolean;
}

/**
 * Each API server counts only its own clients, so new connections are made until all have answered twice. With
 * `scanEnded`, the first look may overlap the scan, and the second does not wait for its answers. It does wait for
 * the scan, because the rules take the count to cover every pod, Lease and write that the scan saw.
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
  const hearings = new Map<string, Hearing[]>();
  /** The servers on which the control is being counted afresh. */
  const recounting = new Set<string>();
  const failures: Gap[] = [];
  let countedAt = 0;
  const sample = async (isLate: boolean): Promise<Server[]> => {
    if (isLate) await Promise.all([scanEnded, sleep(BETWEEN_LOOKS, undefined, { signal })]);
    const hearing = { askedAt: performance.now(), answeredAt: 0, duringScan: isScanning };
    const counted = (): void => {
      countedAt = performance.now();
      hearing.answeredAt = countedAt;
    };
    // A failure takes nothing from what other connections have shown.
    const heard = await reader.metrics([WATCHES, STARTED], counted).then(serverIn, (error) => {
      failures.push(gapFrom(error, '/metrics', 'get /metrics'));
      return [];
    });
    for (const { startedAt, types } of heard) {
      const earlier = hearings.get(startedAt) ?? [];
      hearings.set(startedAt, [...earlier, { ...hearing, showsControl: !!types[CONTROL_TYPE] }]);
    }
    return heard;
  };
  // A collector that runs watches through some server. If none shows it, that one has not been heard.
  const atLeast = ({ listed, collector }: ControlPlane): number => {
    const collectorRuns = collector === 'running' || collector === 'starting';
    const isUnheard = collectorRuns && ![...servers.values()].some(({ types }) => types[CONTROL_TYPE]);
    return Math.max(listed, servers.size + Number(isUnheard));
  };
  const look = async (isFirst: boolean): Promise<Set<string>> => {
    const heard = new Set<string>();
    const failed = failures.length;
    for (let tries = CONNECTIONS_PER_LOOK; ; tries += CONNECTIONS_PER_LOOK) {
      const turns = scanEnded && isFirst && tries === CONNECTIONS_PER_LOOK ? [false, true] : [false];
      const samples = await Promise.all(
        turns.flatMap((isLate) => Array.from({ length: CONNECTIONS_PER_LOOK }, () => sample(isLate))),
      );
      for (const server of samples.flat()) {
        const id = server.startedAt;
        const control = server.types[CONTROL_TYPE];
        const most = mostOf(server, servers.get(id));
        if (recounting.delete(id) && control) most.types[CONTROL_TYPE] = control;
        heard.add(id);
        servers.set(id, most);
      }
      const controlPlane = await counting;
      const wanted = atLeast(controlPlane);
      const isWhole = heard.size >= wanted && !(isFirst && controlPlane.byAddress);
      // The next try could take another whole timeout.
      const isFailing = servers.size === 0 || failures.length > failed;
      if (isWhole || isFailing || tries >= Math.min(wanted * TRIES_PER_SERVER, MOST_TRIES)) return heard;
    }
  };
  const [controlPlane, first] = await Promise.all([counting, look(true)]);
  // A managed cluster may refuse. That lowers what can be proven, and leaves no object unread.
  if (servers.size === 0)
    return { servers: [], forbidden: failures.some(({ reason }) => reason === 'forbidden') };
  const isEnough =
    scanEnded !== undefined &&
    first.size >= atLeast(controlPlane) &&
    [...hearings.values()].every((each) => each.some(({ duringScan }) => !duringScan)) &&
    pauseIn([...hearings.values()]) >= BETWEEN_OVERLAPPING_LOOKS;
  if (!isEnough)
    await sleep(Math.max(0, countedAt + BETWEEN_LOOKS - performance.now()), undefined, { signal });
  const looks = isEnough ? [first] : [first, await look(false)];
  // The collector reopens its watches too. While the control has none, its watch on a type passes for a controller's.
  for (const [id, each] of hearings)
    if (each.some(({ showsControl }) => showsControl) && !servers.get(id)?.types[CONTROL_TYPE])
      recounting.add(id);
  const isRecounted = recounting.size > 0;
  for (let left = isRecounted ? 2 : 0; left > 0; left--) {
    await sleep(BETWEEN_LOOKS, undefined, { signal });
    looks.push(await look(false));
  }
  // A watch on the control that came only during the count may be that of a new leader's collector.
  const latest = isRecounted ? await readNow() : controlPlane;
  const all = [...servers].map(
    ([id, server]): Server => (looks.every((heard) => heard.has(id)) ? server : { ...server, once: true }),
  );
  // A connection that failed may have gone to a server that nothing else tells of.
  const isKnown = controlPlane.listed > 0 && !controlPlane.unread && !latest.unread && failures.length === 0;
  return {
    expected: isKnown ? Math.max(atLeast(controlPlane), atLeast(latest)) : undefined,
    collector: latest.collector,
    servers: all.sort((a, b) => compareText(a.startedAt, b.startedAt)),
  };
}

/**
 * The time between hearing every server and hearing every one again. It has to be one pause for all, or a watch that
 * moves from one server to another is seen on neither. Requests and answers must both show it: a busy server may
 * answer two connections at one moment, and two counts of one moment may arrive apart.
 */
function pauseIn(byServer: Hearing[][]): number {
  const pauseBy = (key: 'askedAt' | 'answeredAt'): number => {
    const times = byServer.map((hearings) => hearings.map((hearing) => hearing[key]));
    const firstLookEnded = Math.max(...times.map((each) => Math.min(...each)));
    return Math.min(...times.map((each) => Math.max(...each))) - firstLookEnded;
  };
  return Math.min(pauseBy('askedAt'), pauseBy('answeredAt'));
}

function serverIn(lines: string[]): Server[] {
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
    if (!(open > 0) || (isBuiltInGroup(group) && type !== CONTROL_TYPE)) continue;
    const counts = label('scope') === 'resource' ? server.byName : server.types;
    counts[type] = (counts[type] ?? 0) + open;
  }
  // A gateway may answer with metrics of its own, and an API server always watches something itself.
  const date = new Date(started * 1000);
  return watches.length > 0 && !Number.isNaN(date.getTime())
    ? [{ ...server, startedAt: date.toISOString() }]
    : [];
}

/** The most watches on a type, and the fewest on the control, which both err towards a living controller. */
function mostOf(server: Server, before = server): Server {
  const most = (a: Record<string, number>, b: Record<string, number>): Record<string, number> =>
    Object.fromEntries(
      Object.keys({ ...a, ...b }).map((type) => [
        type,
        (type === CONTROL_TYPE ? Math.min : Math.max)(a[type] ?? 0, b[type] ?? 0),
      ]),
    );
  return { ...server, types: most(server.types, before.types), byName: most(server.byName, before.byName) };
}
