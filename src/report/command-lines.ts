import type { Command, ShellLine } from '../model/command.ts';
import { shellWords } from '../text/command.ts';
import { printable } from '../text/terminal.ts';
import { MARGIN, type Style } from './style.ts';

/** A continuation line has two more columns of indent, and ends in a space and a backslash. */
const CONTINUATION_COLUMNS = 4;

/** Splits long JSON after each comma outside a string. The shell's quotes keep the lines one word. */
function piecesOf(word: string, room: number): string[] {
  const isLongJson = word.length > 50 && /^'[[{][^']*[\]}]'$/.test(word);
  const pieces = isLongJson && word.match(/(?:"(?:[^"\\]|\\.)*"|[^",])+,?/g);
  // A piece that is still too long is also split after the bracket that follows a key.
  return pieces
    ? pieces.flatMap((piece) => (piece.length > room ? piece.split(/(?<=\w":[[{])(?=")/) : piece))
    : [word];
}

/** Breaks a command with backslashes, so that it fits the width and can still be pasted. */
export function commandLines(style: Style, { lines }: Pick<Command, 'lines'>, indent: number): string[] {
  const all = lines.map((line) => wordsOf(style, line));
  const fits = (word: string): boolean =>
    piecesOf(word, 0).every((piece) => indent + piece.length + CONTINUATION_COLUMNS <= style.width);
  // Move the whole command to the left, and not only its long word, so that it keeps its shape.
  const chosen = all.flat().every(fits) ? indent : Math.min(indent, MARGIN);
  return all.flatMap((words) => broken(style, words, chosen)).map((line) => style.chalk.cyan(line));
}

/** Prints a one-line command after a label, such as `Next:`. */
export function labelledCommand(style: Style, label: string, { lines }: Command): string[] {
  const { chalk } = style;
  return lines
    .flatMap((line) => broken(style, wordsOf(style, line), label.length + 1))
    .map((line, index) =>
      index > 0 ? chalk.cyan(line) : chalk.bold(label) + chalk.cyan(line.slice(label.length)),
    );
}

/** A flag that is too long for a line of its own is separated from its value. */
function wordsOf(style: Style, line: ShellLine): string[] {
  const room = style.width - MARGIN - CONTINUATION_COLUMNS;
  return shellWords(line, style).flatMap(
    (word) => (word.length > room && /^(--[\w-]+)=(.+)$/.exec(word)?.slice(1)) || word,
  );
}

function broken({ width }: Style, words: string[], indent: number): string[] {
  const lines: string[] = [];
  let line = ' '.repeat(indent - 1);
  for (const [index, word] of words.entries()) {
    // A flag stays with its value.
    const value = /^(-[nolp]|--max-risk|--from)$/.test(word) ? (words[index + 1]?.length ?? 0) + 1 : 0;
    const backslash = index < words.length - (value > 0 ? 2 : 1) ? 2 : 0;
    if (
      line.trim() !== '' &&
      words[index - 1] !== '-p' &&
      line.length + 1 + word.length + value + backslash > width
    ) {
      lines.push(`${line} \\`);
      line = ' '.repeat(indent + 1);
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
  return [...lines, line].map(printable);
}
