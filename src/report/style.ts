import { Chalk, type ChalkInstance } from 'chalk';
import type { Risk } from '../diagnosis/report.ts';
import { printable, wrap } from './terminal.ts';

export const WIDTH = 80;

/** How text is shown, and how a printed command gets back to the same cluster. */
export interface Style {
  chalk: ChalkInstance;
  /** `stuckctl`, or `kubectl stuck`. */
  program: string;
  /** The connection flags that were given, quoted, each after a space. */
  connection: string;
}

export function styleOf(colour: boolean, program = 'stuckctl', connection = ''): Style {
  return { chalk: new Chalk({ level: colour ? 1 : 0 }), program, connection };
}

export function riskTag({ chalk }: Style, risk: Risk): string {
  return { repair: chalk.green, 'skip-cleanup': chalk.yellow, 'data-loss': chalk.red }[risk](risk);
}

const LABEL = 11;
const MARGIN = '   ';

/** A label, and beside it paragraphs of untrusted text. */
export function block({ chalk }: Style, label: string, paragraphs: (string | undefined)[]): string[] {
  const lines = paragraphs.flatMap((text) => (text ? wrap(text, WIDTH - MARGIN.length - LABEL) : []));
  return lines.map(
    (line, index) =>
      `${MARGIN}${index === 0 && label ? chalk.dim(label.padEnd(LABEL)) : ' '.repeat(LABEL)}${line}`,
  );
}

/** A shell word, quoted or not. */
const WORD = /(?:\$'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|\\.|[^\s'"\\])+/g;

/** Breaks a command with backslashes, so that it fits the width and can still be pasted. */
export function commandLines(
  { chalk, program, connection }: Style,
  command: string,
  indent: number,
): string[] {
  const words: string[] = command.match(WORD) ?? [];
  const own = words[0] === 'stuckctl';
  const connected = words.flatMap((word, index) => {
    const starts = index === 0 || words[index - 1] === '|';
    return starts && word === 'kubectl'
      ? [word, ...(connection.match(WORD) ?? [])]
      : starts && own
        ? program
        : word;
  });
  const all = own ? [...connected, ...(connection.match(WORD) ?? [])] : connected;
  const lines: string[] = [];
  let line = ' '.repeat(indent - 1);
  for (const [index, word] of all.entries()) {
    // A short flag stays with its value.
    const value = /^-[nol]$/.test(word) ? (all[index + 1]?.length ?? 0) + 1 : 0;
    if (line.trim() !== '' && line.length + word.length + value + 3 > WIDTH) {
      lines.push(`${line} \\`);
      line = ' '.repeat(
        word.startsWith("'") ? indent + 1 : Math.max(0, Math.min(indent + 1, WIDTH - 3 - word.length)),
      );
    }
    line += ` ${word}`;
    // A long quoted word, such as a patch, is closed and opened again around a break, with no indent between.
    while (line.length > WIDTH - 2 && /^'[^']*'$/.test(word)) {
      const cut = line.lastIndexOf(',', WIDTH - 5) + 1;
      const at = cut > 40 ? cut : WIDTH - 4;
      lines.push(`${line.slice(0, at)}'\\`);
      line = `'${line.slice(at)}`;
    }
  }
  return [...lines, line].map((each) => chalk.cyan(printable(each)));
}
