import { picking } from '../diagnosis/picking.ts';
import { scopeOf } from '../diagnosis/scope.ts';
import { writeOutput } from '../files/output.ts';
import { writeSnapshot } from '../files/snapshot.ts';
import { UserError } from '../model/errors.ts';
import { type Report, stuckIn } from '../model/report.ts';
import { notesBesideRows } from '../report/asides.ts';
import { type Format, formats, json, ROW_FORMATS, render } from '../report/formats.ts';
import type { Style } from '../report/style.ts';
import type { Route } from '../text/command.ts';
import { wrap } from '../text/terminal.ts';
import type { ContextsFlags } from './contexts.ts';
import { parseReportFlags, publishToGitHub, type ReportDestination, writeReports } from './destinations.ts';
import { Exit, type ExitCode, type Io, type Screen } from './io.ts';
import { type ScanAndDiagnoseFlags, scanAndDiagnose } from './scan-and-diagnose.ts';
import { originFor, styleFor } from './session.ts';

export interface DiagnoseFlags extends ScanAndDiagnoseFlags, ContextsFlags {
  output: Format;
  report?: string[];
  why?: boolean;
}

type ReportFormat = Format | 'snapshot';

export async function runDiagnose(words: string[], flags: DiagnoseFlags, io: Io): Promise<ExitCode> {
  const destinations = parseReportFlags<ReportFormat>(flags.report, [...formats, 'snapshot']);
  if (flags.contexts) return diagnoseContexts(words, flags, io, destinations);
  const { report, snapshot } = await scanAndDiagnose(
    words,
    flags,
    io,
    destinations.some(({ format }) => format === 'snapshot'),
  );
  const style = styleFor(flags, io, io.stdout);
  io.stdout.write(await renderForStdout(report, flags, io));
  if (ROW_FORMATS.includes(flags.output))
    for (const line of notesBesideRows(report, flags.output === 'table'))
      io.stderr.write(`${wrap(line, style.width).join('\n')}\n`);
  if (io.env.GITHUB_ACTIONS === 'true') await reportToGitHub(report, style, io);
  // A report file may be all that is left of a cluster, so it has every detail.
  const fileStyle = { ...styleFor(flags, io, undefined), why: true };
  await writeReports(destinations, async ({ format, path }) => {
    if (format !== 'snapshot')
      await writeOutput(path, await render(format, report, fileStyle, originFor(flags)));
    else if (snapshot) await writeSnapshot(path, snapshot);
  });
  return flags.exitZero ? Exit.clean : diagnoseExitCode(report);
}

function diagnoseExitCode(report: Report): ExitCode {
  if (stuckIn(report).length > 0) return Exit.stuck;
  return report.coverage.complete ? Exit.clean : Exit.incomplete;
}

function renderForStdout(report: Report, flags: DiagnoseFlags, io: Io): Promise<string> {
  // Show the teardown order only in pipelines. It fixes nothing now, and would distract the person on call.
  const inPipeline =
    flags.wait !== undefined || flags.report || io.env.GITHUB_ACTIONS || /^(true|1)$/i.test(io.env.CI ?? '');
  const included =
    inPipeline || ['json', 'yaml', 'junit'].includes(flags.output)
      ? report
      : { ...report, teardown: undefined };
  return render(
    flags.output,
    included,
    { ...styleFor(flags, io, io.stdout), why: flags.why },
    originFor(flags),
  );
}

const FLEET_FORMATS: ReportFormat[] = ['text', 'table', 'json', 'yaml', 'prometheus'];

async function diagnoseContexts(
  words: string[],
  flags: DiagnoseFlags,
  io: Io,
  destinations: ReportDestination<ReportFormat>[],
): Promise<ExitCode> {
  const unsupportedFormat = [flags.output, ...destinations.map(({ format }) => format)].find(
    (format) => !FLEET_FORMATS.includes(format),
  );
  if (unsupportedFormat)
    throw new UserError(
      `the format ${unsupportedFormat} supports only one cluster, so it cannot be used with --contexts`,
      `Use ${FLEET_FORMATS.join(', ')}, or --context.`,
    );
  // Validate the scope once, so that a mistake is not reported for every cluster.
  picking(scopeOf(words, flags), flags.cause);
  const { scanContexts, fleetExitCode } = await import('./contexts.ts');
  const { diagnosisRow, fleetDocument, fleetTable } = await import('../report/fleet.ts');
  const clusters = await scanContexts(
    { ...flags, clusterTimeout: flags.clusterTimeout + (flags.wait ?? 0) },
    io,
    async (contextFlags) => (await scanAndDiagnose(words, contextFlags, io)).report,
  );
  const rendered = async (format: ReportFormat, screen?: Screen): Promise<string> => {
    const styleOf = (context?: string): Style => ({
      ...styleFor({ ...flags, context }, io, screen),
      why: flags.why,
    });
    if (format === 'prometheus') return (await import('../report/prometheus.ts')).prometheus(clusters);
    if (format === 'json' || format === 'yaml') {
      const document = fleetDocument(clusters, styleOf);
      return format === 'json' ? json(document) : (await import('../report/yaml.ts')).yaml(document);
    }
    const included =
      format === 'text'
        ? clusters.filter(({ report }) => report && report.causes.length + report.disksAtRisk.length > 0)
        : [];
    const texts = included.flatMap(({ context, report }) =>
      report ? render('text', { ...report, teardown: undefined }, styleOf(context), originFor(flags)) : [],
    );
    return [...(await Promise.all(texts)), fleetTable(clusters, 'STUCK', diagnosisRow, styleOf())].join('\n');
  };
  io.stdout.write(await rendered(flags.output, io.stdout));
  await writeReports(destinations, async ({ format, path }) => writeOutput(path, await rendered(format)));
  return fleetExitCode(clusters, diagnoseExitCode, flags);
}

async function reportToGitHub(report: Report, route: Route, io: Io): Promise<void> {
  const { annotations } = await import('../report/github.ts');
  const { markdownWithin } = await import('../report/markdown.ts');
  await publishToGitHub(io, annotations(report, route), (room) => markdownWithin(report, route, room));
}
