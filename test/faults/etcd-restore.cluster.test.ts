import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { configMap } from '../cluster/manifests/core.ts';
import { stage } from '../cluster/scenario.ts';
import { incidentE } from '../cluster/scenarios/incident-e.ts';
import { causesOf, entryFor, mistakes } from '../diagnosis/verdict.ts';
import { diagnose } from './run.ts';

// The etcd version decides whether a list shows a stale cache. Set STUCKCTL_TEST_ETCD to test another version.
async function restored(etcdCatchesUp, ...objects) {
  const scenario = incidentE({ etcdCatchesUp });
  const cluster = await startCluster();
  onTestFinished(cluster.stop);
  await cluster.apply(objects);
  await stage(cluster, [scenario]);
  for (const targets of [[], scenario.targets]) {
    const { report, stderr } = await diagnose(cluster.kubeconfig, ...targets);
    expect(stderr).toBe('');
    expect(mistakes(report, scenario)).toEqual([]);
  }
  return cluster;
}

test('a stale cache entry is confirmed once etcd has caught up with the cache', async () => {
  await restored(true);
});

test('a stale cache entry is confirmed while etcd is behind, and a named target shows a deletion that the cache hides', async () => {
  const hidden = configMap('default', 'hidden', { metadata: { finalizers: ['example.com/hold'] } });
  const cluster = await restored(false, hidden);
  // The cache skips every write until etcd's revision passes its own, and never sees the skipped writes.
  await cluster.delete(hidden);
  const expectFound = async () => {
    const cached = await cluster.list(hidden, { namespace: 'default', resourceVersion: '0' });
    expect(
      cached.find(({ metadata }) => metadata.name === 'hidden').metadata.deletionTimestamp,
    ).toBeUndefined();
    const { report } = await diagnose(cluster.kubeconfig, 'configmap/hidden');
    expect(entryFor(report, { ...hidden, ...hidden.metadata }).state).toBe('stuck');
    expect(causesOf(report, { ...hidden, ...hidden.metadata })).toMatchObject([
      { code: 'stale-cache', confidence: 'confirmed' },
    ]);
  };
  await expectFound();

  // From etcd 3.5 on, the list of a scan comes from that cache too. The scan then must not call itself complete.
  const listed = (await cluster.list(hidden, { namespace: 'default' })).find(
    ({ metadata }) => metadata.name === 'hidden',
  );
  const scan = await diagnose(cluster.kubeconfig, '-n', 'default');
  expect({ code: scan.code, gaps: scan.report.coverage.gaps.map(({ reason }) => reason) }).toEqual(
    listed.metadata.deletionTimestamp ? { code: 2, gaps: [] } : { code: 3, gaps: ['stale'] },
  );

  const counter = await cluster.apply(configMap('default', 'counter'));
  for (let step = 0; step < 400; step++) await cluster.patch(counter, { data: { step: String(step) } });
  await expectFound();
});
