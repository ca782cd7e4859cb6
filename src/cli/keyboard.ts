import { createInterface } from 'node:readline';
import type { Io } from './io.ts';

/** Milliseconds without input before a question is shown. Earlier keys cannot be an answer to it. */
const QUIET_MS = 250;
/** Input that continues for this many waits comes from a program or a stuck key. */
const MAX_QUIET_WAITS = 20;

/**
 * Discards type-ahead, shows the question and reads one line. Returns undefined if nobody can answer: the input
 * has ended, or never pauses.
 */
export async function promptLine(
  question: string,
  io: Io,
  interrupt: AbortController,
): Promise<string | undefined> {
  if (!(await discardTypeAhead(io, interrupt))) return undefined;
  io.stderr.write(question);
  // Without line editing the terminal stays in its normal mode, where Ctrl-C is a signal.
  const reader = createInterface({ input: io.stdin, terminal: false, signal: interrupt.signal });
  const { value, done } = await reader[Symbol.asyncIterator]().next();
  reader.close();
  if (done) io.stderr.write('\n');
  interrupt.signal.throwIfAborted();
  return done ? undefined : value.trim();
}

async function discardTypeAhead({ stdin, clock }: Io, interrupt: AbortController): Promise<boolean> {
  if (!stdin.readable) return false;
  let receivedInput = true;
  const drop = (keys: Buffer | string): void => {
    receivedInput = true;
    if (keys.includes('\x03')) interrupt.abort();
  };
  // Only in raw mode does the terminal hand over a line that has no Enter yet.
  stdin.setRawMode?.(true);
  stdin.on('data', drop).resume();
  try {
    for (let waits = 0; receivedInput && waits < MAX_QUIET_WAITS; waits++) {
      receivedInput = false;
      await clock.sleep(QUIET_MS, interrupt.signal);
      // On a busy machine the timer can fire before the input has been polled.
      await new Promise(setImmediate);
    }
  } finally {
    stdin.off('data', drop).pause();
    if (stdin.readable) stdin.setRawMode?.(false);
  }
  interrupt.signal.throwIfAborted();
  return !receivedInput && stdin.readable;
}
