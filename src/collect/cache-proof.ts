import { ApiError } from '../kube/api-error.ts';
import type { ListOptions, Reader } from '../kube/reader.ts';
import type { Address } from '../kube/resource.ts';
import type { Proof } from '../snapshot/schema/snapshot.ts';
import { isObjectNotFound } from './not-found.ts';

/** Each API server has its own cache, and a new connection may reach another server. */
export const CONNECTIONS_TRIED = 3;

export function byName(name: string): string {
  return `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
}

/**
 * Reads one object from the cache, and then from etcd at the very revision that the cache claims. Both
 * describe the same moment, so unlike a comparison with a plain GET, no churn can make them differ.
 * A list by one name at an exact revision is the only list that is sure to reach etcd.
 */
export async function proveCache(
  reader: Reader,
  collection: Address,
  name: string,
  freshConnection = false,
): Promise<Proof> {
  const list = async (
    options: ListOptions,
  ): Promise<{ at: string; version: string | undefined; uid: string | undefined }> => {
    const { items, resourceVersion } = await reader.listMetadata(collection, (metadata) => metadata, {
      ...options,
      fieldSelector: byName(name),
    });
    const item = items.find((metadata) => metadata.name === name);
    return { at: resourceVersion, version: item?.resourceVersion, uid: item?.uid };
  };
  const cached = await list({ resourceVersion: '0', freshConnection });
  if (!/^[1-9]\d*$/.test(cached.at)) return { verdict: 'inconclusive' };
  try {
    const stored = await list({ resourceVersion: cached.at, resourceVersionMatch: 'Exact' });
    if (stored.uid === cached.uid && stored.version === cached.version) return { verdict: 'fresh' };
    const difference = !stored.uid
      ? 'the cache holds it, and etcd does not'
      : !cached.uid
        ? 'etcd holds it, and the cache does not'
        : `the cache holds version ${cached.version}, and etcd ${stored.version}`;
    return { verdict: 'stale', detail: `at revision ${cached.at} ${difference}.` };
  } catch (error) {
    // The status alone proves nothing.
    if (error instanceof ApiError && /Too large resource version|future revision/.test(error.message)) {
      const stored = await reader.get({ ...collection, name }).then(
        () => true,
        (failure: unknown) => !isObjectNotFound(failure),
      );
      const ghost = cached.uid && !stored ? 'the cache holds it, and etcd does not. The' : 'the';
      return {
        verdict: 'stale',
        detail: `${ghost} cache is at revision ${cached.at}, which etcd has not reached: etcd went backwards, as after a restore.`,
      };
    }
    // The revision was compacted, as happens to any idle type.
    if (error instanceof ApiError && error.status === 410) return { verdict: 'inconclusive' };
    throw error;
  }
}
