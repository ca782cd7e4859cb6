import assert from 'node:assert/strict';
import { stuckctlBin } from '../cluster/command.ts';
import { contestantsFor } from './contestants.ts';
import { startDelayProxy } from './delay-proxy.ts';
import { NAMESPACE_SIZE, raceDeletes } from './deleting.ts';
import { axes, grow } from './growth.ts';
import { median, race } from './measure.ts';
import { watchMonitor } from './monitor.ts';
import { populations } from './populations.ts';
import { isScan, mostListsOfOneType, SCREEN_LINES } from './request-kinds.ts';

const SCANS = 200;

const atMost = (what, value, limit) => ({ what, value, target: `<= ${limit}`, met: value <= limit });
const atLeast = (what, value, limit) => ({ what, value, target: `>= ${limit}`, met: value >= limit });
const overFloor = ({ stuckctl, floor }, limit) =>
  atMost('times the floor', stuckctl.wall / floor.wall, limit);
const auditCost = ({ audit, stuckctl }) => atMost('times diagnose, for audit', audit.wall / stuckctl.wall, 2);

const unblocking = (name, namespace, ...flags) => ({
  name,
  command: process.execPath,
  args: [stuckctlBin, 'unblock', '-n', namespace, '--yes', '--max-risk', 'skip-cleanup', ...flags],
  check: ({ code, stdout, stderr }) => assert.equal(code, 0, (stdout + stderr).slice(-2000)),
});

async function compare(cluster, { runs, kubectl: withKubectl }, url = cluster.url) {
  const { report, stuckctl, audit, floor, kubectl } = await contestantsFor(cluster, url);
  const results = await race(cluster, [stuckctl, audit, floor, ...(withKubectl ? [kubectl] : [])], runs);
  return { report, results };
}

/**
 * The cases, in the order in which they run. Cases with the same population share a cluster. `earlier` has the results so far.
 *
 * Baseline for the cases that docs/reference.md omits, measured as described there (seconds/peak MiB/requests):
 * latency 2.2/143/317, mixed 2.0/149/355, types 2.7/148/703, trips at 100 ms 1.5/85/94 (7 round trips in sequence),
 * events 0.6/70/69 when healthy and 4.2/83/118 with a missing controller, delete 6.0/109/217 (kubectl: 5.7 s), monitor
 * 211/234/53,412 (5% memory growth). diagnose takes 2.6 to 4.8 times the floor, and 15 times in crowd; that ratio
 * varies by a third between benchmarks. With etcd 3.4, the API server's reads from etcd take most of the time.
 */
export const cases = {
  typical: {
    title: '100 CRDs, 30,000 objects of realistic size, 50 stuck',
    population: populations.typical,
    async run(cluster, options) {
      const { results } = await compare(cluster, options);
      const { stuckctl, kubectl } = results;
      const targets = [
        overFloor(results, 3),
        auditCost(results),
        atMost('peak MiB', stuckctl.mebibytes, 150),
      ];
      if (kubectl) targets.push(atLeast('times as fast as kubectl', kubectl.wall / stuckctl.wall, 8));
      return { results, targets };
    },
  },
  monitor: {
    title: `${SCANS} scans of the same by one monitor`,
    population: populations.typical,
    async run(cluster) {
      const { result, resident } = await watchMonitor(cluster, SCANS);
      // The first scans grow the heap to its working size, and any one sample may fall just before a collection.
      const [early, late] = [resident.slice(20, 60), resident.slice(-40)].map(median);
      const targets = [
        atMost(`times the ${early.toFixed(0)} MiB of scans 21 to 60, in the last 40`, late / early, 1.1),
      ];
      return { results: { monitor: result }, targets };
    },
  },
  latency: {
    title: 'the same, with 50 ms added to each round trip',
    population: populations.typical,
    async run(cluster, options) {
      const proxy = await startDelayProxy(cluster.url, 50);
      const { results } = await compare(cluster, options, proxy.url).finally(proxy.stop);
      return { results, targets: [overFloor(results, 3), auditCost(results)] };
    },
  },
  trips: {
    title: 'five stuck objects in a small cluster, at round trips of 100 and 600 ms',
    population: populations.five,
    async run(cluster, { runs }) {
      const proxies = await Promise.all([100, 600].map((delay) => startDelayProxy(cluster.url, delay)));
      try {
        const [near, far] = await Promise.all(proxies.map(({ url }) => contestantsFor(cluster, url)));
        const contestants = [
          { ...near.stuckctl, name: '100 ms' },
          { ...far.stuckctl, name: '600 ms' },
        ];
        const results = await race(cluster, contestants, runs);
        const trips = Math.round((results['600 ms'].wall - results['100 ms'].wall) / 0.5);
        return { results, targets: [atMost('round trips in sequence, with those of TCP and TLS', trips, 8)] };
      } finally {
        for (const proxy of proxies) proxy.stop();
      }
    },
  },
  mixed: {
    title: 'the same size, with Pods that have no owner, and 50 of four kinds stuck on an unknown finalizer',
    population: populations.mixed,
    async run(cluster, options) {
      const { results } = await compare(cluster, options);
      const targets = [
        overFloor(results, 3),
        auditCost(results),
        atMost('peak MiB', results.stuckctl.mebibytes, 150),
      ];
      return { results, targets };
    },
  },
  events: {
    title: 'one stuck namespace, with 200,000 Events elsewhere',
    population: populations.events,
    async run(cluster, { runs }) {
      const [quiet, ...loud] = cluster.namespaces;
      const stuckctl = {
        name: 'stuckctl',
        command: process.execPath,
        args: [stuckctlBin, 'diagnose', `ns/${quiet}`, '--stuck-after=0s'],
        check: ({ stdout }) => assert.match(stdout, /controller-missing/),
      };
      const healthy = {
        name: 'nothing stuck',
        command: process.execPath,
        args: [stuckctlBin, 'diagnose', '--stuck-after=24h'],
        check: ({ code }) => assert.equal(code, 0),
      };
      const results = await race(cluster, [stuckctl, healthy], runs);
      const elsewhere = results.stuckctl.last.requests.filter(
        (request) =>
          request.resource === 'events' &&
          !isScan(request) &&
          !request.uri.includes('fieldSelector') &&
          (!request.namespace || loud.includes(request.namespace)),
      );
      return { results, targets: [atMost('lists of all Events elsewhere', elsewhere.length, 0)] };
    },
  },
  huge: {
    title: '100 CRDs, 300,000 small objects, 50 stuck',
    population: populations.huge,
    async run(cluster, options, earlier) {
      const { results } = await compare(cluster, options);
      const targets = [atMost('peak MiB', results.stuckctl.mebibytes, 500), auditCost(results)];
      if (earlier.typical) {
        const each = results.stuckctl.wall / populations.huge.objects;
        const usual = earlier.typical.stuckctl.wall / populations.typical.objects;
        targets.push(atMost('times the time per object of "typical"', each / usual, 1));
      }
      return { results, targets };
    },
  },
  types: {
    title: '500 CRDs, 2,550 objects, 50 stuck',
    population: populations.types,
    async run(cluster, options) {
      const { results } = await compare(cluster, options);
      const lists = mostListsOfOneType(results.stuckctl.last.requests);
      return { results, targets: [atMost('scans of any one type', lists, 1), auditCost(results)] };
    },
  },
  crowd: {
    title: '10,000 stuck objects with one cause',
    population: populations.crowd,
    async run(cluster, options) {
      const { report, results } = await compare(cluster, options);
      const targets = [
        overFloor(results, 3),
        auditCost(results),
        atMost('causes', report.causes.length, 1),
        atMost('lines of text', results.stuckctl.last.stdout.trimEnd().split('\n').length, SCREEN_LINES),
      ];
      return { results, targets };
    },
  },
  unblock: {
    title: 'clearing those 10,000',
    population: populations.crowd,
    async run(cluster) {
      const results = await race(cluster, [unblocking('unblock', cluster.namespaces[0])], 1);
      const writes = results.unblock.last.requests.filter(({ write }) => write);
      const isGuarded = ({ body }) =>
        body?.some?.(({ op, path }) => op === 'test' && path === '/metadata/uid');
      const left = await cluster.list(cluster.types[0]);
      const targets = [
        atMost('objects left', left.length, 0),
        atMost('writes per object', writes.length / cluster.stuck.length, 1),
        atMost('writes with no test of the UID', writes.filter((write) => !isGuarded(write)).length, 0),
      ];
      return { results, targets };
    },
  },
  delete: {
    title: `deleting a namespace of ${NAMESPACE_SIZE.toLocaleString('en')} objects with no finalizer`,
    population: populations.running,
    async run(cluster, { runs }) {
      const results = await raceDeletes(cluster, runs);
      const ratio = results.stuckctl.wall / results.kubectl.wall;
      return { results, targets: [atMost('times as long as kubectl', ratio, 1.5)] };
    },
  },
  ...Object.fromEntries(
    Object.keys(axes).map((axis) => [
      `more-${axis}`,
      {
        title: `a dump, and one with ten times the ${axis}`,
        async run(_, { runs }) {
          const results = await grow(axis, runs);
          const targets = ['diagnose', 'preflight', 'audit'].map((command) =>
            atMost(
              `times the CPU, for ${command}`,
              results[`${command} 10x`].cpu / results[`${command} 1x`].cpu,
              10,
            ),
          );
          return { results, targets };
        },
      },
    ]),
  ),
};
