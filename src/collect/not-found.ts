import type { Reader } from '../kube/reader.ts';
import { isBuiltInGroup, splitTypeKey, Types } from '../snapshot/types.ts';
import { hasStatus } from './gap.ts';

/** The API server's words for a path that it does not serve, whatever etcd holds. */
const UNSERVED = 'could not find the requested resource';

/** A gateway without a route and a server that is still starting say 404 too, but not about the object. */
export function isObjectNotFound(error: unknown): boolean {
  return hasStatus(error, 404) && error.reason === 'NotFound' && !error.message.includes(UNSERVED);
}

/** Whether a request got its 404 because the CRD of its type has been deleted. */
export async function isTypeGone(reader: Reader, type: string, error: unknown): Promise<boolean> {
  if (!hasStatus(error, 404) || isBuiltInGroup(splitTypeKey(type).group)) return false;
  return reader
    .get({ ...splitTypeKey(Types.crd), version: 'v1', name: type })
    .then(() => false, isObjectNotFound);
}

/** Whether a failed GET shows that its object does not exist. */
export async function showsAbsence(reader: Reader, type: string, error: unknown): Promise<boolean> {
  return isObjectNotFound(error) || isTypeGone(reader, type, error);
}
