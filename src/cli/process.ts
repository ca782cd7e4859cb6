import { fstatSync, writeFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import { setFlagsFromString } from 'node:v8';
import { systemClock } from '../apply/clock.ts';
import { describeSystemError } from '../files/system-error.ts';
import { Exit } from './io.ts';
import { main } from './main.ts';

// The cluster tests run the bundle with streams of their own.
export { main, systemClock };

/** The reader closed the pipe, as `| head` does. Some shells and runtimes use sockets for pipes. */
const CLOSED_PIPE_CODES = ['EPIPE', 'ECONNRESET'];

/** Binds `main` to this process. `program` is the name that help and printed commands use. */
export async function run(program: string): Promise<void> {
  // Node 20's V8 spends a quarter of a diagnosis' CPU on optimising code that is about to finish. Later ones lack this flag.
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=1000000');
  const { stderr, env } = process;
  const stdout = fstatSync(1).isFile() ? stdoutFile() : process.stdout;
  // A stream error must not end a run that still has changes to revert.
  let stdoutError: Error | undefined;
  stderr.on('error', () => undefined);
  stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (!CLOSED_PIPE_CODES.includes(error.code ?? '')) stdoutError ??= error;
  });
  // The last write may fail after `main` has returned.
  process.once('beforeExit', () => {
    if (!stdoutError) return;
    stderr.write(
      `error: cannot write to stdout: ${describeSystemError(stdoutError)}\nThe output is incomplete. Redirect it to another file or pipe.\n`,
    );
    if (process.exitCode !== Exit.interrupted) process.exitCode = Exit.couldNotRun;
  });
  process.exitCode = await main(process.argv.slice(2), {
    program,
    env,
    stdout,
    stderr,
    clock: systemClock,
    // Touching process.stdin opens it, which costs start-up time.
    get stdin() {
      return process.stdin;
    },
    onInterrupt(handler) {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
        process.on(signal, () => handler(signal, () => process.exit(Exit.interrupted)));
    },
  });
}

/** Returns a stream for a stdout that is a file. Node's own ignores short writes, and so misses a full disk. */
function stdoutFile(): Writable {
  return new Writable({
    write(chunk: Buffer, _, done) {
      try {
        writeFileSync(1, chunk);
      } catch (error) {
        return done(error as Error);
      }
      done();
    },
  });
}
