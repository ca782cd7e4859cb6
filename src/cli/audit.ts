import { scanMetadata } from '../collect/collect.ts';
import { runRules } from '../collect/run-rules.ts';
import { scopeOf } from '../diagnosis/scope.ts';
import { type Audit, audit } from '../preflight/audit.ts';
import { prefetchForScreening, screen } from '../preflight/screening.ts';
import { auditText } from '../report/audit.ts';
import { connected } from '../report/connection.ts';
import { auditRow, fleetDocument, fleetTable } from '../report/fleet.ts';
import { json } from '../report/formats.ts';
import type { Style } from '../report/style.ts';
import { type ContextsFlags, fleetExitCode, scanContexts } from './contexts.ts';
import type { ExitCode, Io } from './io.ts';
import { type ForecastFlags, hazardExitCode } from './preflight.ts';
import { catalogFor, styleFor, withCluster } from './session.ts';

export async function runAudit(flags: ForecastFlags & ContextsFlags, io: Io): Promise<ExitCode> {
  if (flags.contexts) return auditContexts(flags, io);
  const result = await auditCluster(flags, io);
  const style = styleFor(flags, io, io.stdout);
  io.stdout.write(flags.output === 'json' ? json(connected(result, style)) : auditText(result, style));
  return hazardExitCode(result, flags);
}

async function auditContexts(flags: ForecastFlags & ContextsFlags, io: Io): Promise<ExitCode> {
  // Validate the scope once, so that a mistake is not reported for every cluster.
  scopeOf([], flags);
  const clusters = await scanContexts(flags, io, (contextFlags) => auditCluster(contextFlags, io));
  const styleOf = (context?: string): Style => styleFor({ ...flags, context }, io, io.stdout);
  const texts = clusters.flatMap(({ context, report }) =>
    report?.hazards.length ? auditText(report, styleOf(context)) : [],
  );
  io.stdout.write(
    flags.output === 'json'
      ? json(fleetDocument(clusters, styleOf))
      : [...texts, fleetTable(clusters, 'HAZARD', auditRow, styleOf())].join('\n'),
  );
  return fleetExitCode(clusters, (report) => hazardExitCode(report, flags), flags);
}

async function auditCluster(flags: ForecastFlags, io: Io): Promise<Audit> {
  const scope = scopeOf([], flags);
  const catalog = await catalogFor(flags);
  return withCluster(flags, io, async (connection, progress) => {
    const options = { scope, catalog, probe: flags.probe, progress: progress.update };
    const collection = await scanMetadata(connection, options);
    const screening = await runRules(
      collection,
      options,
      (view) => screen(view, scope.namespace),
      (view) => prefetchForScreening(view, scope.namespace),
    );
    return runRules(collection, options, (view) => audit(view, scope, screening));
  });
}
