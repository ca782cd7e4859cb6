import type { Catalog } from '../catalog/catalog.ts';
import { scanMetadata } from '../collect/collect.ts';
import { runRules } from '../collect/run-rules.ts';
import { diagnose, type Query, runOnSamples } from '../diagnosis/diagnose.ts';
import type { Connection } from '../kube/connection.ts';
import { createReader } from '../kube/reader.ts';
import { stepsToConfirm } from '../plan/agenda.ts';
import type { Observation, Policy } from '../plan/policy.ts';
import type { View } from '../snapshot/view.ts';
import type { Channel } from './guarded-write.ts';
import { writerFor } from './guarded-write.ts';
import { type Journal, observe, openJournal } from './journal.ts';

/** The clients and the journal needed to write to one cluster. */
export interface WritableCluster extends Pick<Channel, 'reader' | 'writer' | 'serverTime'> {
  openJournal(run: string, startedAt: string): Promise<Journal>;
}

/** The cluster operations that `unblock` needs. */
export interface Cluster extends WritableCluster {
  scan(progress?: (text: string) => void): Promise<Observation>;
}

export function writableClusterAt(
  connection: Connection,
  journals: string,
  header: { command: string; scope: string[]; reason: string | undefined; controllerStopped?: boolean },
): WritableCluster {
  const { context, server } = connection;
  const reader = createReader(connection);
  return {
    reader,
    writer: writerFor(connection),
    serverTime: () => connection.now(),
    async openJournal(run, startedAt) {
      const user = await reader.whoAmI();
      return openJournal(journals, run, startedAt, { context, server, user, ...header });
    },
  };
}

export function clusterAt(
  connection: Connection,
  query: Query,
  catalog: Catalog,
  policy: Policy,
  journals: string,
  reason?: string,
): Cluster {
  const options = { scope: query.scope, catalog, probe: true, progress: () => undefined };
  const observed = (view: View): Observation => {
    const observation = observe(diagnose(view, query), journals);
    // Planning requests data too, such as the reclaim policy of a PV that a forced removal would release.
    stepsToConfirm(observation, policy);
    return observation;
  };
  return {
    ...writableClusterAt(connection, journals, { command: 'unblock', scope: query.scope.arguments, reason }),
    async scan(progress = options.progress) {
      const withProgress = { ...options, progress };
      return runRules(await scanMetadata(connection, withProgress), withProgress, observed, (view) =>
        runOnSamples(view, query),
      );
    },
  };
}
