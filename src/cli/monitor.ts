import type { AddressInfo } from 'node:net';
import { scopeOf } from '../diagnosis/scope.ts';
import type { Report } from '../model/report.ts';
import { createMonitor } from '../monitor/monitor.ts';
import { type ListenAddress, serve } from '../monitor/server.ts';
import { printable } from '../text/terminal.ts';
import type { ClusterFlags } from './flags.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import { scanAndDiagnose } from './scan-and-diagnose.ts';
import { catalogFor, withCluster } from './session.ts';

export interface MonitorFlags extends ClusterFlags {
  listen: ListenAddress;
  interval: number;
  timeout: number;
  stuckAfter: number;
  selector?: string;
  probe?: boolean;
}

export async function runMonitor(flags: MonitorFlags, io: Io): Promise<ExitCode> {
  // Fail now on bad flags or configuration. Do not fail on an unreachable cluster, which may come back.
  scopeOf([], flags);
  await catalogFor(flags);
  const { context, server, inCluster } = await withCluster(flags, io, async (connection) => connection);

  const stop = new AbortController();
  const log = (line: string): void =>
    void io.stderr.write(`${new Date(io.clock.now()).toISOString()} ${printable(line)}\n`);
  // Each scan rereads the kubeconfig for fresh credentials. Pin the context, in case current-context changes.
  const pinnedContext = inCluster || flags.cluster ? flags.context : context;
  const settings = {
    ...flags,
    context: pinnedContext,
    probe: !!flags.probe,
    unattended: { deadline: flags.timeout, signal: stop.signal },
  };
  const scan = async (): Promise<Report> => (await scanAndDiagnose([], settings, io)).report;
  const monitor = createMonitor(scan, flags.interval, io.clock, log);
  const listener = await serve(flags.listen, monitor.metrics);
  const { address, port } = listener.address() as AddressInfo;
  log(
    `Scanning ${server} (context ${context}). Metrics are at http://${address.includes(':') ? `[${address}]` : address}:${port}/metrics`,
  );
  io.onInterrupt(() => stop.abort());
  await monitor.run(stop.signal);
  listener.close().closeAllConnections();
  return Exit.interrupted;
}
