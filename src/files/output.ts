import { appendFile, chmod, readlink, realpath, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { textAt } from '../model/json.ts';
import { writeAtomically } from './atomic-write.ts';

/** The target of /dev/stdout and similar links. Replacing that file would cut off the process that has it open. */
const DESCRIPTOR = /^\/(proc\/\d+|dev)\/fd\/\d+$/;
/** A bind-mounted file, or a file in a directory that we cannot write to, can be written but not replaced. */
const NOT_REPLACEABLE = ['EACCES', 'EPERM', 'EROFS', 'EBUSY'];

/**
 * Writes a file that the user named, atomically where possible. Follows symlinks, and supports FIFOs and devices.
 * Without `mode`, an existing file keeps its permissions.
 */
export async function writeOutput(path: string, data: string | Buffer, mode?: number): Promise<void> {
  const found = await stat(path).catch((error: unknown) =>
    textAt(error, 'code') === 'ENOENT' && !path.endsWith('/') ? undefined : Promise.reject(error),
  );
  if (found && !found.isFile()) return writeFile(path, data);
  const target = await resolveLinks(path);
  if (DESCRIPTOR.test(target)) return appendFile(path, data);
  const existingMode = found && mode === undefined ? found.mode & 0o777 : undefined;
  try {
    await writeAtomically(target, data, mode ?? existingMode ?? 0o666);
  } catch (error) {
    if (existingMode === undefined || !NOT_REPLACEABLE.includes(textAt(error, 'code') ?? '')) throw error;
    return writeFile(target, data);
  }
  // The umask may have removed permissions.
  if (existingMode !== undefined) await chmod(target, existingMode);
}

/** Returns true if a second `writeOutput` replaces the first. That is false for a FIFO, device or descriptor. */
export async function isRewritable(path: string): Promise<boolean> {
  const found = await stat(path).catch(() => undefined);
  return !found || found.isDirectory() || (found.isFile() && !DESCRIPTOR.test(await resolveLinks(path)));
}

/** Like realpath, but also follows a link to a file that does not exist yet. Call `stat` first to rule out a loop. */
async function resolveLinks(path: string): Promise<string> {
  const folder = await realpath(dirname(path));
  const here = join(folder, basename(path));
  const link = DESCRIPTOR.test(here) ? undefined : await readlink(here).catch(() => undefined);
  return link === undefined ? here : resolveLinks(isAbsolute(link) ? link : `${folder}/${link}`);
}
