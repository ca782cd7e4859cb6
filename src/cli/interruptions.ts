import type { Io } from './io.ts';

/** A wrapper such as npx forwards the terminal's Ctrl-C, so a duplicate arrives within this many milliseconds. */
const DUPLICATE_SIGNAL_MS = 50;

/** The first signal stops the run cleanly. Only a second Ctrl-C abandons it, because SIGHUP can arrive twice. */
export function handleInterrupts(io: Io): { interrupt: AbortController; abandon: AbortSignal } {
  const [interrupt, abandon] = [new AbortController(), new AbortController()];
  let interruptedAt = Number.POSITIVE_INFINITY;
  // Listen on the controller: Ctrl-C can also arrive as a key press, while type-ahead is being discarded.
  interrupt.signal.addEventListener('abort', () => {
    interruptedAt = io.clock.now();
  });
  io.onInterrupt((signal, exit) => {
    if (signal === 'SIGINT' && io.clock.now() - interruptedAt > DUPLICATE_SIGNAL_MS) {
      abandon.abort();
      exit();
    }
    interrupt.abort();
  });
  return { interrupt, abandon: abandon.signal };
}
