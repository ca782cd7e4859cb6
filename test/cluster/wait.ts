import { setTimeout } from 'node:timers/promises';

/** Resolves early, and quietly, when the signal aborts. */
export function sleep(milliseconds, signal) {
  return setTimeout(milliseconds, undefined, { signal }).catch(() => {});
}

/** Polls until the check gives something truthy. It backs off, as dozens of scenarios wait at once. */
export async function until(what, check, timeout = 180_000) {
  const deadline = Date.now() + timeout;
  for (let delay = 50; ; delay = Math.min(delay * 1.5, 1000)) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up after ${timeout / 1000}s waiting for ${what}`);
    await sleep(delay);
  }
}
