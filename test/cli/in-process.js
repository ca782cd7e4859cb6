// Plain JavaScript, since a worker thread loads it without vitest.
import { PassThrough, Readable } from 'node:stream';

/** Runs the CLI, from its source or its bundle, with no process of its own. Returns `{ code, stdout, stderr }`. */
export async function runInProcess({ main, systemClock }, { args, env, stdin = '' }) {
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
