import { appendFile, chmod, readlink, realpath, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { textAt } from '../model/json.ts';
import { writeAtomically } from './atomic-write.ts';

/** Where /dev/stdout and its like lead. Whoever holds that descriptor would lose a file that was replaced. */
const DESCRIPTOR = /^\/(proc\/\d+|dev)\/fd\/\d+$/;
/** A file that is mounted by itself, or lies in a folder that is not ours, can be written but not replaced. */
const NOT_REPLACEABLE = ['EACCES', 'EPERM', 'EROFS', 'EBUSY'];

/**
 * Writes a file that the user named: atomically, through symlinks, and into a FIFO or a device. Without a
 * `mode`, a file that exists keeps its own.
 */
export async function writeOutput(path: string, data: string | Buffer, mode?: number): Promise<void> {
  const found = await stat(path).catch((error: unknown) =>
    textAt(error, 'code') === 'ENOENT' && !path.endsWith('/') ? undefined : Promise.reject(error),
  );
  if (found && !found.isFile()) return writeFile(path, data);
  const target = await endOfLinks(path);
  if (DESCRIPTOR.test(target)) return appendFile(path, data);
  const kept = found && mode === undefined ? found.mode & 0o777 : undefined;
  try {
    await writeAtomically(target, data, mode ?? kept ?? 0o666);
  } catch (error) {
    if (kept === undefined || !NOT_REPLACEABLE.includes(textAt(error, 'code') ?? '')) throw error;
    return writeFile(target, data);
  }
  // The umask may have narrowed it.
  if (kept !== undefined) await chmod(target, kept);
}

/** Whether a second `writeOutput` takes the place of the first, as it does not in a FIFO, a device or a descriptor. */
export async function isRewritable(path: string): Promise<boolean> {
  const found = await stat(path).catch(() => undefined);
  return !found || found.isDirectory() || (found.isFile() && !DESCRIPTOR.test(await endOfLinks(path)));
}

/** Unlike realpath, it follows a link to a file that does not exist yet. `stat` has ruled out a loop. */
async function endOfLinks(path: string): Promise<string> {
  const folder = await realpath(dirname(path));
  const here = join(folder, basename(path));
  const link = DESCRIPTOR.test(here) ? undefined : await readlink(here).catch(() => undefined);
  return link === undefined ? here : endOfLinks(isAbsolute(link) ? link : `${folder}/${link}`);
}
