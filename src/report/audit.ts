import { traitsOf } from '../causes/registry.ts';
import { invoke } from '../model/command.ts';
import type { Audit } from '../preflight/audit.ts';
import type { Hazard } from '../preflight/hazard.ts';
import { count, label } from '../text/phrases.ts';
import { printable, wrap } from '../text/terminal.ts';
import { doubtTexts, hazardLines, paragraphs, unreadLines } from './hazards.ts';
import { bullets, commandLines, type Style } from './style.ts';

/** The overview has to fit the last screen. */
const MOST_ROWS = 12;

export function auditText(audit: Audit, style: Style): string {
  const { chalk } = style;
  const { source, scope, coverage, live, terminating, hazards, doubts } = audit;
  const isMeant = (hazard: Hazard): boolean => !!traitsOf(hazard).deliberate;
  const where = `context ${source.context}, ${scope.description}, ${count(live, 'live object')}`;
  return paragraphs([
    ...hazards.map((hazard, index) => hazardLines(hazard, index + 1, style)),
    [
      ...bullets(style, 'On purpose', doubtTexts(doubts.filter(isMeant))),
      ...bullets(style, 'In doubt', doubtTexts(doubts.filter((doubt) => !isMeant(doubt)))),
      ...unreadLines(coverage, style),
    ],
    hazards.length > 1 ? overview(hazards, style) : [],
    [verdictOf(audit, style), ...wrap(where, style.width).map((line) => chalk.dim(line))],
    terminating > 0
      ? [
          `Left out: ${count(terminating, 'object')} already being deleted. To see what is stuck:`,
          ...commandLines(style, invoke('stuckctl', 'diagnose', ...scope.arguments), 3),
        ]
      : [],
  ]);
}

function verdictOf({ scope, coverage, hazards, doubts }: Audit, style: Style): string {
  const held = new Set(hazards.flatMap(({ objects }) => objects.map(({ id }) => id))).size;
  if (held > 0)
    return style.chalk.bold.red(
      `${count(held, 'object')} would hang if deleted today, from ${count(hazards.length, 'cause')}.`,
    );
  if (scope.missing) return style.chalk.bold.yellow('That namespace does not exist, so nothing was audited.');
  if (!coverage.complete)
    return style.chalk.bold.yellow('No hazard was seen, but not everything could be read.');
  return doubts.length > 0
    ? style.chalk.bold.green('No hazard was found, apart from what is listed above.')
    : style.chalk.bold.green('No hazard: nothing was found that would hang if deleted today.');
}

function overview(hazards: Hazard[], style: Style): string[] {
  const row = (number: string, code: string, held: string, subject: string): string => {
    const line = `${number.padEnd(3)}${code.padEnd(24)}${held.padStart(7)}  ${printable(subject)}`;
    return line.length > style.width ? `${line.slice(0, style.width - 1)}…` : line;
  };
  return [
    style.chalk.dim(row('#', 'CAUSE', 'OBJECTS', 'SUBJECT')),
    ...hazards
      .slice(0, MOST_ROWS)
      .map(({ code, objects, subject }, index) =>
        row(`${index + 1}`, code, `${objects.length}`, label(subject)),
      ),
    ...(hazards.length > MOST_ROWS ? [`   and ${hazards.length - MOST_ROWS} more, above`] : []),
  ];
}
