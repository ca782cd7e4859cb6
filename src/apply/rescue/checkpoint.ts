import { readFileSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { writeAtomically } from '../../files/atomic-write.ts';
import { describeSystemError } from '../../files/system-error.ts';
import { UserError } from '../../model/errors.ts';
import { parseExact, stringifyExact } from '../../model/exact-json.ts';
import { at } from '../../model/json.ts';
import { idOf } from '../../snapshot/object-index.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import { fileNameFor } from '../backup.ts';

const text = z.string();
export const storedTarget = z.object({
  type: text,
  namespace: text.optional(),
  name: text,
  kind: text,
  version: text,
  uid: text,
});
const checkpointSchema = z.object({
  format: z.literal('stuckctl-rescue'),
  version: z.literal(1),
  run: text,
  savedAt: text,
  home: text,
  target: storedTarget,
  object: z.record(text, z.unknown()),
  dependents: z.array(storedTarget),
  /** The original owner reference of each dependent, by the dependent's UID. */
  references: z.record(text, z.unknown()),
  released: z.boolean(),
});

/** The state needed to finish a rescue. It is saved before the first write, and removed after the last. */
export type Checkpoint = z.infer<typeof checkpointSchema>;

export const checkpointPath = (journals: string, home: string, ref: ObjectRef): string =>
  join(dirname(journals), 'unfinished', `${fileNameFor(idOf(ref), [home, idOf(ref)])}.json`);

export function loadCheckpoint(journals: string, home: string, ref: ObjectRef): Checkpoint | undefined {
  const path = checkpointPath(journals, home, ref);
  try {
    const found = checkpointSchema.parse(parseExact(readFileSync(path, 'utf8')));
    return found.home === home && idOf(found.target) === idOf(ref) ? found : undefined;
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(String(at(error, 'code')))) return undefined;
    throw new UserError(
      `cannot read the unfinished rescue in ${path}: ${at(error, 'errno') ? describeSystemError(error) : 'the file is damaged, or from a newer stuckctl'}`,
      '`stuckctl history` shows the changes and the backup of that run. To start over, move the file away.',
    );
  }
}

export async function saveCheckpoint(journals: string, content: Checkpoint): Promise<void> {
  const path = checkpointPath(journals, content.home, content.target);
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeAtomically(path, `${stringifyExact(content)}\n`, 0o600);
  } catch (error) {
    throw new UserError(
      `cannot write ${path}: ${describeSystemError(error)}`,
      'The rescue cannot continue without this file. Free up disk space, and rerun this command.',
    );
  }
}

/** Returns the checkpoint for an object that has no dependents. */
export const plainCheckpoint = (
  fields: Pick<Checkpoint, 'run' | 'home' | 'target' | 'object'>,
  serverTime: number,
): Checkpoint => ({
  ...{ format: 'stuckctl-rescue', version: 1, savedAt: new Date(serverTime).toISOString() },
  ...{ dependents: [], references: {}, released: false, ...fields },
});

export const deleteCheckpoint = (journals: string, { home, target }: Checkpoint): Promise<void> =>
  rm(checkpointPath(journals, home, target), { force: true });
