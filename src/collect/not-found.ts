import type { Reader } from '../kube/reader.ts';
import { isBuiltInGroup, splitTypeKey, Types } from '../snapshot/types.ts';
import { hasStatus } from './gap.ts';

/** The API server's message for a path that it does not serve. The object may still be in etcd. */
const UNSERVED = 'could not find the requested resource';

/** Returns true for a 404 about the object itself. A gateway with no route or a starting server also returns 404. */
export function isObjectNotFound(error: unknown): boolean {
  return hasStatus(error, 404) && error.reason === 'NotFound' && !error.message.includes(UNSERVED);
}

/** Returns true if a request got a 404 because the CRD of its type was deleted. */
export async function isTypeDeleted(reader: Reader, type: string, error: unknown): Promise<boolean> {
  if (!hasStatus(error, 404) || isBuiltInGroup(splitTypeKey(type).group)) return false;
  return reader
    .get({ ...splitTypeKey(Types.crd), version: 'v1', name: type })
    .then(() => false, isObjectNotFound);
}

/** Returns true if a failed GET proves that the object does not exist. */
export async function provesNotFound(reader: Reader, type: string, error: unknown): Promise<boolean> {
  return isObjectNotFound(error) || isTypeDeleted(reader, type, error);
}
