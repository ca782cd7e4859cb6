import { createReadStream } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { toFileError } from '../file-error.ts';
import type { DumpFile, Unlisted } from './file.ts';

/** Yields the regular files under a directory, in a fixed order. Skips links, pipes and devices. */
export async function* filesUnder(
  directory: string,
  prefix: string = basename(resolve(directory)),
): AsyncGenerator<DumpFile | Unlisted> {
  let names: string[];
  try {
    names = await readdir(directory);
  } catch (error) {
    yield { label: directory, flaw: toFileError(error) };
    return;
  }
  for (const name of names.sort()) {
    const label = join(directory, name);
    const path = `${prefix}/${name}`;
    try {
      const stats = await lstat(label);
      if (stats.isDirectory() && name !== '.git') yield* filesUnder(label, path);
      if (stats.isFile()) {
        yield {
          path,
          label,
          size: stats.size,
          modifiedAt: stats.mtimeMs,
          open: () => createReadStream(label),
        };
      }
    } catch (error) {
      yield { label, flaw: toFileError(error) };
    }
  }
}
