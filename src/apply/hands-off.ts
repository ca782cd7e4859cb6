import type { Action } from '../actions/action.ts';
import { grantedBy, writtenBy } from '../actions/effects.ts';
import { WriteRefusedError } from '../actions/patches.ts';
import { hasStatus } from '../collect/gap.ts';
import { readStored } from '../collect/stored.ts';
import type { Reader } from '../kube/reader.ts';
import { at } from '../model/json.ts';
import { HANDS_OFF, handsOffReason } from '../snapshot/hands-off.ts';
import { Types } from '../snapshot/types.ts';

export function checkHandsOff(name: string, raw: unknown): void {
  const value = at(raw, 'metadata', 'annotations', HANDS_OFF);
  if (typeof value === 'string') throw new WriteRefusedError(handsOffReason(name, value));
}

/** Namespace reads in flight. Concurrent writes share a read in flight, but never reuse one that has finished. */
const readsInFlight = new WeakMap<Reader, Map<string, Promise<unknown>>>();

/** Rereads each namespace that the action affects, and throws if one is marked hands-off. */
export async function checkNamespaces(reader: Reader, action: Action): Promise<void> {
  const reads = readsInFlight.get(reader) ?? new Map<string, Promise<unknown>>();
  readsInFlight.set(reader, reads);
  const refs = [...writtenBy(action), ...grantedBy(action)];
  for (const name of new Set(refs.flatMap(({ namespace }) => namespace ?? []))) {
    const read =
      reads.get(name) ??
      readStored(reader, { group: '', version: 'v1', resource: Types.namespace, name }).finally(() =>
        reads.delete(name),
      );
    reads.set(name, read);
    const raw = await read.catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      throw new WriteRefusedError(
        `Cannot check whether Namespace ${name} is marked ${HANDS_OFF}: you need permission to get the Namespace.`,
      );
    });
    checkHandsOff(`Namespace ${name}`, raw);
  }
}
