import type { Flaw } from '../flaw.ts';
import type { Bytes } from './bytes.ts';

/** A regular file of a directory or an archive. In an archive it can only be read before the next one. */
export interface DumpFile {
  /** With forward slashes, and starting at the dump's own directory, since layouts may name that. */
  path: string;
  /** The path for messages. */
  label: string;
  size: number;
  modifiedAt: number;
  open(): Bytes;
}

/** A part of a directory or an archive that could not be listed. */
export interface Unlisted {
  label: string;
  flaw: Flaw;
}
