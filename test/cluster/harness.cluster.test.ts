import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { objectPath } from './api/ref.ts';
import { startCluster } from './cluster.ts';
import { spawnCommand } from './command.ts';
import { configMap } from './manifests/core.ts';
import { until } from './wait.ts';

// Every test that asserts that stuckctl "changed nothing" depends on this.
test('the audit log tells writes from dry runs, and the tool from the harness', async () => {
  const cluster = await startCluster();
  onTestFinished(cluster.stop);
  const tool = cluster.connect({ token: cluster.apiServer.tokens.admin });
  onTestFinished(tool.close);
  const mark = cluster.audit.mark();

  const object = await cluster.apply(configMap('default', 'audited'));
  const dryRunPath = `${objectPath(object)}?dryRun=All`;
  await tool.request('PATCH', dryRunPath, { data: { a: 'b' } }, 'application/merge-patch+json');
  await tool.delete(object, { dryRun: ['All'] });
  // With a body, the query is ignored and the object is really deleted.
  await tool.request('DELETE', dryRunPath, {});

  expect(await cluster.exists(object)).toBe(false);
  await expect
    .poll(() => cluster.audit.requests(mark).map(({ dryRun }) => dryRun))
    .toEqual([true, true, false]);
  expect(cluster.audit.writes(mark)).toMatchObject([
    { verb: 'delete', resource: 'configmaps', name: 'audited' },
  ]);
});

test('a lab that is killed with SIGKILL leaves no process and no file', async () => {
  const lab = fileURLToPath(new URL('lab.ts', import.meta.url));
  const { child, output } = spawnCommand(process.execPath, ['--import', 'tsx', lab, 'grace-period'], {});
  onTestFinished(() => child.kill('SIGKILL'));
  const kubeconfig = await until('the lab', () => {
    if (child.exitCode !== null) throw new Error(output.stderr);
    return output.stdout.match(/KUBECONFIG=(.+)\n/)?.[1];
  });
  const directory = dirname(kubeconfig);
  const running = () =>
    spawnSync('ps', ['-Aww', '-o', 'args'], { encoding: 'utf8' }).stdout.includes(directory);
  expect(running()).toBe(true);

  child.kill('SIGKILL');
  await until('everything to be gone', () => !running() && !existsSync(directory), 30_000);
});
