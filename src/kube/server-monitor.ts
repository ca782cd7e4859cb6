import type { Failure } from './exchange.ts';
import { isOutage, type ServerState } from './retry.ts';

const TOLERATED_SKEW_MS = 2000;
/** An outage shorter than this was a stray fault, not a restart. */
const MIN_RESTART_MS = 1500;
const START_UP_MS = 20_000;

/** Tracks the server's clock and health from its responses. */
export interface ServerMonitor {
  answered(dateHeader: string | undefined, roundTripMs: number): void;
  settled(failure: Failure | undefined): void;
  state(): ServerState;
  now(): number;
}

/** Returns how far the timestamp's clock is ahead of `now`: 0 within the tolerance, undefined with no timestamp. */
export function skewOf(stamp: string | undefined, now: number): number | undefined {
  // A timestamp is truncated to the second, so it is half a second behind on average.
  const skew = Date.parse(stamp ?? '') + 500 - now;
  if (Number.isNaN(skew)) return undefined;
  return Math.abs(skew) > TOLERATED_SKEW_MS ? skew : 0;
}

export function createServerMonitor(): ServerMonitor {
  let hasAnswered = false;
  let skewMs = 0;
  let bestRoundTripMs = Number.POSITIVE_INFINITY;
  let downSince: number | undefined;
  let wasRefused = false;
  let lastOutageAt = 0;
  let startingUntil = 0;

  return {
    answered(dateHeader, roundTripMs) {
      hasAnswered = true;
      // The fastest response gives the most precise estimate of the skew.
      if (roundTripMs >= bestRoundTripMs) return;
      const skew = skewOf(dateHeader, Date.now());
      if (skew === undefined) return;
      bestRoundTripMs = roundTripMs;
      skewMs = skew;
    },
    settled(failure) {
      const at = performance.now();
      if (failure && isOutage(failure.error)) {
        downSince ??= at;
        lastOutageAt = at;
        wasRefused ||= failure.code === 'ECONNREFUSED';
      } else if (downSince !== undefined && failure?.error.status !== 0) {
        if (wasRefused || lastOutageAt - downSince > MIN_RESTART_MS) startingUntil = at + START_UP_MS;
        downSince = undefined;
        wasRefused = false;
      }
    },
    state() {
      const at = performance.now();
      return { hasAnswered, downForMs: at - (downSince ?? at), justRestarted: at < startingUntil };
    },
    now: () => Date.now() + skewMs,
  };
}
