import { writeFileSync } from 'node:fs';
import { isRewritable, writeOutput } from '../files/output.ts';
import { messageOf, UserError } from '../model/errors.ts';
import type { Outcome } from '../plan/outcome.ts';
import { connected } from '../report/connection.ts';
import { endingText, instructionsText } from '../report/ending.ts';
import { json } from '../report/formats.ts';
import { runAnnotations } from '../report/github.ts';
import { runNote, runSummaryWithin } from '../report/incident-note.ts';
import { runJunit } from '../report/junit.ts';
import { clusterLine, stepsText } from '../report/plan.ts';
import type { EndedRun, RunCommand } from '../report/run-findings.ts';
import type { Style } from '../report/style.ts';
import { printable } from '../text/terminal.ts';
import { parseReportFlags, publishToGitHub, type ReportDestination, writeReports } from './destinations.ts';
import type { ClusterFlags } from './flags.ts';
import { Exit, type ExitCode, type Io } from './io.ts';
import { originFor, styleFor } from './session.ts';

const FORMATS = ['junit', 'markdown', 'json', 'text'] as const;
type Format = (typeof FORMATS)[number];

export interface ReportFlags extends ClusterFlags {
  report?: string[];
  exitZero?: boolean;
  failOnLeftovers?: boolean;
  reason?: string;
}

const UNFINISHED = {
  message: 'the run was killed before it could report, or is still running',
  hint: 'stuckctl history shows what it changed, if anything.',
};

/**
 * Runs a command, writes its --report files and what GitHub shows however it ends, and applies --exit-zero.
 * `work` calls `keep` with its outcome as soon as it has one, also when it fails.
 */
export async function withReports(
  command: RunCommand,
  flags: ReportFlags,
  io: Io,
  work: (keep: (outcome: Outcome) => void) => Promise<ExitCode>,
): Promise<ExitCode> {
  const destinations = parseReportFlags(flags.report, FORMATS);
  // A report file may be all that is left of a cluster, so it has every detail.
  const style = { ...styleFor(flags, io, undefined), why: true };
  let outcome: Outcome | undefined;
  const ended = (failed: boolean, error?: EndedRun['error']): EndedRun => ({
    ...{ command, outcome, error, failed, failOnLeftovers: flags.failOnLeftovers },
    at: new Date(io.clock.now()).toISOString(),
  });
  const report = async (run: EndedRun): Promise<void> => {
    if (io.env.GITHUB_ACTIONS === 'true')
      await publishToGitHub(io, runAnnotations(run, style), (room) => runSummaryWithin(run, style, room));
    await writeReports(destinations, ({ format, path }) => writeOutput(path, rendered(format, run, style)));
  };

  // Write each file now, to find a bad path before any change, and so that a killed run leaves no stale report.
  const files: ReportDestination<Format>[] = [];
  await writeReports(destinations, async ({ format, path }) => {
    if (!(await isRewritable(path))) return;
    await writeOutput(path, rendered(format, ended(true, UNFINISHED), style));
    files.push({ format, path });
  });

  const keep = (latest: Outcome): void => {
    outcome = { ...latest, reason: flags.reason };
    if (latest.ended !== 'interrupted') return;
    // After a second Ctrl-C the process ends as soon as this returns.
    for (const { format, path } of files)
      try {
        writeFileSync(path, rendered(format, ended(true), style));
      } catch {
        // If the process continues, the final write reports this error.
      }
  };
  const warn = (error: unknown): void => void io.stderr.write(`warning: ${printable(messageOf(error))}\n`);
  const code = await work(keep).catch(async (error: unknown) => {
    const hint = error instanceof UserError ? error.hint : undefined;
    await report(ended(true, { message: messageOf(error), hint })).catch(warn);
    throw error;
  });
  const reported = report(ended(code !== Exit.clean && code !== Exit.incomplete));
  await (code === Exit.interrupted ? reported.catch(warn) : reported);
  return flags.exitZero && (code === Exit.stuck || code === Exit.incomplete) ? Exit.clean : code;
}

/** A run can end on deletions that are younger than --stuck-after, so the command that opens a cause turns that off. */
export const endingFor =
  (flags: ClusterFlags) =>
  (outcome: Outcome, style: Style): string =>
    endingText(outcome, style, originFor({ ...flags, stuckAfter: 0 }));

/** Prints the result on stdout. The steps of a real run have already been printed as they ran. */
export function printOutcome(
  command: RunCommand,
  outcome: Outcome,
  flags: ClusterFlags & { output: Exclude<Format, 'junit'> },
  io: Io,
): void {
  const style = styleFor(flags, io, io.stdout);
  io.stdout.write(
    flags.output === 'text' && !outcome.dryRun
      ? (outcome.steps.length > 0 ? '\n' : '') +
          instructionsText(outcome, style) +
          endingFor(flags)(outcome, style)
      : rendered(flags.output, { command, outcome, failed: false, at: outcome.source.observedAt }, style),
  );
}

function rendered(format: Format, run: EndedRun, style: Style): string {
  const { outcome, error } = run;
  if (format === 'junit') return runJunit(run, style, rendered('text', run, style));
  if (format === 'markdown') return runNote(run, style);
  if (format === 'json')
    return json(connected({ schemaVersion: 1, ...outcome, error: error?.message, hint: error?.hint }, style));
  const text = outcome
    ? clusterLine(outcome, style) +
      stepsText(outcome.steps, style) +
      instructionsText(outcome, style) +
      endingText(outcome, style, ['--stuck-after=0s'])
    : '';
  const lines = error
    ? [`error: ${error.message}`, error.hint ?? []].flat().flatMap((each) => each.split('\n'))
    : [];
  return text + lines.map((line) => `${printable(line)}\n`).join('');
}
