import { UNSAFE } from './unsafe.ts';

const ESCAPED = new RegExp(`\\n|${UNSAFE.source}`, UNSAFE.flags);

/** Quotes one word for a shell, so that it stays one word and one line whatever it contains. */
export function quote(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (word.search(ESCAPED) < 0) return `'${word.replaceAll("'", "'\\''")}'`;
  const bytes = (char: string): string => Buffer.from(char).toString('hex').replace(/../g, '\\x$&');
  return `$'${word.replace(/['\\]/g, '\\$&').replace(ESCAPED, bytes)}'`;
}

/** Quotes arguments for use in a sentence. Use `Command` for a whole command, so that it gets the connection flags. */
export function commandLine(...words: (string | undefined)[]): string {
  return words.flatMap((word) => (word === undefined ? [] : quote(word))).join(' ');
}
