import type { FileError } from '../file-error.ts';

export interface Document {
  value: unknown;
  line: number;
}

/** The documents of a file. One broken document does not discard the others. */
export interface Parsed {
  documents: Document[];
  flaws: FileError[];
  /** Pasted text around the objects, which was not read. `fenced` is true for a separate Markdown code block. */
  skipped?: { line: number; text: string; fenced: boolean }[];
}

/** Returns a function that maps an offset to its line. Offsets must not decrease, which keeps the count linear. */
export function lineCounter(text: string): (offset: number) => number {
  let line = 1;
  let next = text.indexOf('\n');
  return (offset) => {
    for (; next >= 0 && next < offset; next = text.indexOf('\n', next + 1)) line++;
    return line;
  };
}
