import type { Flaw } from '../flaw.ts';

export interface Document {
  value: unknown;
  line: number;
}

/** A broken document does not take the others of its file with it. */
export interface Parsed {
  documents: Document[];
  flaws: Flaw[];
  /** Pasted text beside the objects, which was not read. `fenced`: it is a block of its own in Markdown. */
  skipped?: { line: number; text: string; fenced: boolean }[];
}

/** Gives the line of each offset. Offsets must not decrease, which keeps the count linear. */
export function lineCounter(text: string): (offset: number) => number {
  let line = 1;
  let next = text.indexOf('\n');
  return (offset) => {
    for (; next >= 0 && next < offset; next = text.indexOf('\n', next + 1)) line++;
    return line;
  };
}
