import pLimit from 'p-limit';

/** The API server's stream limit for one HTTP/2 connection. Most scans then take one or two round trips. */
const MAX_IN_FLIGHT = 100;
const MIN_IN_FLIGHT = 4;

/** Admits requests in order, a bounded number at a time. */
export interface Throttle {
  /** Waits for a free slot, and returns a function that releases it. */
  acquire(): Promise<(succeeded: boolean) => void>;
  /** Pauses all requests and halves the concurrency limit. Each success then raises the limit by one. */
  slowDown(pauseMs: number): void;
  /** Ends a pause, so that cancelled requests can leave the queue. */
  resume(): void;
}

export function createThrottle(): Throttle {
  const limit = pLimit(MAX_IN_FLIGHT);
  let pause: Promise<void> | undefined;
  let endPause: (() => void) | undefined;
  let timer: NodeJS.Timeout | undefined;
  let pausedUntil = 0;

  function resume(): void {
    clearTimeout(timer);
    pause = undefined;
    pausedUntil = 0;
    endPause?.();
  }

  return {
    acquire: () =>
      new Promise((admit) => {
        void limit(async () => {
          await pause;
          const succeeded = await new Promise<boolean>(admit);
          if (succeeded && limit.concurrency < MAX_IN_FLIGHT) limit.concurrency++;
        });
      }),
    slowDown(pauseMs) {
      if (!pause) limit.concurrency = Math.max(MIN_IN_FLIGHT, limit.concurrency >> 1);
      const until = performance.now() + pauseMs;
      if (until <= pausedUntil) return;
      pausedUntil = until;
      pause ??= new Promise((resolve) => {
        endPause = resolve;
      });
      clearTimeout(timer);
      timer = setTimeout(resume, pauseMs);
    },
    resume,
  };
}
