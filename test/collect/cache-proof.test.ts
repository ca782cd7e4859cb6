import { expect, test } from 'vitest';
import { cacheAheadOfEtcd, checkCacheAgainstEtcd } from '../../src/collect/cache-proof.ts';
import { ApiError } from '../../src/kube/api-error.ts';

const address = { group: '', version: 'v1', resource: 'pods', namespace: 'default' };

/** Returns a reader that rejects the first `times` lists at an exact revision. */
function refusing(times) {
  let refused = 0;
  return {
    get: async () => ({}),
    async listMetadata(_address, _pick, { resourceVersionMatch }) {
      if (!resourceVersionMatch || refused++ >= times) return { items: [], resourceVersion: '1000' };
      throw new ApiError('Timeout: Too large resource version: 1000, current: 998', {
        status: 504,
        reason: 'Timeout',
      });
    },
  };
}

test.for([
  ['etcd that lags for a moment is not', 2, [], 'fresh'],
  ['a lasting "Too large resource version" is', Infinity, [{ reason: 'stale' }], 'stale'],
])('%s reported as a restore from backup', async ([, times, gaps, verdict]) => {
  expect(await cacheAheadOfEtcd(refusing(times), [{ address, revision: '1000' }])).toMatchObject(gaps);
  expect(await checkCacheAgainstEtcd(refusing(times), address, 'a')).toMatchObject({ verdict });
});
