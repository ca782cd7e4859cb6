import { UNSAFE } from './unsafe.ts';

const ESCAPED = new RegExp(`\\n|${UNSAFE.source}`, UNSAFE.flags);

/** Quotes one word for a shell, so that it stays one word and one line whatever it holds. */
export function quote(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (word.search(ESCAPED) < 0) return `'${word.replaceAll("'", "'\\''")}'`;
  const bytes = (char: string): string => Buffer.from(char).toString('hex').replace(/../g, '\\x$&');
  return `$'${word.replace(/['\\]/g, '\\$&').replace(ESCAPED, bytes)}'`;
}

/** Arguments to name in a sentence. A whole command is a `Command`, which keeps its connection flags. */
export function commandLine(...words: (string | undefined)[]): string {
  return words.flatMap((word) => (word === undefined ? [] : quote(word))).join(' ');
}
