import { Readable, Writable } from 'node:stream';
import { systemClock } from '../../src/apply/clock.ts';
import { main } from '../../src/cli/main.ts';
import { printed } from '../report/printed.ts';

/** Runs a command line in this process, since a sweep of many runs would be mostly start-up time. */
export async function run(kubeconfig, args, env = {}) {
  const output = { stdout: '', stderr: '' };
  const into = (name) =>
    new Writable({
      write(chunk, _, done) {
        output[name] += chunk;
        done();
      },
    });
  const code = await main(args, {
    program: 'stuckctl',
    env: { KUBECONFIG: kubeconfig, ...env },
    stdin: Readable.from([]),
    stdout: into('stdout'),
    stderr: into('stderr'),
    clock: systemClock,
    onInterrupt() {},
  });
  return { code, ...output };
}

/** However young a deletion is, unless `args` say otherwise. `report` is absent when it could not run. */
export async function diagnose(kubeconfig, ...args) {
  const result = await run(kubeconfig, ['diagnose', '-ojson', '--stuck-after=0s', ...args]);
  const document = JSON.parse(result.stdout);
  return { ...result, report: document.error ? undefined : document };
}

export const stuckIn = (report) =>
  report.objects.filter(({ state }) => state === 'stuck').map(({ id }) => id);

/** A report without what changes as time passes: ages, and the times of log lines. */
export function timeless({ source, ...report }) {
  const text = JSON.stringify(printed(report)).replace(/\b\d+[smh]\b|\d{4}-\d\d-\d\dT[\d:.]+Z/g, '<time>');
  return { ...JSON.parse(text), serverVersion: source.serverVersion };
}
