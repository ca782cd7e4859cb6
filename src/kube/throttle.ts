/** More gains nothing at a 50 ms round trip, and fewer than 16 is measurably slower. */
const MAX_IN_FLIGHT = 24;
const MIN_IN_FLIGHT = 4;

/** Admits requests in order, a bounded number at a time. */
export interface Throttle {
  acquire(): Promise<void>;
  release(succeeded: boolean): void;
  /** Holds back every request for a while, and halves the bound. Each success then raises it by one. */
  slowDown(pauseMs: number): void;
  /** Ends a pause, so that cancelled requests can leave the queue. */
  resume(): void;
}

export function createThrottle(): Throttle {
  let waiting: (() => void)[] = [];
  // Shifting a queue of thousands would copy it each time.
  let head = 0;
  let inFlight = 0;
  let limit = MAX_IN_FLIGHT;
  let pause: NodeJS.Timeout | undefined;
  let pausedUntil = 0;

  function admit(): void {
    while (!pause && inFlight < limit && head < waiting.length) {
      inFlight++;
      waiting[head++]?.();
    }
    if (head > waiting.length / 2) {
      waiting = waiting.slice(head);
      head = 0;
    }
  }

  function resume(): void {
    clearTimeout(pause);
    pause = undefined;
    pausedUntil = 0;
    admit();
  }

  return {
    acquire: () =>
      new Promise((resolve) => {
        waiting.push(resolve);
        admit();
      }),
    release(succeeded) {
      inFlight--;
      if (succeeded && limit < MAX_IN_FLIGHT) limit++;
      admit();
    },
    slowDown(pauseMs) {
      if (!pause) limit = Math.max(MIN_IN_FLIGHT, limit >> 1);
      const until = performance.now() + pauseMs;
      if (until <= pausedUntil) return;
      pausedUntil = until;
      clearTimeout(pause);
      pause = setTimeout(resume, pauseMs);
    },
    resume,
  };
}
