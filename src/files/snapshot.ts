import { gzipSync } from 'node:zlib';
import { UserError } from '../model/errors.ts';
import { at, numberAt } from '../model/json.ts';
import { maskSnapshot } from '../snapshot/mask.ts';
import type { Snapshot } from '../snapshot/schema/snapshot.ts';
import { writeOutput } from './output.ts';
import { describeSystemError } from './system-error.ts';

export const SNAPSHOT_FORMAT = 'stuckctl-snapshot';
/** Adding an optional field keeps the version. Any other change raises it, and needs a migration here. */
export const SNAPSHOT_VERSION = 1;

export async function writeSnapshot(path: string, snapshot: Snapshot): Promise<void> {
  const json = `${JSON.stringify({ format: SNAPSHOT_FORMAT, version: SNAPSHOT_VERSION, ...snapshot })}\n`;
  try {
    await writeOutput(path, path.endsWith('.gz') ? gzipSync(json) : json, 0o600);
  } catch (error) {
    throw new UserError(
      `cannot write the snapshot to ${path}: ${describeSystemError(error)}`,
      'Name a file in a directory that you can write to.',
    );
  }
}

export function isSnapshotDocument(document: unknown): boolean {
  return at(document, 'format') === SNAPSHOT_FORMAT;
}

/** Validates a parsed snapshot file, and masks it again in case an older release masked less. `path` is for errors. */
export async function parseSnapshot(document: unknown, path: string): Promise<Snapshot> {
  const version = numberAt(document, 'version');
  if (version !== undefined && version > SNAPSHOT_VERSION) {
    throw new UserError(
      `${path} is a snapshot of format version ${version}, and this stuckctl reads up to ${SNAPSHOT_VERSION}`,
      'Upgrade stuckctl to read it.',
    );
  }
  const { snapshot } = await import('../snapshot/schema/snapshot.ts');
  const result = snapshot.safeParse(document);
  if (result.success && version === SNAPSHOT_VERSION) return maskSnapshot(result.data);
  const issue = result.error?.issues[0];
  const cause = issue ? `${issue.path.join('.')}: ${issue.message}` : 'it has no valid format version';
  throw new UserError(
    `${path} is a damaged snapshot: ${cause}`,
    'Take it again with `stuckctl snapshot FILE`.',
  );
}
