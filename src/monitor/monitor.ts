import { Counter, Gauge, Registry } from 'prom-client';
import type { Clock } from '../apply/clock.ts';
import { messageOf } from '../model/errors.ts';
import type { Report } from '../model/report.ts';
import { verdict } from '../report/overview.ts';
import { registryOf, type Scanned } from '../report/prometheus.ts';

export interface Monitor {
  metrics(): Registry;
  /** Scans until the signal aborts. */
  run(signal: AbortSignal): Promise<void>;
}

export function createMonitor(
  scan: () => Promise<Report>,
  interval: number,
  clock: Clock,
  log: (line: string) => void,
): Monitor {
  const monitorRegistry = new Registry();
  const registers = [monitorRegistry];
  const scans = new Counter({
    name: 'stuckctl_scans_total',
    help: 'Number of finished scans, by result.',
    labelNames: ['result'],
    registers,
  });
  const duration = new Gauge({
    name: 'stuckctl_scan_duration_seconds',
    help: 'How long the last scan took.',
    registers,
  });
  for (const result of ['success', 'failure']) scans.inc({ result }, 0);
  let last: Scanned = {};
  let lastLogged = '';

  return {
    metrics: () => Registry.merge([registryOf([last]), monitorRegistry]),
    async run(signal) {
      while (!signal.aborted) {
        const started = clock.now();
        let statusLine: string;
        try {
          const report = await scan();
          last = { report };
          const [gap] = report.coverage.gaps;
          statusLine = `${verdict(report)}.${gap ? ` Not read: ${gap.resource}: ${gap.message}` : ''}`;
        } catch (error) {
          if (signal.aborted) return;
          // Keep the last report. Resetting the metrics to zero would resolve every alert.
          last = { ...last, failed: true };
          statusLine = `The scan failed: ${messageOf(error)}`;
        }
        const took = clock.now() - started;
        scans.inc({ result: last.failed ? 'failure' : 'success' });
        duration.set(took / 1000);
        if (statusLine !== lastLogged) log(statusLine);
        lastLogged = statusLine;
        // Pause even after a scan that took longer than the interval, to limit the load on the API server.
        await clock.sleep(Math.max(interval - took, interval / 10), signal).catch(() => undefined);
      }
    },
  };
}
