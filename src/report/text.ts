import type { Report } from '../model/report.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { asides, progressLines } from './asides.ts';
import { causeLines } from './cause-text.ts';
import { chainsOf } from './chain.ts';
import { coverageLines } from './coverage.ts';
import { DISK_LEGEND, disksLines, disksVerdict } from './disks.ts';
import { headlinesOf } from './headline.ts';
import { closerLook, nextStep } from './next-step.ts';
import { eventsNote, verdict } from './overview.ts';
import { reasoningLines } from './reasoning.ts';
import { commandLines, type Style } from './style.ts';
import { tableLines } from './table.ts';
import { TEARDOWN_TITLE, teardownTold } from './teardown.ts';

/** A log is searched, and may be all that is left of a cluster. At a terminal, more is one command away. */
const MOST_CAUSES = { log: 99, terminal: 3 };
const LEAST_ROWS = 3;
const SCREEN = 24;

/** `origin` holds the flags, beyond scope and connection, that lead another command to the same diagnosis. */
export function text(report: Report, style: Style, origin: string[] = []): string {
  const [chainOf, headlineOf] = [chainsOf(report), headlinesOf(report)];
  const told = report.causes.slice(0, style.height && !style.why ? MOST_CAUSES.terminal : MOST_CAUSES.log);
  const sections = [
    heading(report, style),
    teardownLines(report, style),
    ...told.map((cause, index) => [
      ...causeLines(cause, index + 1, headlineOf(cause).waited, chainOf(cause), style),
      ...(style.why ? reasoningLines(cause, style) : []),
    ]),
    progressLines(report, style),
    asides(report).flatMap((aside) => wrap(aside, style.width)),
    coverageLines(report, style),
    disksLines(report.disksAtRisk, style),
    (report.notes ?? []).flatMap((note) => wrap(note, style.width).map((line) => style.chalk.yellow(line))),
  ];
  const endingOn = (last: string[]): string =>
    [...sections, last]
      .filter((lines) => lines.length > 0)
      .map((lines) => lines.join('\n'))
      .join('\n\n');
  // One cause that is on the screen whole needs no overview, which would push it off.
  const plain = endingOn(nextStep(report, style, origin));
  const isWhole = report.causes.length === 1 && plain.split('\n').length <= (style.height ?? SCREEN);
  return `${isWhole ? plain : endingOn(ending(report, told.length, style, origin))}\n`;
}

function verdictLines(report: Report, { chalk, width }: Style): string[] {
  const { causes, coverage, disksAtRisk } = report;
  const colour = causes.length > 0 ? chalk.red : coverage.complete ? chalk.green : chalk.yellow;
  return [
    ...wrap(`${verdict(report)}.`, width).map((line) => colour.bold(line)),
    ...(disksAtRisk.length > 0
      ? wrap(`${disksVerdict(disksAtRisk)}.`, width).map((line) => chalk.bold.red(line))
      : []),
  ];
}

function heading(report: Report, style: Style): string[] {
  const { source, scope, coverage } = report;
  const where =
    source.type === 'dump'
      ? `${source.layout ?? 'dump'} of ${source.observedAt.slice(0, 16).replace('T', ' ')} UTC`
      : `context ${source.context}`;
  const read =
    source.type === 'dump'
      ? `${count(coverage.typesRead, 'type')} read`
      : `${coverage.typesRead} of ${coverage.typesTotal} types read${eventsNote(coverage)}`;
  const what = scope.culprits ? `held by ${listOf(scope.culprits.map(label))}` : scope.description;
  return [
    ...verdictLines(report, style),
    ...wrap(`${where}, ${what}, ${read}`, style.width).map((line) => style.chalk.dim(line)),
  ];
}

function teardownLines(report: Report, style: Style): string[] {
  const told = teardownTold(report);
  if (!told) return [];
  return [
    style.chalk.bold(TEARDOWN_TITLE),
    ...wrap(told.advice, style.width - 3).map((line) => `   ${line}`),
    ...told.commands.flatMap((command) => commandLines(style, command, 3)),
  ];
}

/** The overview and the next command, which fit the screen together. `told` causes were shown in full. */
function ending(report: Report, told: number, style: Style, origin: string[]): string[] {
  const { causes } = report;
  const next = nextStep(report, style, origin);
  const [worst, second] = causes;
  if (!worst) return next;
  const untold = causes[told];
  const commands = [...(untold ? closerLook(report, untold.key, style, origin) : []), ...next];
  const above = second
    ? verdictLines(report, style)
    : wrap(worst.summary, style.width).map((line) => style.chalk.bold(line));
  const legend = causes.some(({ disksAtRisk }) => disksAtRisk > 0) ? DISK_LEGEND : '';
  const footnote = (omitted: number): string[] => {
    const note = `${omitted > 0 ? `And ${count(omitted, 'more', 'more')}, which -o table lists.` : ''} ${legend}`;
    return note.trim() ? wrap(note, style.width).map((line) => style.chalk.dim(line)) : [];
  };
  // Beside these, the screen holds the table's head, a blank line and the shell's prompt.
  const taken = above.length + footnote(causes.length).length + commands.length + 3;
  const most = style.height ? Math.max(LEAST_ROWS, style.height - taken) : MOST_CAUSES.log;
  return [...above, ...tableLines(report, style, most), ...footnote(causes.length - most), '', ...commands];
}
