import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { targetArguments } from '../cluster/scenario.ts';
import { sleep } from '../cluster/wait.ts';
import { hazardous, safe } from './teardowns.ts';

const safeOnes = safe.map((make) => make('safe-'));
const pairs = hazardous.map((make) => ({ blind: make('blind-'), ordered: make('ordered-') }));
let cluster = null;

beforeAll(async () => {
  const all = [...safeOnes, ...pairs.flatMap(({ blind, ordered }) => [blind, ordered])];
  cluster = await startCluster({ crds: all.flatMap(({ crds }) => crds) });
  await Promise.all(all.map(({ install }) => install(cluster)));
});
afterAll(() => cluster?.stop());

/** The arguments that `preflight` and `kubectl delete` have in common. */
function argumentsOf({ id, targets, manifests, cascade = 'background' }) {
  if (targets) return [...targetArguments(targets), `--cascade=${cascade}`];
  const file = join(cluster.directory, `${id}.yaml`);
  writeFileSync(file, manifests.map((manifest) => `---\n${JSON.stringify(manifest)}\n`).join(''));
  return ['-f', file, `--cascade=${cascade}`];
}

async function preflight(teardown) {
  const { code, stdout, stderr } = await cluster.stuckctl(['preflight', '-ojson', ...argumentsOf(teardown)]);
  expect(stderr).toBe('');
  return { code, ...JSON.parse(stdout) };
}

async function deleteBlindly(teardown) {
  const { code, stderr } = await cluster.kubectl(
    'delete',
    ...argumentsOf(teardown),
    '--wait=false',
    '--ignore-not-found',
  );
  expect(code, stderr).toBe(0);
}

describe.concurrent('a safe teardown raises no warning, and finishes', () => {
  test.for(safeOnes)('$name', async (teardown, { expect }) => {
    const forecast = await preflight(teardown);
    expect(forecast).toMatchObject({ code: 0, hazards: [], ...teardown.forecast });
    expect(forecast.doubts.filter(({ code }) => code !== 'cleanup-unforeseen')).toEqual([]);
    for (const { kind, metadata } of teardown.goes)
      expect(forecast.objects).toContainEqual(expect.objectContaining({ kind, name: metadata.name }));
    await deleteBlindly(teardown);
    await cluster.waitGone(teardown.goes);
    for (const object of teardown.stays ?? []) expect(await cluster.exists(object)).toBe(true);
  });
});

describe.concurrent('a hazard is real, and its order avoids it', () => {
  test.for(pairs)('$blind.name', async ({ blind, ordered }, { expect }) => {
    const forecast = await preflight(blind);
    expect(forecast.hazards.map(({ code }) => code)).toEqual(blind.codes);
    expect(forecast.code).toBe(2);
    await deleteBlindly(blind);
    await blind.afterwards?.(cluster);
    for (const object of blind.hangs) await cluster.waitTerminating(object);
    const hungAt = Date.now();

    const { safeOrder } = await preflight(ordered);
    expect(safeOrder.length > 0).toBe(!blind.unavoidable);
    if (!blind.unavoidable) {
      const script = `set -e\nkubectl() { '${cluster.binaries.kubectl}' "$@"; }`;
      const { code, stderr } = await cluster.run('bash', ['-c', [script, ...safeOrder].join('\n')], {
        env: { KUBECACHEDIR: join(cluster.directory, 'kubectl-cache') },
      });
      expect(code, stderr).toBe(0);
      await ordered.afterwards?.(cluster);
      await cluster.waitGone([...ordered.hangs, ...(ordered.targets ?? ordered.manifests)]);
    }
    // Several times as long as any of these cleanups takes.
    await sleep(Math.max(0, hungAt + 25_000 - Date.now()));
    for (const object of blind.hangs) expect(await cluster.exists(object)).toBe(true);
  });
});

test('preflight changed nothing', () => {
  expect(cluster.audit.requests().length).toBeGreaterThan(100);
  expect(cluster.audit.writes().filter(({ userAgent }) => userAgent.startsWith('stuckctl'))).toEqual([]);
});

test('manifests are read from stdin, and are an error if they match no object', async () => {
  const stdin = 'apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: default\n';
  expect(await cluster.stuckctl(['preflight', '-f', '-'], { stdin })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 object: ServiceAccount.'),
  });
  expect(await cluster.stuckctl(['preflight', '-f', '-', '-n', 'nowhere'], { stdin })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('none of the manifests'),
  });
});
