import { Gauge, Registry } from 'prom-client';
import { type Report, stuckIn } from '../model/report.ts';
import { deletedAt } from './headline.ts';

/** The last report of one cluster, if there is one. `failed` is true if a later scan failed. */
export interface Scanned {
  context?: string;
  report?: Report;
  failed?: boolean;
}

/** No sample has a timestamp, or a label `job` or `instance`, since the textfile collector and the Pushgateway refuse those. */
export function registryOf(clusters: Scanned[]): Registry {
  const registry = new Registry();
  const gauge = (name: string, help: string, ...labels: string[]): Gauge =>
    new Gauge({ name: `stuckctl_${name}`, help, labelNames: ['context', ...labels], registers: [registry] });
  const stuck = gauge(
    'stuck_objects',
    'Objects stuck in Terminating, each under its worst cause.',
    'code',
    'namespace',
  );
  const ignored = gauge('ignored_objects', 'Stuck objects that have the annotation stuckctl.io/ignore.');
  const oldest = gauge('oldest_stuck_seconds', 'How long the oldest stuck object has been terminating.');
  const disks = gauge('disks_at_risk', 'Disks and snapshots that are destroyed when a deletion finishes.');
  const complete = gauge(
    'scan_complete',
    '1 if the last scan read everything, and 0 if it did not or failed.',
  );
  const scannedAt = gauge('last_scan_timestamp_seconds', 'When the scan that gave these figures was made.');

  for (const { context, report, failed } of clusters) {
    const labels = context === undefined ? {} : { context };
    complete.set(labels, Number(!failed && !!report?.coverage.complete));
    if (!report) continue;
    const objects = stuckIn(report);
    const now = Date.parse(report.source.observedAt);
    const codes = new Map(report.causes.map(({ id, code }) => [id, code]));
    for (const {
      namespace = '',
      causes: [worst = ''],
    } of objects)
      stuck.inc({ ...labels, code: codes.get(worst), namespace });
    ignored.set(labels, report.objects.filter(({ state }) => state === 'stuck').length - objects.length);
    const since = objects.reduce((least, each) => Math.min(least, deletedAt(each) || now), now);
    oldest.set(labels, Math.floor((now - since) / 1000));
    disks.set(labels, report.disksAtRisk.length);
    scannedAt.set(labels, Math.floor(now / 1000));
  }
  return registry;
}

export function prometheus(clusters: Scanned[]): Promise<string> {
  return registryOf(clusters).metrics();
}
