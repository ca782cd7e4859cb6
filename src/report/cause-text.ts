import { causeTitle } from '../causes/registry.ts';
import type { Cause } from '../model/report.ts';
import { label, listOf } from '../text/phrases.ts';
import { printable, wrap } from '../text/terminal.ts';
import { causeSections } from './cause-sections.ts';
import type { ChainRow } from './chain.ts';
import { sectionLines } from './section.ts';
import { indented, MARGIN, type Style } from './style.ts';

const MAX_ROWS = 12;

interface Shown {
  cause: Cause;
  /** The position among several causes; undefined for the only one. */
  number?: number;
  waited: string;
  chain: ChainRow[];
  /** The most evidence to show; undefined to show every detail. */
  maxFacts?: number;
}

/** Prints one cause for a terminal: its title, its summary, its chain as a tree, and its sections. */
export function causeLines({ cause, number, waited, chain, maxFacts }: Shown, style: Style): string[] {
  const { chalk, width } = style;
  const title = `${number ? `${number}. ` : ''}${causeTitle(cause)}`;
  const tag = `${cause.code}, ${cause.confidence}, ${waited}`;
  const gap = width - title.length - tag.length;
  const rows =
    chain.length > MAX_ROWS
      ? [...chain.slice(0, MAX_ROWS / 2), undefined, ...chain.slice(-MAX_ROWS / 2)]
      : chain;
  const objects = chain.flatMap((row) => row.objects);
  return [
    ...(gap > 0
      ? [`${chalk.bold(title)}${' '.repeat(gap)}${chalk.dim(tag)}`]
      : [
          ...wrap(title, width).map((line) => chalk.bold(line)),
          ...indented(style, tag).map((line) => chalk.dim(line)),
        ]),
    ...indented(style, cause.summary),
    '',
    ...rows.flatMap((row) =>
      row ? rowLines(row, cause, style) : `   ... ${chain.length - MAX_ROWS} more levels`,
    ),
    '',
    ...sectionLines(causeSections(cause, objects, maxFacts), style),
  ];
}

function rowLines(
  { siblingsFollow, objects, via, isDirect }: ChainRow,
  cause: Cause,
  style: Style,
): string[] {
  const { chalk } = style;
  const [first] = objects;
  if (!first) return [];
  const levels = siblingsFollow.slice(-8);
  const rails = levels.map((more) => (more ? '│  ' : '   ')).join('');
  const branch = levels.length === 0 ? '' : `${rails.slice(0, -3)}${levels.at(-1) ? '├─ ' : '└─ '}`;
  const width = style.width - MARGIN - rails.length;
  const finalizers = isDirect ? cause.finalizers.filter((name) => first.finalizers.includes(name)) : [];
  const name = `${label(first)}${objects.length > 1 ? ` and ${objects.length - 1} more` : ''}`;
  const aside = [
    first.state === 'live' && 'not being deleted',
    via && `inferred from ${via}`,
    finalizers.length > 0 && `${finalizers.length > 1 ? 'finalizers' : 'finalizer'} ${listOf(finalizers)}`,
  ]
    .filter(Boolean)
    .join('; ');
  const isInline = aside && name.length + aside.length + 4 <= width;
  return [
    ...wrap(name, width).map(
      (line, index) =>
        `   ${index === 0 ? branch : rails}${isDirect ? chalk.bold(line) : line}${isInline ? chalk.dim(`  (${printable(aside)})`) : ''}`,
    ),
    ...(aside && !isInline ? wrap(`(${aside})`, width) : []).map((line) => `   ${rails}${chalk.dim(line)}`),
  ];
}
