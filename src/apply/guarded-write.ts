import { ALREADY, type Prepared } from '../actions/patches.ts';
import { hasStatus } from '../collect/gap.ts';
import { readStored } from '../collect/stored.ts';
import { ApiError } from '../kube/api-error.ts';
import type { Reader } from '../kube/reader.ts';
import { type Address, pathOf } from '../kube/resource.ts';
import type { Writer } from '../kube/writer.ts';
import { createWriter } from '../kube/writer.ts';
import { speaksOf } from '../messages/topics.ts';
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
  /** Other machines judge an expiry by this. */
  serverTime(): number;
  run: string;
  dryRun: boolean;
  /** Resolves once the entry is on disk, and rejects if it cannot be. */
  record(entry: Json): Promise<void>;
  /** Likewise, and gives the file's path. A dry run saves nothing. */
  backUp(action: Edit, raw: unknown): Promise<string | undefined>;
}

export type Addressed = ObjectRef & { version?: string; uid?: string };
export type Result = { reply: unknown } | { skip: string };

const ATTEMPTS = 6;

export function addressOf({ type, version = 'v1', namespace, name }: Addressed): Address {
  return { ...splitTypeKey(type), version, namespace, name };
}

/** A failed `test` is a 422 that says nothing else, unlike those of a schema or a policy. */
function isRace(error: ApiError): boolean {
  return error.status === 409 || (error.status === 422 && speaksOf('failedTest', error.message));
}

/**
 * Reads the object, works the write out from what it is now, journals both, and sends it. After a race or a
 * lost reply it starts again from the read, so no write is ever repeated blindly. `prepare` is given
 * undefined for an object that does not exist. `backUp` has to succeed before each attempt.
 */
export async function guardedWrite(
  permit: Permit,
  channel: Channel,
  ref: Addressed,
  about: Json,
  prepare: (raw: unknown) => Prepared,
  backUp?: (raw: unknown) => Promise<string | undefined>,
): Promise<Result> {
  if (!permit.allows(ref) || permit.dryRun !== channel.dryRun)
    throw new Error(`a write to ${idOf(ref)} was attempted without a permit`);
  const address = addressOf(ref);
  let unanswered = false;
  for (let attempt = 1; ; attempt++) {
    const raw = await readStored(channel.reader, address).catch((error: unknown) => {
      if (!unanswered) throw error;
      const message = `the reply was lost, and it could not be read back: ${messageOf(error)}`;
      throw new ApiError(message, { status: 0, uncertain: true });
    });
    const vanished = ref.uid !== undefined && textAt(raw, 'metadata', 'uid') !== ref.uid;
    const edit = vanished ? { skip: raw ? 'another object has taken its name' : 'it is gone' } : prepare(raw);
    if ('skip' in edit) return unanswered && (vanished || edit === ALREADY) ? { reply: raw } : edit;

    const { method, body, subresource, unredacted, typed } = edit;
    const write = {
      method,
      body,
      typed,
      address: { ...address, subresource, name: method === 'POST' ? undefined : address.name },
    };
    const request = { method, path: pathOf(write.address), body: unredacted ? undefined : body };
    const backup = await backUp?.(raw);
    await channel.record({ type: 'write', ...about, request, backup, prior: raw && distil(ref.type, raw) });
    try {
      return { reply: await channel.writer.send(write, permit) };
    } catch (error) {
      // The name is the last thing that the server checks, so the rest of a dry create has passed.
      if (channel.dryRun && hasStatus(error, 409) && error.reason === 'AlreadyExists') return { reply: raw };
      // A write to what a forced namespace left behind is a 404 too, but for the namespace.
      const justGone = hasStatus(error, 404) && method !== 'POST' && error.details?.name === ref.name;
      if (
        !(error instanceof ApiError) ||
        attempt === ATTEMPTS ||
        !(error.uncertain || isRace(error) || justGone)
      )
        throw error;
      unanswered ||= error.uncertain;
      await channel.clock.sleep(50 * 2 ** attempt);
    }
  }
}

/** The linter lets no other file import the writer. */
export const writerFor = createWriter;
