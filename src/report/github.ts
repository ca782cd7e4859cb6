import { open } from 'node:fs/promises';
import type { Cause, Report } from '../diagnosis/report.ts';
import { clipped } from './document-text.ts';
import { markdownWithin } from './markdown.ts';
import { changeSentence } from './overview.ts';
import { count, label, listOf } from './phrases.ts';

/** GitHub shows this many annotations of one level for a step, and drops the rest. */
const MAX_ANNOTATIONS = 10;
/** GitHub refuses the whole summary of a step that is larger. */
const MAX_SUMMARY_BYTES = 1024 * 1024;
const TITLE_WIDTH = 200;
const LINE_WIDTH = 1000;

/** Workflow commands: an error for each root cause, and warnings for what else needs attention. */
export function annotations({ causes, coverage, temporaryChanges }: Report): string {
  const shown = causes.length > MAX_ANNOTATIONS ? causes.slice(0, MAX_ANNOTATIONS - 1) : causes;
  const commands = shown.map(causeAnnotation);
  if (shown.length < causes.length) {
    const title = count(causes.length - shown.length, 'more cause');
    commands.push(command('error', title, ['See the job summary.']));
  }
  if (!coverage.complete) {
    const resources = [...new Set(coverage.gaps.map((gap) => gap.resource))];
    const message = `Not read: ${listOf(resources, 5) || 'part of the cluster'}.`;
    commands.push(command('warning', 'the scan is incomplete', [message]));
  }
  const abandoned = temporaryChanges.filter((change) => change.abandoned);
  if (abandoned.length > 0) {
    const title = `${count(abandoned.length, 'temporary change')} left behind`;
    commands.push(command('warning', title, abandoned.slice(0, 3).map(changeSentence)));
  }
  return commands.join('');
}

/** Appends the Markdown report, cut to the room that the step's earlier commands have left. */
export async function appendJobSummary(report: Report, path: string): Promise<void> {
  const file = await open(path, 'a');
  try {
    const { size } = await file.stat();
    // What is there may end in the middle of a line, or of an HTML block.
    const separator = size > 0 ? '\n\n' : '';
    const summary = markdownWithin(report, MAX_SUMMARY_BYTES - size - separator.length);
    if (summary !== '') await file.appendFile(separator + summary);
  } finally {
    await file.close();
  }
}

function causeAnnotation({ code, subject, summary, confidence, blocks, remedies: [best] }: Cause): string {
  return command('error', `${code}: ${label(subject)}`, [
    summary,
    `Confidence: ${confidence}. Blocks ${count(blocks.length, 'object')}.`,
    ...(best ? [`Best fix (${best.risk}): ${best.summary}`] : []),
  ]);
}

function command(level: 'error' | 'warning', title: string, lines: readonly string[]): string {
  const property = clipped(`stuckctl: ${title}`, TITLE_WIDTH).replace(/[%:,]/g, encodeURIComponent);
  const message = lines.map((line) => clipped(line, LINE_WIDTH).replaceAll('%', '%25')).join('%0A');
  return `::${level} title=${property}::${message}\n`;
}
