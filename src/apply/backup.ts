import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Action, actionKey } from '../actions/action.ts';
import type { Target } from '../actions/definition.ts';
import { writeAtomically } from '../files/atomic-write.ts';
import { describeSystemError } from '../files/system-error.ts';
import { digest } from '../model/digest.ts';
import { UserError } from '../model/errors.ts';
import { stringifyExact } from '../model/exact-json.ts';
import type { Json } from '../model/json.ts';
import { Types } from '../snapshot/types.ts';
import { label } from '../text/phrases.ts';
import { restorable } from './restorable.ts';
import { snapshotFor } from './same-snapshot.ts';

export type Edit = Action & { target: Target };

/** Returns a safe file name. `name` can contain almost any character, so a digest of `key` makes the result unique. */
export function fileNameFor(name: string, key: unknown): string {
  const hint = name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 100);
  return `${hint}-${digest(key)}`;
}

/** Saves a backup of the action's target. A second attempt at the same action overwrites the file. */
export function saveBackup(folder: string, action: Edit, raw: unknown): Promise<string> {
  const manifest = restorable(action.target, raw);
  // A VolumeSnapshotContent is useless without a VolumeSnapshot that refers to it, so save both.
  const whole =
    action.target.type === Types.volumeSnapshotContent
      ? { apiVersion: 'v1', kind: 'List', items: [manifest, snapshotFor(manifest)] }
      : manifest;
  return save(folder, action.target, actionKey(action), whole);
}

export const saveManifest = (folder: string, target: Target, key: string, raw: unknown): Promise<string> =>
  save(folder, target, key, restorable(target, raw));

/** Writes the manifest, and resolves to the file's path once it is on disk. */
async function save(folder: string, target: Target, key: string, manifest: Json): Promise<string> {
  const path = join(folder, `${fileNameFor(label(target), key)}.json`);
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeAtomically(path, `${stringifyExact(manifest, 2)}\n`, 0o600);
  } catch (error) {
    throw new UserError(
      `cannot save a backup of ${label(target)} in ${folder}: ${describeSystemError(error)}`,
      'The object is not changed without a backup. Free up disk space, or set XDG_STATE_HOME to a writable directory.',
    );
  }
  return path;
}
