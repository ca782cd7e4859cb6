import { UNSAFE, unicodeEscape } from './unsafe.ts';

/** Makes untrusted text safe on one line of a terminal or CI log. The GitHub runner obeys `::` at its start. */
export function printable(text: string): string {
  return text
    .replace(/[\t\n\r]+/g, ' ')
    .replace(/##(vso)?\[/gi, '## $1[')
    .replace(UNSAFE, (char) => unicodeEscape(char).replace('u00', 'x'))
    .replace(/^(\s*):(?=:)/, '$1: ');
}

/**
 * Matches a command in backticks that can fit a screen of 80 columns, or else a word. Text with no space for 600
 * characters is no name, path or cloud identifier, so it may be split.
 */
const UNBREAKABLE = /[^ `]{0,2}`[^`]{1,76}`[^ ]{0,2}(?= |$)|[^ ]{1,600}/g;

/**
 * Breaks untrusted text into printable lines, only at spaces, so that a name can be pasted. A word, or a command
 * in backticks, that is longer than `width` gets a line of its own.
 */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  let line = '';
  for (const word of printable(text).match(UNBREAKABLE) ?? []) {
    if (line !== '' && line.length + 1 + word.length <= width) line += ` ${word}`;
    else {
      if (line !== '') lines.push(line);
      line = word;
    }
  }
  lines.push(line);
  // Wrapping can bring a `::` to the start of a line.
  return lines.map(printable);
}

/**
 * Wraps untrusted text at an indent. `lead` replaces the indent of the first line. A long name is moved to the left
 * if that makes it fit, since it must not be split.
 */
export function wrapIndented(
  text: string,
  width: number,
  indent: number,
  lead = ' '.repeat(indent),
): string[] {
  return wrap(text, width - indent).flatMap((line, index) => {
    const spare = width - line.length;
    if (spare >= indent || spare < 0) return `${index === 0 ? lead : ' '.repeat(indent)}${line}`;
    const shifted = `${' '.repeat(spare)}${line}`;
    return index === 0 && lead.trim() ? [lead.trimEnd(), shifted] : shifted;
  });
}

/** Returns true if output should be coloured. chalk cannot decide this, because it ignores NO_COLOR. */
export function wantsColour(env: NodeJS.ProcessEnv, isTerminal: boolean): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR !== undefined) return env.FORCE_COLOR !== '0' && env.FORCE_COLOR !== 'false';
  return isTerminal && env.TERM !== 'dumb';
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: a saved terminal, or a log, holds colour codes
const COLOUR = /\x1b\[[0-9;?]{0,20}[a-zA-Z]/g;

export function withoutColour(text: string): string {
  // Looking for one character is much quicker than a pattern, on a file of many megabytes.
  return text.includes('\x1b') ? text.replace(COLOUR, '') : text;
}
