import type { Report } from '../model/report.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { asides, progressLines } from './asides.ts';
import { causeLines } from './cause-text.ts';
import { chainsOf } from './chain.ts';
import { commandLines } from './command-lines.ts';
import { coverageLines } from './coverage.ts';
import { disksLines, disksVerdict } from './disks.ts';
import { headlinesOf } from './headline.ts';
import { nextStep, openCause } from './next-step.ts';
import { eventsNote, verdict } from './overview.ts';
import { reasoningLines } from './reasoning.ts';
import { coloured, indented, MARGIN, paragraphs, SCREEN_HEIGHT, type Style } from './style.ts';
import { tableLines, tableWithin } from './table.ts';
import { TEARDOWN_TITLE, teardownAdvice } from './teardown.ts';

/** Without --why, at most this many causes are printed in full, and each of the rest gets a row of the table. */
const MAX_IN_FULL = 3;
const MAX_FACTS = 3;
const MAX_DISKS = 3;
const MAX_LINES = 120;
const MAX_ROWS_IN_LOG = 99;
const MAX_ROWS_AT_TERMINAL = 30;
const MIN_ROWS = 3;

/** `origin` has the flags, besides scope and connection, that give another command the same diagnosis. */
export function text(report: Report, style: Style, origin: string[] = []): string {
  const { causes } = report;
  const [chainOf, headlineOf] = [chainsOf(report), headlinesOf(report)];
  const page = (inFull: number, maxFacts?: number, maxDisks?: number): string =>
    paragraphs([
      heading(report, style),
      teardownLines(report, style),
      ...causes.slice(0, inFull).map((cause, index) => {
        const number = causes.length > 1 ? index + 1 : undefined;
        return [
          ...causeLines(
            {
              cause,
              number,
              waited: headlineOf(cause).waited,
              chain: chainOf(cause),
              maxFacts,
            },
            style,
          ),
          ...(style.why ? reasoningLines(cause, style) : []),
        ];
      }),
      progressLines(report, style),
      asides(report).flatMap((aside) => wrap(aside, style.width)),
      coverageLines(report, style),
      disksLines(report.disksAtRisk, style, maxDisks),
      (report.notes ?? []).flatMap((note) => coloured(style.chalk.yellow, note, style)),
      causes.length > 1 ? overview(report, inFull, style, origin) : nextStep(report, style, origin),
    ]);
  if (style.why) return `${page(causes.length)}\n`;
  const fits = (printed: string, limit: number): boolean => printed.split('\n').length <= limit;
  if (causes.length < 2) {
    const usual = page(1, MAX_FACTS);
    if (fits(usual, SCREEN_HEIGHT)) return `${usual}\n`;
    const shorter = page(1, MAX_FACTS - 1);
    return `${fits(shorter, SCREEN_HEIGHT) ? shorter : usual}\n`;
  }
  for (let inFull = MAX_IN_FULL; inFull > 0; inFull--) {
    const printed = page(inFull, MAX_FACTS);
    if (fits(printed, MAX_LINES)) return `${printed}\n`;
  }
  return `${page(1, MAX_FACTS, MAX_DISKS)}\n`;
}

function verdictLines(report: Report, style: Style): string[] {
  const { causes, coverage, disksAtRisk } = report;
  const { chalk } = style;
  const colour = causes.length > 0 ? chalk.red : coverage.complete ? chalk.green : chalk.yellow;
  const hint = causes.length > 0 && !style.why ? ' Add --why for all evidence and fixes.' : '';
  const lines = coloured(colour.bold, `${verdict(report)}.`, style);
  const fitsHint = `${verdict(report)}.${hint}`.length <= style.width;
  return [
    ...(fitsHint && hint ? [`${lines[0]}${chalk.dim(hint)}`] : lines),
    ...(disksAtRisk.length > 0 ? coloured(chalk.bold.red, `${disksVerdict(disksAtRisk)}.`, style) : []),
  ];
}

function heading(report: Report, style: Style): string[] {
  const { source, scope, coverage } = report;
  const where =
    source.type === 'dump'
      ? `${source.layout ? `dump (${source.layout})` : 'dump'} of ${source.observedAt.slice(0, 16).replace('T', ' ')} UTC`
      : `context ${source.context}`;
  const read =
    source.type === 'dump'
      ? `${count(coverage.typesRead, 'type')} read`
      : `${coverage.typesRead} of ${coverage.typesTotal} types read${eventsNote(coverage)}`;
  const what = scope.culprits ? `blocked by ${listOf(scope.culprits.map(label))}` : scope.description;
  return [...verdictLines(report, style), ...coloured(style.chalk.dim, `${where}, ${what}, ${read}`, style)];
}

function teardownLines(report: Report, style: Style): string[] {
  const teardown = teardownAdvice(report);
  if (!teardown) return [];
  return [
    style.chalk.bold(TEARDOWN_TITLE),
    ...indented(style, teardown.advice),
    ...teardown.commands.flatMap((command) => commandLines(style, command, MARGIN)),
  ];
}

/** Prints the table of causes and the next commands. The first `inFull` causes have been printed above. */
function overview(report: Report, inFull: number, style: Style, origin: string[]): string[] {
  const unopened = report.causes[inFull];
  const above = verdictLines(report, style);
  const commands = [
    ...(unopened ? openCause(report, unopened.key, style, origin) : []),
    ...nextStep(report, style, origin),
  ];
  // The last screen has the worst causes. The 2 lines are a blank one and the shell's prompt.
  const room = style.height
    ? Math.max(MIN_ROWS + 2, style.height - above.length - commands.length - 2)
    : MAX_ROWS_IN_LOG;
  const listsAll = report.causes.length <= MAX_ROWS_AT_TERMINAL;
  const { lines, omitted } = tableWithin(
    report,
    style,
    room,
    listsAll ? 'listed above' : 'which -o table lists',
  );
  const lesser =
    listsAll && omitted.length > 0
      ? [style.chalk.bold('Less urgent causes'), ...tableLines({ ...report, causes: omitted }, style), '']
      : [];
  return [...lesser, ...above, ...lines, '', ...commands];
}
