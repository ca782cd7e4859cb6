import type { FileError } from '../file-error.ts';
import type { Bytes } from './bytes.ts';

/** A regular file in a directory or an archive. A file in an archive must be read before the next one. */
export interface DumpFile {
  /** The path with forward slashes. It includes the dump's own directory, because layouts may match on that name. */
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
  flaw: FileError;
}
