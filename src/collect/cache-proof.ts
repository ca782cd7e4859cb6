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

/** Matches the message, because the HTTP status alone does not identify this error. */
function isFutureRevision(error: unknown): boolean {
  return error instanceof ApiError && /Too large resource version|future revision/.test(error.message);
}

/** Retries on new connections. A lagging cache rejects a revision with the same message as etcd, but only briefly. */
async function retryWhileCacheLags<T>(list: (freshConnection: boolean) => Promise<T>): Promise<T> {
  for (let tried = 1; ; tried++) {
    try {
      return await list(tried > 1);
    } catch (error) {
      if (tried === CONNECTIONS_TRIED || !isFutureRevision(error)) throw error;
    }
  }
}

/** The revision at which a collection was listed. */
export interface ListedRevision {
  address: Address;
  revision: string;
}

/**
 * Returns a gap if the API server's cache is ahead of etcd. After etcd is restored, the cache ignores every write until
 * etcd catches up, but still serves lists. A healthy etcd has reached every revision that was ever served, so
 * frequent writes cannot cause a false positive.
 */
export async function cacheAheadOfEtcd(reader: Reader, lists: ListedRevision[]): Promise<Gap[]> {
  const [newest] = lists
    .filter(({ revision }) => /^[1-9]\d*$/.test(revision))
    .sort((a, b) => Number(b.revision) - Number(a.revision));
  if (!newest) return [];
  const exact = { resourceVersion: newest.revision, resourceVersionMatch: 'Exact' } as const;
  const fieldSelector = byName('stuckctl-revision-check');
  const isAhead = await retryWhileCacheLags((freshConnection) =>
    reader.listMetadata(newest.address, () => true, { ...exact, fieldSelector, freshConnection }),
  ).then(() => false, isFutureRevision);
  const message = `the cache is at revision ${newest.revision}, ahead of etcd, as after an etcd restore. Lists may hide deletions. Restart every API server. Until then, diagnose objects by name.`;
  return isAhead ? [{ resource: "the API server's cache", reason: 'stale', message }] : [];
}

/**
 * Checks whether the cache is stale: reads one object from the cache, then from etcd at the cache's exact revision.
 * Both reads describe the same moment, so concurrent writes cannot make them differ, as they could with a plain GET.
 * A list by one name at an exact revision is the only list that always reaches etcd.
 */
export async function checkCacheAgainstEtcd(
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
    const stored = await retryWhileCacheLags((fresh) =>
      list({ resourceVersion: cached.at, resourceVersionMatch: 'Exact', freshConnection: fresh }),
    );
    if (stored.uid === cached.uid && stored.version === cached.version) return { verdict: 'fresh' };
    const difference = !stored.uid
      ? 'the object is in the cache, but not in etcd'
      : !cached.uid
        ? 'the object is in etcd, but not in the cache'
        : `the cache has version ${cached.version}, but etcd has ${stored.version}`;
    return { verdict: 'stale', detail: `at revision ${cached.at} ${difference}.` };
  } catch (error) {
    if (isFutureRevision(error)) {
      const stored = await reader.get({ ...collection, name }).then(
        () => true,
        (failure: unknown) => !isObjectNotFound(failure),
      );
      const prefix = cached.uid && !stored ? 'the object is in the cache, but not in etcd. The' : 'the';
      return {
        verdict: 'stale',
        detail: `${prefix} cache is at revision ${cached.at}, which etcd has not reached: etcd went backwards, as after a restore.`,
      };
    }
    // The revision was compacted, which is normal for a type with no recent writes.
    if (error instanceof ApiError && error.status === 410) return { verdict: 'inconclusive' };
    throw error;
  }
}
