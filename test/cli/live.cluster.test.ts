import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { configMap, createNamespace, namespace } from '../cluster/manifests/core.ts';
import { until } from '../cluster/wait.ts';
import { diagnose, unblock } from '../diagnosis/commands.ts';

let cluster = null;
beforeAll(async () => {
  cluster = await startCluster({ ownProcesses: true });
});
afterAll(() => cluster?.stop());

async function createTerminating(space) {
  const object = configMap(space, 'held', { metadata: { finalizers: ['example.net/keep'] } });
  await createNamespace(cluster, space);
  await cluster.create(object);
  await cluster.delete(object);
  return object;
}

test('a healthy cluster is clean, and the output names its scope', async () => {
  const { code, stdout } = await cluster.stuckctl(['diagnose']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^Nothing is stuck\.\ncontext lab, all namespaces, (\d+) of \1 types read\n$/);
});

test('a fresh deletion is only progressing', async () => {
  await createTerminating('fresh');
  const { code, stdout } = await cluster.stuckctl(['diagnose', '-ojson', '-n', 'fresh']);
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ objects: [{ state: 'progressing' }], causes: [] });
});

test('--wait diagnoses the remaining objects, however recent their deletion', async () => {
  await createTerminating('young');
  const { code, stdout } = await cluster.stuckctl(['diagnose', '-ojson', '-n', 'young', '--wait=1s']);
  expect(code).toBe(2);
  expect(JSON.parse(stdout).objects).toMatchObject([{ state: 'stuck' }]);
});

test('--wait says that its target does not exist, and exits with 0', async () => {
  const { code, stdout } = await cluster.stuckctl(['diagnose', 'ns/mistyped', '--wait=1h']);
  expect(code).toBe(0);
  expect(stdout).toContain('Namespace mistyped does not exist.');
});

test('--wait returns once its target is deleted', async () => {
  const object = await createTerminating('going');
  const mark = cluster.audit.mark();
  const running = cluster.stuckctl(['diagnose', 'cm/held', '-n', 'going', '--wait=1h']);
  await until(
    'stuckctl to poll its target',
    () => cluster.audit.requests(mark).filter(({ name }) => name === 'held').length > 1,
  );
  await cluster.patch(object, { metadata: { finalizers: [] } });
  expect((await running).code).toBe(0);
});

test('-l with the type ns selects namespaces, and their chains are followed', async () => {
  for (const [name, ci] of [
    ['run-1', 'true'],
    ['kept-1', 'false'],
  ]) {
    await createTerminating(name);
    await cluster.patch(namespace(name), { metadata: { labels: { ci } } });
    await cluster.delete(namespace(name));
    await cluster.waitCondition(namespace(name), 'NamespaceFinalizersRemaining');
  }
  const { objects } = await diagnose(cluster, ['ns', '-l', 'ci=true']);
  expect(objects.map(({ id }) => id)).toEqual(['configmaps/run-1/held', 'namespaces/run-1']);
  const { manual } = await unblock(cluster, ['ns', '-l', 'ci=true', '--yes', '--max-risk=skip-cleanup']);
  expect(manual).toMatchObject([{ code: 'controller-missing', confidence: 'possible' }]);
});

const changed = (from, to) => () => {
  const path = join(cluster.directory, 'changed.kubeconfig');
  writeFileSync(path, readFileSync(cluster.kubeconfig, 'utf8').replace(from, to));
  return ['--kubeconfig', path];
};

test.for([
  ['an unknown type', () => ['gizmo/x'], 'no resource type'],
  ['a target in another namespace', () => ['cm/held'], 'add -n'],
  ['an unknown context', () => ['--context=other'], 'other'],
  ['an unreachable server', changed(/127\.0\.0\.1:\d+/, '127.0.0.1:1'), '127.0.0.1:1'],
  ['a token that the server refuses', changed(/("?token"?: ?"?)/, '$1expired'), /credentials|token|log in/i],
])('%s is a short error with a next step', async ([, args, message]) => {
  const { code, stdout, stderr } = await cluster.stuckctl(['diagnose', ...args()]);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(message);
  expect(stderr.trim().split('\n')).toHaveLength(2);
});
