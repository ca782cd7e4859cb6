import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { assertHanging, stage } from '../cluster/scenario.ts';
import { scenarioNamed } from '../cluster/scenarios/all.ts';
import { diagnose, unblock } from './commands.ts';
import { causesOf, mistakes } from './verdict.ts';

async function clusterWith(...names) {
  const scenarios = names.map(scenarioNamed);
  const cluster = await startCluster({ scenarios });
  onTestFinished(() => cluster.stop());
  await stage(cluster, scenarios);
  return { cluster, scenarios };
}

test('a stale cache after an etcd restore is confirmed, no finalizer is removed, and the advised restarts fix it', async () => {
  const {
    cluster,
    scenarios: [scenario],
  } = await clusterWith('incident-e');
  const { claim } = scenario.parts;
  const report = await diagnose(cluster);
  expect(mistakes(report, scenario)).toEqual([]);
  expect(causesOf(report, claim)[0].remedies).toMatchObject([
    { summary: expect.stringContaining('Retain') },
    { summary: expect.stringContaining('Restart every API server, and only then') },
  ]);

  for (const flags of [[], ['--force-finalizer=kubernetes.io/pvc-protection']]) {
    const outcome = await unblock(cluster, [...scenario.targets, '--yes', '--max-risk=data-loss', ...flags]);
    expect(outcome).toMatchObject({ code: 2, writes: [] });
  }
  await assertHanging(cluster, scenario);

  await cluster.apiServer.restart();
  await cluster.controllerManager.restart();
  await cluster.waitGone(claim);
});

test('a stopped kube-controller-manager is reported, and its finalizers are not removed', async () => {
  const {
    cluster,
    scenarios: [scenario],
  } = await clusterWith('controller-manager-down');
  expect(mistakes(await diagnose(cluster), scenario)).toEqual([]);
  expect(await unblock(cluster, ['-A', '--yes', '--max-risk=data-loss'])).toMatchObject({
    code: 2,
    writes: [],
  });
});

test('an unavailable APIService is a gap, blocks only namespaces, and is cleared at skip-cleanup', async () => {
  const { cluster, scenarios } = await clusterWith('dead-apiservice', 'incident-d');
  const report = await diagnose(cluster);
  expect(scenarios.flatMap((scenario) => mistakes(report, scenario))).toEqual([]);
  expect(report.coverage.gaps).toMatchObject([{ reason: 'unavailable' }]);
  expect((await diagnose(cluster, ['-n', 'default'])).code).toBe(3);

  // An object of the unavailable API may still exist, so it must not be treated as deleted.
  const [group] = report.coverage.gaps[0].resource.split('/');
  expect(await unblock(cluster, [`things.${group}/x`, '--yes'])).toMatchObject({ code: 1, writes: [] });

  const { targets } = scenarios[0];
  expect(await unblock(cluster, [...targets, '--yes'])).toMatchObject({ code: 2, writes: [] });
  expect(await unblock(cluster, [...targets, '--yes', '--max-risk=skip-cleanup'])).toMatchObject({
    code: 0,
    ended: 'cleared',
  });
});
