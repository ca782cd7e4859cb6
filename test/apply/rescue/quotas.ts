import { describe, expect, test } from 'vitest';
import { sleep } from '../../cluster/wait.ts';
import { claimAccident, customAccident } from '../rescue-cases.ts';
import { before, cluster, limit, policyOf, rescue } from './rig.ts';

describe.concurrent('under a quota', () => {
  test.for([
    ['size', claimAccident, { 'requests.storage': '15Gi' }],
    ['class', claimAccident, { 'standard.storageclass.storage.k8s.io/persistentvolumeclaims': '1' }],
    ['count', customAccident, { 'count/databases.rescue.example.com': '1' }],
  ])('with room for only one object (by %s), the rescue succeeds', async ([by, accident, hard]) => {
    const { args, check } = await accident(cluster, `quota-${by}`);
    await limit(`quota-${by}`, 'tight', hard);
    expect(await rescue('quotas', [...args, '--dry-run'])).toMatchObject({ code: 0, writes: [] });
    expect(await rescue('quotas', [...args, '--yes'])).toMatchObject({ code: 0, results: ['rescued'] });
    await check();
  });

  test('that still counts the old PVC, the create is retried until it succeeds', async () => {
    const { args, check } = await claimAccident(cluster, 'quota-slow');
    const quota = await limit('quota-slow', 'tight', { 'requests.storage': '15Gi' });
    const setLimit = async (size) => {
      await cluster.patch(quota, { spec: { hard: { 'requests.storage': size } } });
      await cluster.waitFor(quota, ({ status }) => status.hard['requests.storage'] === size);
      await sleep(300);
    };
    // The quota controller cannot be paused on its own, but a lower limit causes the same refusal.
    const lower = before('POST', 'persistentvolumeclaims', () => setLimit('5Gi'));
    let creates = 0;
    const { code } = await rescue('quotas', [...args, '--yes'], async (call) => {
      await lower(call);
      if (call.verb === 'write' && call.method === 'POST' && ++creates === 3) await setLimit('15Gi');
    });
    expect([code, creates]).toEqual([0, 3]);
    await check();
  });

  test.for([
    ['none', { persistentvolumeclaims: '0' }],
    ['small', { 'requests.storage': '9000M' }],
  ])(
    'that has no room (%s), the PVC keeps its finalizers, even if the API server names another quota first',
    async ([name, hard]) => {
      const { args, claim, volume } = await claimAccident(cluster, `quota-${name}`);
      await limit(`quota-${name}`, 'a-tight', { 'requests.storage': '15Gi' });
      await limit(`quota-${name}`, name, hard);
      expect(await rescue('quotas', [...args, '--yes'])).toMatchObject({
        code: 2,
        writes: ['PATCH persistentvolumes'],
        adviceText: expect.stringContaining(`ResourceQuota ${name} has no room`),
      });
      expect([(await cluster.get(claim)).status.phase, await policyOf(volume)]).toEqual(['Bound', 'Retain']);
    },
  );
});
