import { traitsOf } from '../causes/registry.ts';
import { invoke } from '../model/command.ts';
import type { Audit } from '../preflight/audit.ts';
import type { Hazard } from '../preflight/hazard.ts';
import { count, label } from '../text/phrases.ts';
import { printable } from '../text/terminal.ts';
import { commandLines } from './command-lines.ts';
import { doubtSection, hazardLines, unreadSection } from './hazards.ts';
import { sectionLines } from './section.ts';
import { coloured, paragraphs, type Style } from './style.ts';

/** The overview has to fit the last screen. */
const MAX_ROWS = 12;

export function auditText(audit: Audit, style: Style): string {
  const { chalk } = style;
  const { source, scope, coverage, live, terminating, hazards, doubts } = audit;
  const isDeliberate = (hazard: Hazard): boolean => !!traitsOf(hazard).deliberate;
  const where = `context ${source.context}, ${scope.description}, ${count(live, 'live object')}`;
  return `${paragraphs([
    ...hazards.map((hazard, index) => hazardLines(hazard, index + 1, style)),
    sectionLines(
      [
        doubtSection('On purpose', doubts.filter(isDeliberate)),
        doubtSection(
          'Doubts',
          doubts.filter((doubt) => !isDeliberate(doubt)),
        ),
        unreadSection(coverage),
      ],
      style,
    ),
    hazards.length > 1 ? overview(hazards, style) : [],
    [verdictOf(audit, style), ...coloured(chalk.dim, where, style)],
    terminating > 0
      ? [
          `Not audited: ${count(terminating, 'object')} already being deleted. To see what is stuck:`,
          ...commandLines(style, invoke('stuckctl', 'diagnose', ...scope.arguments), 3),
        ]
      : [],
  ])}\n`;
}

function verdictOf({ scope, coverage, hazards, doubts }: Audit, style: Style): string {
  const hanging = new Set(hazards.flatMap(({ objects }) => objects.map(({ id }) => id))).size;
  if (hanging > 0)
    return style.chalk.bold.red(
      `${count(hanging, 'object')} would hang if deleted today, from ${count(hazards.length, 'cause')}.`,
    );
  if (scope.missing) return style.chalk.bold.yellow('The namespace does not exist, so nothing was audited.');
  if (!coverage.complete)
    return style.chalk.bold.yellow('No hazard was seen, but not everything could be read.');
  return doubts.length > 0
    ? style.chalk.bold.green('No hazard was found, apart from what is listed above.')
    : style.chalk.bold.green('No hazard: nothing was found that would hang if deleted today.');
}

function overview(hazards: Hazard[], style: Style): string[] {
  const row = (number: string, code: string, objects: string, subject: string): string => {
    const line = `${number.padEnd(3)}${code.padEnd(24)}${objects.padStart(7)}  ${printable(subject)}`;
    return line.length > style.width ? `${line.slice(0, style.width - 1)}…` : line;
  };
  return [
    style.chalk.dim(row('#', 'CAUSE', 'OBJECTS', 'SUBJECT')),
    ...hazards
      .slice(0, MAX_ROWS)
      .map(({ code, objects, subject }, index) =>
        row(`${index + 1}`, code, `${objects.length}`, label(subject)),
      ),
    ...(hazards.length > MAX_ROWS ? [`   and ${hazards.length - MAX_ROWS} more, above`] : []),
  ];
}
