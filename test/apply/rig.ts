import { unblock } from '../../src/apply/unblock.ts';

// Runs `unblock` with no cluster and a simulated clock, to test stuckctl's own logic. The cluster tests cover Kubernetes.

export const policy = { maxRisk: 'skip-cleanup', force: [], retainVolumes: false, grants: true };

function simulatedClock() {
  const timers = new Set();
  const clock = {
    time: 0,
    timers,
    now: () => clock.time,
    async sleep(ms, signal) {
      signal?.throwIfAborted();
      clock.time += ms;
      for (const timer of timers)
        if (timer.due <= clock.time) {
          timer.due += timer.ms;
          timer.tick();
        }
      await new Promise(setImmediate);
    },
    every(ms, tick) {
      const timer = { ms, tick, due: clock.time + ms };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  };
  return clock;
}
/** Each hook receives the rig. Created objects are stored. A patch has no effect unless `onWrite` gives it one. */
/** Each hook is given the rig. What the run creates is kept; a patch changes only what `onWrite` does. */
export function rigFor({ scan, stored = () => undefined, onWrite, confirm, onRecord, onBackup }) {
  const created = new Map();
  const interrupt = new AbortController();
  const abandon = new AbortController();
  const rig = {
    clock: simulatedClock(),
    created,
    writes: [],
    awaited: [],
    abandon: () => abandon.abort(),
    journal: [],
    interrupt: () => interrupt.abort(),
  };
  const cluster = {
    serverTime: rig.clock.now,
    scan: async () => scan(rig),
    reader: {
      get: async (address) => created.get(address.resource) ?? stored(address),
      review: async () => ({ allowed: false }),
    },
    writer: {
      async send(write) {
        const { method, address, body } = write;
        rig.writes.push(`${method} ${address.resource}`);
        if (method === 'POST') created.set(address.resource, body);
        await onWrite?.(write, rig);
        if (method === 'DELETE') created.delete(address.resource);
      },
    },
    openJournal: async () => ({
      path: 'journal',
      async append(entry) {
        onRecord?.(entry, rig);
        rig.journal.push(entry);
      },
      backUp: async ({ target }) => (await onBackup?.(rig)) ?? `backup of ${target.name}`,
      close: async () => undefined,
    }),
  };
  const quiet = ['begin', 'show', 'journalAt', 'report', 'note', 'progress', 'stopping'].map((name) => [
    name,
    () => undefined,
  ]);
  const dialogue = {
    ...Object.fromEntries(quiet),
    wantsRetain: async () => 'no',
    waiting: (objects) => rig.awaited.push(objects.map(({ name }) => name)),
    asks: !!confirm,
    confirm: async () => confirm?.(rig) ?? 'yes',
  };
  rig.run = async (timeout = 120_000, allowed = policy) =>
    unblock(await scan(rig), allowed, timeout, {
      cluster,
      clock: rig.clock,
      dialogue,
      signal: interrupt.signal,
      abandon: abandon.signal,
      reportAborted: (outcome) => Object.assign(rig, { reportAborted: outcome }),
    });
  return rig;
}
