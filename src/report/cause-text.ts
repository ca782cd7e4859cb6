import { causeNamed } from '../causes/registry.ts';
import type { Message } from '../model/command.ts';
import { groupBy } from '../model/group-by.ts';
import type { Cause, Evidence, Remedy, ReportObject } from '../model/report.ts';
import { describeManager } from '../snapshot/managed-by.ts';
import { NO_ROUTE, shellWords } from '../text/command.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { printable, wrap } from '../text/terminal.ts';
import type { Link } from './chain.ts';
import { block, bullets, commandLines, type Style } from './style.ts';

const MOST_LINKS = 12;
const MOST_MANAGERS = 3;

export function causeLines(
  cause: Cause,
  number: number,
  waited: string,
  chain: Link[],
  style: Style,
): string[] {
  const { chalk, width } = style;
  const title = `${number}. ${causeNamed(cause.code)?.title}`;
  const tag = `${cause.code}, ${cause.confidence}, ${waited}`;
  const gap = width - title.length - tag.length;
  const links =
    chain.length > MOST_LINKS
      ? [...chain.slice(0, MOST_LINKS / 2), undefined, ...chain.slice(-MOST_LINKS / 2)]
      : chain;

  return [
    ...(gap > 0
      ? [`${chalk.bold(title)}${' '.repeat(gap)}${chalk.dim(tag)}`]
      : [chalk.bold(title), ...wrap(tag, width - 3).map((line) => `   ${chalk.dim(line)}`)]),
    ...wrap(cause.summary, width - 3).map((line) => `   ${line}`),
    '',
    ...links.flatMap((link) =>
      link ? linkLines(link, cause, style) : `   ... ${chain.length - MOST_LINKS} more levels`,
    ),
    '',
    ...bullets(
      style,
      'Managed by',
      managerTexts(
        cause,
        chain.flatMap(({ objects }) => objects),
      ),
    ),
    ...bullets(style, 'Why', evidenceTexts(cause.evidence)),
    ...bullets(style, 'Ruled out', cause.ruledOut),
    ...cause.remedies.flatMap((remedy, index) =>
      remedyLines(remedy, index === 0 ? 'Best fix' : 'Otherwise', style),
    ),
  ];
}

/** Each tool that installed the culprit or a part of the chain, with what it installed. */
export function managerTexts(cause: Cause, objects: ReportObject[]): string[] {
  const managed = [{ ...cause.subject, managedBy: cause.managedBy }, ...objects].flatMap((object) =>
    object.managedBy ? { name: label(object), manager: describeManager(object.managedBy) } : [],
  );
  const texts = [...groupBy(managed, ({ manager }) => manager)].map(
    ([manager, alike]) => `${manager}: ${listOf([...new Set(alike.map(({ name }) => name))], 2)}`,
  );
  return texts.length > MOST_MANAGERS + 1
    ? [...texts.slice(0, MOST_MANAGERS), `And ${texts.length - MOST_MANAGERS} more, which -o json lists.`]
    : texts;
}

/** A quotation is followed by where it was said. Any other evidence names its source itself. */
export function evidenceTexts(evidence: Evidence[]): string[] {
  return evidence.map(({ text: seen, source }) =>
    seen.startsWith('"') && seen.endsWith('"') ? `${seen} (${source})` : seen,
  );
}

function linkLines({ siblingsFollow, objects, via, held }: Link, cause: Cause, style: Style): string[] {
  const { chalk } = style;
  const [first] = objects;
  if (!first) return [];
  const levels = siblingsFollow.slice(-8);
  const rails = levels.map((more) => (more ? '│  ' : '   ')).join('');
  const branch = levels.length === 0 ? '' : `${rails.slice(0, -3)}${levels.at(-1) ? '├─ ' : '└─ '}`;
  const width = style.width - 3 - rails.length;
  const finalizers = held ? cause.finalizers.filter((name) => first.finalizers.includes(name)) : [];
  const name = `${label(first)}${objects.length > 1 ? `, and ${count(objects.length - 1, 'more', 'more')}` : ''}`;
  const aside = [first.state === 'live' && 'not being deleted', via && `inferred from ${via}`]
    .filter(Boolean)
    .join(', ');
  const inline = aside && name.length + aside.length + 4 <= width;
  const notes = [
    aside && !inline ? `(${aside})` : '',
    finalizers.length > 0 ? `finalizer ${listOf(finalizers)}` : '',
  ].filter(Boolean);
  return [
    ...wrap(name, width).map(
      (line, index) =>
        `   ${index === 0 ? branch : rails}${held ? chalk.bold(line) : line}${inline ? chalk.dim(`  (${printable(aside)})`) : ''}`,
    ),
    ...notes.flatMap((note) => wrap(note, width)).map((line) => `   ${rails}${chalk.dim(line)}`),
  ];
}

export function remedyLines(
  { summary, risk, loses, command, message, automatic }: Remedy,
  heading: string,
  style: Style,
): string[] {
  // The commands of an automatic remedy are long and guarded, and `unblock --dry-run` shows them.
  const commands = command?.lines ?? [];
  const shown =
    automatic && commands.some((line) => shellWords(line, NO_ROUTE).join(' ').length > 140)
      ? []
      : commands.slice(0, automatic ? 3 : 2);
  return [
    ...block(style, heading, [risk === 'repair' && !automatic ? summary : `${summary} [${risk}]`, loses]),
    ...(message ? messageLines(message, style) : []),
    ...commandLines(style, { lines: shown }, 14),
    ...(shown.length > 0 && shown.length < commands.length
      ? block(style, '', ['(-o json has the commands for the others)'])
      : []),
  ];
}

function messageLines({ text, command }: Message, style: Style): string[] {
  return [
    ...text.flatMap((line) => wrap(line, style.width - 16).map((each) => `${' '.repeat(16)}${each}`)),
    ...commandLines({ ...style, ...NO_ROUTE }, command, 16),
  ];
}
