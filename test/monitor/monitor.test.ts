import { expect, test } from 'vitest';
import { createMonitor } from '../../src/monitor/monitor.ts';
import { run } from '../cli/run.ts';
import { shop } from '../report/samples.ts';

/** Runs one scan for each of `durations`, on a fake clock that only scans and pauses advance. */
async function monitored(durations, result) {
  const stop = new AbortController();
  const [starts, lines, seen] = [[], [], []];
  let now = 0;
  const clock = {
    now: () => now,
    async sleep(ms) {
      now += ms;
      seen.push(await monitor.metrics().metrics());
      if (starts.length === durations.length) stop.abort();
    },
  };
  const scan = async () => {
    now += durations[starts.push(now) - 1];
    return result(starts.length);
  };
  const monitor = createMonitor(scan, 1000, clock, (line) => lines.push(line));
  await monitor.run(stop.signal);
  return { starts, lines, seen };
}

test('scans keep to the interval, and one that overruns delays the next', async () => {
  const { starts, lines } = await monitored([200, 2500, 200], () => shop);
  expect(starts).toEqual([0, 1000, 3600]);
  expect(lines).toHaveLength(1);
});

test('no metric is served before a scan succeeds, and none is lost when one fails', async () => {
  const { seen, lines } = await monitored([1, 1, 1], (turn) =>
    turn === 2 ? shop : Promise.reject(new Error('no route')),
  );
  const metrics = seen.map((text) => text.match(/^stuckctl_(stuck|oldest|disks|last).*/gm) ?? []);
  expect(metrics[0]).toEqual([]);
  expect(metrics[1].length).toBeGreaterThan(3);
  expect(metrics[2]).toEqual(metrics[1]);
  expect(seen[2]).toMatch(/^stuckctl_scan_complete 0$/m);
  expect(lines[2]).toBe('The scan failed: no route');
});

test.for([
  ['--interval=0s', /longer than 0s/],
  ['--interval=5', /with a unit/],
  ['--listen=9464', /a host and a port/],
  ['--listen=localhost:70000', /a host and a port/],
  ['--interval=1m', /No cluster is configured/],
])('monitor %s is a short error', async ([flag, message]) => {
  const { code, stderr } = await run(['monitor', flag]);
  expect(code).toBe(1);
  expect(stderr).toMatch(message);
  expect(stderr.trim().split('\n').length).toBeLessThan(4);
});
