import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { appendJobSummary } from '../files/job-summary.ts';
import { describeSystemError } from '../files/system-error.ts';
import { messageOf, UserError } from '../model/errors.ts';
import { printable } from '../text/terminal.ts';
import type { Io } from './io.ts';

/** The value of one --report flag. */
export interface ReportDestination<Format extends string> {
  format: Format;
  path: string;
}

export function parseReportFlags<Format extends string>(
  given: readonly string[] | undefined,
  known: readonly Format[],
): ReportDestination<Format>[] {
  return (given ?? []).map((text) => {
    const format = known.find((name) => text.startsWith(`${name}=`) && text.length > name.length + 1);
    if (!format)
      throw new UserError(
        `--report takes FORMAT=FILE, not "${text}"`,
        `The formats are ${known.join(', ')}.`,
      );
    return { format, path: text.slice(format.length + 1) };
  });
}

/** Tries every report before it throws. The cluster may be destroyed soon, so a bad path must not lose the rest. */
export async function writeReports<Format extends string>(
  destinations: ReportDestination<Format>[],
  write: (destination: ReportDestination<Format>) => Promise<void>,
): Promise<void> {
  const failures: string[] = [];
  for (const destination of destinations) {
    const { format, path } = destination;
    try {
      await mkdir(dirname(path), { recursive: true });
      await write(destination);
    } catch (error) {
      failures.push(
        error instanceof UserError
          ? error.message
          : `cannot write the ${format} report to ${path}: ${describeSystemError(error)}`,
      );
    }
  }
  if (failures.length > 0)
    throw new UserError(failures.join('\n'), 'Name a file in a directory that you can write to.');
}

export async function publishToGitHub(
  io: Io,
  annotations: string,
  summaryWithin: (bytes: number) => string,
): Promise<void> {
  // The runner reads stderr too, and stdout has to stay parseable.
  io.stderr.write(annotations);
  if (!io.env.GITHUB_STEP_SUMMARY) return;
  await appendJobSummary(io.env.GITHUB_STEP_SUMMARY, summaryWithin).catch((error: unknown) => {
    io.stderr.write(`warning: no job summary was written: ${printable(messageOf(error))}\n`);
  });
}
