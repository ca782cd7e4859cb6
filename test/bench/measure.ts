import { readFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { sleep } from '../cluster/wait.ts';

const TICKS_PER_SECOND = 100;

function fromProc(path) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    // The process has just ended, or this is not Linux. Either way the figure stays as it was.
    return '';
  }
}

/** The CPU seconds of all our children that have ended: cutime and cstime in proc(5). */
function childCpu() {
  const fields = fromProc('self/stat').split(') ').at(-1).split(' ');
  return (Number(fields[13]) + Number(fields[14])) / TICKS_PER_SECOND;
}

export const mebibytesOf = ({ pid }, field) =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(fromProc(`${pid}/status`))?.[1]) / 1024;

/** Runs one whole process, from its start to its exit. A process that never exits needs `attend` to end it. */
export async function measure(cluster, { command, args, env, attend }) {
  const mark = cluster.audit.mark();
  const [load] = loadavg();
  const cpuBefore = childCpu();
  const started = performance.now();
  const { child, done } = cluster.spawn(command, args, { env });
  child.stdin.end();
  let peak = Number.NaN;
  const sampler = setInterval(() => {
    peak = mebibytesOf(child, 'VmHWM') || peak;
  }, 10);
  await attend?.(child);
  const output = await done.finally(() => clearInterval(sampler));
  const wall = (performance.now() - started) / 1000;
  const cpu = childCpu() - cpuBefore;
  // The server logs a request after it has answered it.
  await sleep(100);
  return { ...output, wall, cpu, load, mebibytes: peak, requests: cluster.audit.requests(mark) };
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export function summarise(runs) {
  const all = (key) => runs.map((run) => run[key]);
  return {
    runs: runs.length,
    wall: median(all('wall')),
    fastest: Math.min(...all('wall')),
    slowest: Math.max(...all('wall')),
    cpu: median(all('cpu')),
    load: median(all('load')),
    mebibytes: Math.max(...all('mebibytes')),
    requests: median(all('requests').map(({ length }) => length)),
    last: runs.at(-1),
  };
}

/** Alternates the commands, so that load on the machine affects them equally. Every run's result is checked. */
export async function race(cluster, contestants, rounds) {
  const runs = new Map(contestants.map((contestant) => [contestant, []]));
  for (let round = 0; round < rounds; round++) {
    for (const contestant of round % 2 === 0 ? contestants : contestants.toReversed()) {
      if (contestant.once && round > 0) continue;
      await contestant.prepare?.();
      const run = await measure(cluster, contestant);
      await contestant.check(run);
      runs.get(contestant).push(run);
    }
  }
  return Object.fromEntries([...runs].map(([{ name }, own]) => [name, summarise(own)]));
}
