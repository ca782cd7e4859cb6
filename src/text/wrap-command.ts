// Breaks a shell command over several lines so that it can still be pasted.

import { printable } from './terminal.ts';

/** A continuation line has two more columns of indent, and ends in a space and a backslash. */
const CONTINUATION_COLUMNS = 4;

/** Splits a command that is written as text into its words, each with its quotes. */
export const quotedWordsIn = (command: string): string[] =>
  command.match(/(?:\$'(?:[^'\\]|\\.)*'|'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\S)+/g) ?? [];

/** Splits long JSON after each comma outside a string. The shell's quotes keep the lines one word. */
function piecesOf(word: string, room: number): string[] {
  const isLongJson = word.length > 50 && /^'[[{][^']*[\]}]'$/.test(word);
  const pieces = isLongJson && word.match(/(?:"(?:[^"\\]|\\.)*"|[^",])+,?/g);
  // A piece that is still too long is also split after the bracket that follows a key.
  return pieces
    ? pieces.flatMap((piece) => (piece.length > room ? piece.split(/(?<=\w":[[{])(?=")/) : piece))
    : [word];
}

/**
 * Wraps commands, each given as its quoted words. Each command starts with `lead`, or with `narrowLead` or no
 * indent if a word would not fit. A command moves left as a whole, so that it keeps its shape.
 */
export function wrapCommands(commands: string[][], width: number, lead: string, narrowLead = lead): string[] {
  const fitsAfter = (start: string, word: string): boolean =>
    piecesOf(word, 0).every((piece) => start.length + piece.length + CONTINUATION_COLUMNS <= width);
  // A flag that is too long for a line of its own is separated from its value.
  const separated = commands.map((words) =>
    words.flatMap(
      (word) => (!fitsAfter(narrowLead, word) && /^(--[\w-]+)=(.+)$/.exec(word)?.slice(1)) || word,
    ),
  );
  const leads = [lead, narrowLead, narrowLead.trimStart()];
  const chosen = leads.find((each) => separated.flat().every((word) => fitsAfter(each, word))) ?? narrowLead;
  return separated.flatMap((words) => wrapWords(words, width, chosen));
}

function wrapWords(words: string[], width: number, lead: string): string[] {
  const margin = ' '.repeat(lead.length + 2);
  const room = width - lead.length - 8;
  const lines: string[] = [];
  let line = '';
  for (const [index, word] of words.entries()) {
    // A flag stays with its value.
    const value = /^(-[nolp]|--max-risk|--from)$/.test(word) ? (words[index + 1]?.length ?? 0) + 1 : 0;
    const backslash = index < words.length - (value > 0 ? 2 : 1) ? 2 : 0;
    const [first = '', ...rest] = piecesOf(word, room);
    const followsFlag = words[index - 1] === '-p' && rest.length > 0;
    if (index === 0) line = `${lead}${first}`;
    else if (followsFlag || line.length + 1 + word.length + value + backslash <= width) line += ` ${first}`;
    else {
      lines.push(`${line} \\`);
      line = `${margin}${first}`;
    }
    for (const piece of rest) {
      if (line.length + piece.length > width - 2 || piece.startsWith('{')) {
        lines.push(line);
        line = `${margin}${' '.repeat(piece.startsWith('{') ? 5 : 6)}`;
      }
      line += piece;
    }
  }
  return [...lines, line].map(printable);
}
