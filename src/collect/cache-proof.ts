import { ApiError } from '../kube/api-error.ts';
import type { ListOptions, Reader } from '../kube/reader.ts';
import type { Address } from '../kube/resource.ts';
import type { Gap } from '../model/report.ts';
import type { Proof } from '../snapshot/schema/snapshot.ts';
import { isObjectNotFound } from './not-found.ts';

/** Each API server has its own cache, and a new connection may reach another server. */
export const CONNECTIONS_TRIED = 3;

export function byName(name: string): string {
  return `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
}

/** The status alone proves nothing. */
function isFutureRevision(error: unknown): boolean {
  return error instanceof ApiError && /Too large resource version|future revision/.test(error.message);
}

/** A cache that lags behind another API server's refuses a revision in the same words as etcd, but catches up. */
async function pastLag<T>(list: (freshConnection: boolean) => Promise<T>): Promise<T> {
  for (let tried = 1; ; tried++) {
    try {
      return await list(tried > 1);
    } catch (error) {
      if (tried === CONNECTIONS_TRIED || !isFutureRevision(error)) throw error;
    }
  }
}

/** The revision at which a collection was listed. */
export interface Listed {
  address: Address;
  revision: string;
}

/**
 * After etcd is restored, a cache skips every write until etcd has caught up with it, and lists still come from that
 * cache. A healthy etcd has reached any revision that was ever served, so no amount of churn looks like this.
 */
export async function cacheAheadOfEtcd(reader: Reader, lists: Listed[]): Promise<Gap[]> {
  const [newest] = lists
    .filter(({ revision }) => /^[1-9]\d*$/.test(revision))
    .sort((a, b) => Number(b.revision) - Number(a.revision));
  if (!newest) return [];
  const exact = { resourceVersion: newest.revision, resourceVersionMatch: 'Exact' } as const;
  const fieldSelector = byName('stuckctl-revision-check');
  const isAhead = await pastLag((freshConnection) =>
    reader.listMetadata(newest.address, () => true, { ...exact, fieldSelector, freshConnection }),
  ).then(() => false, isFutureRevision);
  const message = `it is at revision ${newest.revision}, which etcd has not reached, as after a restore of etcd. Lists may hide deletions. Restart every API server. Until then, name the object to diagnose.`;
  return isAhead ? [{ resource: "the API server's cache", reason: 'stale', message }] : [];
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
    const stored = await pastLag((fresh) =>
      list({ resourceVersion: cached.at, resourceVersionMatch: 'Exact', freshConnection: fresh }),
    );
    if (stored.uid === cached.uid && stored.version === cached.version) return { verdict: 'fresh' };
    const difference = !stored.uid
      ? 'the cache holds it, and etcd does not'
      : !cached.uid
        ? 'etcd holds it, and the cache does not'
        : `the cache holds version ${cached.version}, and etcd ${stored.version}`;
    return { verdict: 'stale', detail: `at revision ${cached.at} ${difference}.` };
  } catch (error) {
    if (isFutureRevision(error)) {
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
