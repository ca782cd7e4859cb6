import { randomBytes } from 'node:crypto';
import { rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/**
 * Writes a temporary file and renames it, so that a reader never sees a partial file. The npm packages for this
 * install signal handlers, which would stop Ctrl-C from reverting temporary changes.
 */
export async function writeAtomically(path: string, data: string | Buffer, mode: number): Promise<void> {
  // Do not add a suffix to the target's name, which may already be as long as a file name can be.
  const temporary = join(dirname(path), `.stuckctl-${randomBytes(4).toString('hex')}.tmp`);
  try {
    await writeFile(temporary, data, { flag: 'wx', mode, flush: true });
    await rename(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => undefined);
    throw error;
  }
}
