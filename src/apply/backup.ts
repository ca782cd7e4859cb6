import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Action, actionKey } from '../actions/action.ts';
import type { Target } from '../actions/definition.ts';
import { writeAtomically } from '../files/atomic-write.ts';
import { whyFailed } from '../files/system-error.ts';
import { digest } from '../model/digest.ts';
import { UserError } from '../model/errors.ts';
import { stringifyExact } from '../model/exact-json.ts';
import type { Json } from '../model/json.ts';
import { Types } from '../snapshot/types.ts';
import { label } from '../text/phrases.ts';
import { restorable } from './restorable.ts';
import { snapshotFor } from './same-snapshot.ts';

export type Edit = Action & { target: Target };

/** A name may hold nearly anything, so it is only a hint, and the digest of `key` keeps the files apart. */
export function fileNameFor(name: string, key: unknown): string {
  const hint = name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 100);
  return `${hint}-${digest(key)}`;
}

/** A second attempt at one action replaces its file. */
export function saveBackup(folder: string, action: Edit, raw: unknown): Promise<string> {
  const manifest = restorable(action.target, raw);
  // A content is of no use without a VolumeSnapshot that names it.
  const whole =
    action.target.type === Types.volumeSnapshotContent
      ? { apiVersion: 'v1', kind: 'List', items: [manifest, snapshotFor(manifest)] }
      : manifest;
  return save(folder, action.target, actionKey(action), whole);
}

export const saveManifest = (folder: string, target: Target, key: string, raw: unknown): Promise<string> =>
  save(folder, target, key, restorable(target, raw));

/** Resolves to the file's path once it is on disk. */
async function save(folder: string, target: Target, key: string, manifest: Json): Promise<string> {
  const path = join(folder, `${fileNameFor(label(target), key)}.json`);
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeAtomically(path, `${stringifyExact(manifest, 2)}\n`, 0o600);
  } catch (error) {
    throw new UserError(
      `cannot save a backup of ${label(target)} in ${folder}: ${whyFailed(error)}`,
      'It is not changed without one. Free some space there, or set XDG_STATE_HOME to a directory that you can write to.',
    );
  }
  return path;
}
