import pLimit from 'p-limit';

/** As many as an API server takes on one HTTP/2 connection, so that most scans are one or two round trips. */
const MAX_IN_FLIGHT = 100;
const MIN_IN_FLIGHT = 4;

/** Admits requests in order, a bounded number at a time. */
export interface Throttle {
  /** Waits for a place, and gives the way to leave it. */
  acquire(): Promise<(succeeded: boolean) => void>;
  /** Holds back every request for a while, and halves the bound. Each success then raises it by one. */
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
