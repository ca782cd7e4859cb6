import { ALREADY_DONE, type PreparedWrite } from '../actions/patches.ts';
import { hasStatus } from '../collect/gap.ts';
import { readStored } from '../collect/stored.ts';
import { ApiError } from '../kube/api-error.ts';
import type { Reader } from '../kube/reader.ts';
import { type Address, pathOf } from '../kube/resource.ts';
import type { Writer } from '../kube/writer.ts';
import { createWriter } from '../kube/writer.ts';
import { matchesTopic } from '../messages/topics.ts';
import { messageOf } from '../model/errors.ts';
import { type Json, textAt } from '../model/json.ts';
import type { Permit } from '../safety/authorize.ts';
import { distil } from '../snapshot/distil/object.ts';
import { idOf } from '../snapshot/object-index.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import { splitTypeKey } from '../snapshot/types.ts';
import type { Edit } from './backup.ts';
import type { Clock } from './clock.ts';

export interface Channel {
  reader: Reader;
  writer: Writer;
  clock: Clock;
  /** The API server's clock. Expiry times use it, because other machines check them. */
  serverTime(): number;
  run: string;
  dryRun: boolean;
  /** Appends to the journal. Resolves once the entry is on disk, and rejects if it cannot be written. */
  record(entry: Json): Promise<void>;
  /** Saves a backup, and resolves to its path once it is on disk. A dry run saves nothing. */
  backUp(action: Edit, raw: unknown): Promise<string | undefined>;
}

export type Addressed = ObjectRef & { version?: string; uid?: string };
export type GuardedWriteResult = { reply: unknown } | { skip: string };

const ATTEMPTS = 6;

export function addressOf({ type, version = 'v1', namespace, name }: Addressed): Address {
  return { ...splitTypeKey(type), version, namespace, name };
}

/** Returns true if another write came first. A failed JSON patch `test` is a 422 with no detail, unlike other 422s. */
function isConflict(error: ApiError): boolean {
  return error.status === 409 || (error.status === 422 && matchesTopic('failedTest', error.message));
}

/**
 * Reads the object, builds the write from its current state, journals both, and sends the write. After a conflict or
 * a lost reply it starts again from the read, so no write is repeated blindly. `prepare` receives undefined if the
 * object does not exist. `backUp` must succeed before each attempt.
 */
export async function guardedWrite(
  permit: Permit,
  channel: Channel,
  ref: Addressed,
  journalFields: Json,
  prepare: (raw: unknown) => PreparedWrite,
  backUp?: (raw: unknown) => Promise<string | undefined>,
): Promise<GuardedWriteResult> {
  if (!permit.allows(ref) || permit.dryRun !== channel.dryRun)
    throw new Error(`a write to ${idOf(ref)} was attempted without a permit`);
  const address = addressOf(ref);
  let unanswered = false;
  for (let attempt = 1; ; attempt++) {
    const raw = await readStored(channel.reader, address).catch((error: unknown) => {
      if (!unanswered) throw error;
      const message = `the reply was lost, and the object could not be read back: ${messageOf(error)}`;
      throw new ApiError(message, { status: 0, uncertain: true });
    });
    const isDeleted = ref.uid !== undefined && textAt(raw, 'metadata', 'uid') !== ref.uid;
    const edit = isDeleted
      ? { skip: raw ? 'another object has taken its name' : 'the object no longer exists' }
      : prepare(raw);
    if ('skip' in edit) return unanswered && (isDeleted || edit === ALREADY_DONE) ? { reply: raw } : edit;

    const { method, body, subresource, unredacted, typed } = edit;
    const write = {
      method,
      body,
      typed,
      address: { ...address, subresource, name: method === 'POST' ? undefined : address.name },
    };
    const request = { method, path: pathOf(write.address), body: unredacted ? undefined : body };
    const backup = await backUp?.(raw);
    await channel.record({
      type: 'write',
      ...journalFields,
      request,
      backup,
      prior: raw && distil(ref.type, raw),
    });
    try {
      return { reply: await channel.writer.send(write, permit) };
    } catch (error) {
      // The server checks the name last, so a dry-run create that fails only on the name has passed all other checks.
      if (channel.dryRun && hasStatus(error, 409) && error.reason === 'AlreadyExists') return { reply: raw };
      // A write to an object left in a force-deleted namespace is also a 404, but that error names the namespace.
      const justDeleted = hasStatus(error, 404) && method !== 'POST' && error.details?.name === ref.name;
      if (
        !(error instanceof ApiError) ||
        attempt === ATTEMPTS ||
        !(error.uncertain || isConflict(error) || justDeleted)
      )
        throw error;
      unanswered ||= error.uncertain;
      await channel.clock.sleep(50 * 2 ** attempt);
    }
  }
}

/** Re-exported because the linter allows only this file to import the writer. */
export const writerFor = createWriter;
