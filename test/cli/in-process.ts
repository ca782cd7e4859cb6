import { createRequire } from 'node:module';
import { PassThrough, Readable } from 'node:stream';
import { systemClock } from '../../src/apply/clock.ts';

/** Required and not imported, so that vitest leaves the bundle as it is. */
export const builtMain = (...args) => createRequire(import.meta.url)('../../dist/cli.js').main(...args);

/** Runs the CLI in this process, for a third of the CPU of a new one. Gives `{ code, stdout, stderr }`. */
export async function runInProcess(main, args, env, stdin = '') {
  const output = { stdout: '', stderr: '' };
  const [stdout, stderr] = ['stdout', 'stderr'].map((name) =>
    new PassThrough().on('data', (chunk) => {
      output[name] += chunk;
    }),
  );
  const code = await main(args, {
    program: 'stuckctl',
    env,
    stdin: Readable.from([Buffer.from(stdin)]),
    stdout,
    stderr,
    clock: systemClock,
    onInterrupt: () => undefined,
  });
  await new Promise(setImmediate);
  return { code, ...output };
}
