import { randomBytes } from 'node:crypto';
import type { Json } from '../model/json.ts';
import type { Provenance, RunSummary } from '../plan/run-summary.ts';
import type { Clock } from './clock.ts';
import type { WritableCluster } from './cluster.ts';
import type { Channel } from './guarded-write.ts';
import type { Journal } from './journal.ts';

export const newRunId = (): string => randomBytes(4).toString('hex');

/** The journal and the backups of one run. Nothing is written to disk until the first write is confirmed. */
export interface Recorder {
  channel: Channel;
  beforeWriting(): Promise<void>;
  /** Journals a file or folder that was saved without a write to the cluster. */
  saved(path: string | undefined): Promise<void>;
  provenance(): Provenance;
  close(account: RunSummary): Promise<void>;
}

export function recorderFor(
  cluster: WritableCluster,
  clock: Clock,
  announce: (path: string) => void,
): Recorder {
  const run = newRunId();
  const time = (): string => new Date(clock.now()).toISOString();
  const backups = new Set<string>();
  let journal: Journal | undefined;
  let startedAt: string | undefined;
  const opened = (): Journal => {
    if (!journal) throw new Error('a write was attempted before the journal was opened');
    return journal;
  };
  const record = async (entry: Json): Promise<void> => opened().append({ at: time(), ...entry });
  const backUp: Channel['backUp'] = async (action, raw) => {
    const path = await opened().backUp(action, raw);
    backups.add(path);
    return path;
  };
  return {
    channel: { ...cluster, clock, run, dryRun: false, record, backUp },
    async beforeWriting() {
      if (journal) return;
      startedAt = time();
      journal = await cluster.openJournal(run, startedAt);
      announce(journal.path);
    },
    saved(backup) {
      if (backup) backups.add(backup);
      return record({ type: 'saved', backup });
    },
    provenance: () => ({
      run,
      startedAt,
      user: journal?.user,
      journal: journal?.path,
      backups: [...backups],
    }),
    async close(account) {
      const leftBehind = account.takenBack.some(({ failure }) => failure);
      if (journal)
        await record({ type: 'end', leftBehind, ...account, backups: [...backups] }).catch(() => undefined);
      await journal?.close();
    },
  };
}

/** Returns a channel that sends every write as a server-side dry run, and writes nothing to disk. */
export function dryChannel(cluster: WritableCluster, clock: Clock, run: string): Channel {
  return {
    ...cluster,
    clock,
    run,
    dryRun: true,
    record: async () => undefined,
    backUp: async () => undefined,
  };
}
