import { Chalk, type ChalkInstance } from 'chalk';
import type { Command, Line } from '../model/command.ts';
import type { Risk } from '../model/report.ts';
import { NO_ROUTE, type Route, shellWords } from '../text/command.ts';
import { printable, wrap } from '../text/terminal.ts';

export const WIDTH = 80;

/** How text is shown. */
export interface Style extends Route {
  chalk: ChalkInstance;
  /** In columns. */
  width: number;
  /** In lines, at a terminal only. */
  height?: number;
  /** Whether to show the reasoning behind each attribution. */
  why?: boolean;
}

export function styleOf(colour: boolean, route = NO_ROUTE, width = WIDTH): Style {
  return { chalk: new Chalk({ level: colour ? 1 : 0 }), ...route, width };
}

export function riskTag({ chalk }: Style, risk: Risk): string {
  return { repair: chalk.green, 'skip-cleanup': chalk.yellow, 'data-loss': chalk.red }[risk](risk);
}

const LABEL = 11;
const MARGIN = '   ';

/** A label, and beside it paragraphs of untrusted text. */
export function block(style: Style, label: string, paragraphs: (string | undefined)[]): string[] {
  const lines = paragraphs.flatMap((text) => (text ? wrap(text, style.width - MARGIN.length - LABEL) : []));
  return labelled(style, label, lines);
}

/** Like `block`, for items that would run together if nothing marked where each begins. */
export function bullets(style: Style, label: string, items: string[]): string[] {
  if (items.length < 2) return block(style, label, items);
  const lines = items.flatMap((item) =>
    wrap(item, style.width - MARGIN.length - LABEL - 2).map(
      (line, index) => `${index === 0 ? '-' : ' '} ${line}`,
    ),
  );
  return labelled(style, label, lines);
}

function labelled({ chalk }: Style, label: string, lines: string[]): string[] {
  return lines.map(
    (line, index) =>
      `${MARGIN}${index === 0 && label ? chalk.dim(label.padEnd(LABEL)) : ' '.repeat(LABEL)}${line}`,
  );
}

/** JSON may break after any comma outside a string, and the shell's quotes keep the lines one word. */
function piecesOf(word: string, room: number): string[] {
  const isLongJson = word.length > 50 && /^'[[{][^']*[\]}]'$/.test(word);
  const pieces = isLongJson && word.match(/(?:"(?:[^"\\]|\\.)*"|[^",])+,?/g);
  // One that is still too long also breaks after the bracket that follows a key.
  return pieces
    ? pieces.flatMap((piece) => (piece.length > room ? piece.split(/(?<=\w":[[{])(?=")/) : piece))
    : [word];
}

/** Breaks a command with backslashes, so that it fits the width and can still be pasted. */
export function commandLines(style: Style, { lines }: Pick<Command, 'lines'>, indent: number): string[] {
  return lines.flatMap((line) => broken(style, line, indent));
}

function broken(style: Style, whole: Line, indent: number): string[] {
  const { chalk, width } = style;
  // A flag that is too long for a line of its own is parted from its value.
  const all = shellWords(whole, style).flatMap(
    (word) => (word.length > width - 3 && /^(--[\w-]+)=(.+)$/.exec(word)?.slice(1)) || word,
  );
  const lines: string[] = [];
  let line = ' '.repeat(indent - 1);
  for (const [index, word] of all.entries()) {
    // A flag stays with its value.
    const value = /^(-[nolp]|--max-risk|--from)$/.test(word) ? (all[index + 1]?.length ?? 0) + 1 : 0;
    if (line.trim() !== '' && all[index - 1] !== '-p' && line.length + word.length + value + 3 > width) {
      lines.push(`${line} \\`);
      line = ' '.repeat(
        word.startsWith("'") ? indent + 1 : Math.max(0, Math.min(indent + 1, width - 3 - word.length)),
      );
    }
    const [first = '', ...rest] = piecesOf(word, width - indent - 8);
    line += ` ${first}`;
    for (const piece of rest) {
      if (line.length + piece.length > width - 2 || piece.startsWith('{')) {
        lines.push(line);
        line = ' '.repeat(indent + (piece.startsWith('{') ? 7 : 8));
      }
      line += piece;
    }
  }
  return [...lines, line].map((each) => chalk.cyan(printable(each)));
}
