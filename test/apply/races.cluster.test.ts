import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { configMap, withMetadata } from '../cluster/manifests/core.ts';
import { read, rule } from '../cluster/manifests/rbac.ts';
import { drain } from '../cluster/operator/controller.ts';
import { sampleProject, slowly } from '../cluster/operator/sample.ts';
import { targetArguments } from '../cluster/scenario.ts';
import { until } from '../cluster/wait.ts';
import { diagnose, finalizersOf, grantsIn, unblock } from '../diagnosis/commands.ts';
import { atTerminal } from './terminal.ts';

const uninstalled = sampleProject('relics', 'Relic', { elects: false });
const returning = sampleProject('comets', 'Comet', { elects: false });
const settings = { apiVersion: 'v1', kind: 'ConfigMap' };
// The cleanup is slow once it is allowed, so that the grant stays in place for as long as a test needs.
async function cleanup(object, context) {
  const { namespace, name } = object.metadata;
  await context.api.delete(
    object.spec.wants ? { ...object.spec.wants, name } : { ...settings, namespace, name },
  );
  return drain(object, context);
}
const denied = sampleProject('vaults', 'Vault', {
  elects: false,
  controller: { cleanup },
  extraRules: [rule(settings, read)],
});

const relics = ['reborn', 'shuffled', ...Array.from({ length: 12 }, (_, index) => `shared-${index}`)].map(
  (name) => uninstalled.object(name, {}, { labels: { batch: name.split('-')[0] } }),
);
const comet = returning.object('halley', slowly);
const vaults = Object.fromEntries(
  ['interrupted', 'killed', 'remote', 'busy', 'timed'].map((name) => [name, denied.object(name, slowly)]),
);
const greedy = denied.object('default', { wants: { apiVersion: 'v1', kind: 'Namespace' } });
const strip = ['unblock', '--stuck-after=0s', '--max-risk=skip-cleanup', '--timeout=5s'];
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ crds: [...uninstalled.crds, ...returning.crds, ...denied.crds] });
  await Promise.all([
    uninstalled.install(cluster, ...relics),
    returning.install(cluster, comet),
    denied.install(cluster, ...Object.values(vaults), greedy),
  ]);
  await Promise.all([uninstalled.operator.uninstall(cluster, []), returning.operator.uninstall(cluster, [])]);
  await cluster.patch(relics[1], {
    metadata: {
      finalizers: ['controller.cattle.io/first', uninstalled.finalizer, 'controller.cattle.io/last'],
    },
  });
  for (const object of [...relics, comet, ...Object.values(vaults), greedy]) await cluster.delete(object);
  for (const name of [...Object.keys(vaults), 'default'])
    await denied.operator.logged(cluster, name, 'cannot delete');
});
afterAll(() => cluster?.stop());

async function whilePrompted(object, change) {
  const mark = cluster.audit.mark();
  const terminal = atTerminal(cluster, [...strip, ...targetArguments([object])]);
  await terminal.prompted();
  await change();
  await terminal.answer('y\n');
  const { code, stdout } = await terminal.done;
  return { code, stdout, writes: cluster.audit.writes(mark) };
}

test('a controller that comes back while the prompt is open cancels the step', async () => {
  const { code, stdout, writes } = await whilePrompted(comet, () => returning.operator.install(cluster));
  expect(stdout).toContain('Step 1 cancelled');
  expect({ code, writes }).toEqual({ code: 2, writes: [] });
});

test('an object that is recreated under the same name is left alone', async () => {
  const [relic] = relics;
  const { writes } = await whilePrompted(relic, async () => {
    await cluster.patch(relic, { metadata: { finalizers: [] } });
    await cluster.create(withMetadata(relic, { finalizers: [uninstalled.finalizer] }));
  });
  expect(writes).toEqual([]);
  expect(await finalizersOf(cluster, [relic])).toEqual([[uninstalled.finalizer]]);
});

test('when the finalizer list shifts, only the confirmed finalizer is removed', async () => {
  await whilePrompted(relics[1], () =>
    cluster.patch(relics[1], [{ op: 'remove', path: '/metadata/finalizers/0' }]),
  );
  expect(await finalizersOf(cluster, [relics[1]])).toEqual([['controller.cattle.io/last']]);
});

test('two concurrent runs both succeed, and unblock every object', async () => {
  const mark = cluster.audit.mark();
  const args = ['-n', 'relics', '-l', 'batch=shared', '--yes', '--max-risk=skip-cleanup'];
  const outcomes = await Promise.all([unblock(cluster, args), unblock(cluster, args)]);
  expect(outcomes.map(({ code }) => code)).toEqual([0, 0]);
  // The server answers 200 to both of two writes that race to end a deletion, so only the objects can be counted.
  const freed = cluster.audit.writes(mark).flatMap(({ code, name }) => (code === 200 ? name : []));
  expect(new Set(freed).size).toBe(12);
});

test('a permission that allows escalation is never granted, whatever the log asks for', async () => {
  const outcome = await unblock(cluster, [
    ...targetArguments([greedy]),
    '--yes',
    '--allow-grants',
    '--max-risk=data-loss',
  ]);
  expect(outcome).toMatchObject({ code: 2, writes: [], manual: [{ code: 'rbac-gap' }] });
  expect(outcome.manual[0].remedies[0].summary).toContain(
    'deleting namespaces is never granted automatically',
  );
});

const granting = (name, ...flags) => [
  ...targetArguments([vaults[name]]),
  '--yes',
  '--allow-grants',
  ...flags,
];
const elsewhere = () => ({ env: { XDG_STATE_HOME: join(cluster.directory, 'another-machine') } });

// A delete is granted only for an object that exists, and an earlier grant may have let the controller delete this one.
const withSettings = (name) => cluster.apply(configMap('vaults', name));

async function startGranting(name) {
  await withSettings(name);
  const running = cluster.spawnStuckctl(['unblock', '--stuck-after=0s', ...granting(name, '--timeout=5m')]);
  await until('the grant', async () => (await grantsIn(cluster)).length === 2);
  return running;
}

test('a grant is reverted at the timeout', async () => {
  await withSettings('timed');
  const outcome = await unblock(cluster, granting('timed', '--timeout=2s'));
  expect(outcome).toMatchObject({
    code: 2,
    ended: 'timeout',
    takenBack: [{ kind: 'RoleBinding' }, { kind: 'Role' }],
  });
  expect(await grantsIn(cluster)).toEqual([]);
});

test.for(['SIGINT', 'SIGTERM'])('a grant is reverted on %s', async (signal) => {
  const { child, done } = await startGranting('interrupted');
  child.kill(signal);
  expect((await done).code).toBe(130);
  expect(await grantsIn(cluster)).toEqual([]);
});

test('no run reverts the grant of a run in progress, on this machine or another', async () => {
  const { child, done } = await startGranting('busy');
  for (const options of [{}, elsewhere()]) {
    const { code, steps } = await unblock(cluster, ['-n', 'default', '--yes'], options);
    expect({ code, steps }).toEqual({ code: 0, steps: [] });
  }
  expect(await grantsIn(cluster)).toHaveLength(2);
  child.kill('SIGINT');
  await done;
});

test.for([
  ['killed', 'this machine', () => ({})],
  ['remote', 'another machine', elsewhere],
])(
  'after kill -9 (%s), diagnose reports the grant and unblock on %s reverts it',
  async ([name, , options]) => {
    const { child, done } = await startGranting(name);
    child.kill('SIGKILL');
    await done;
    expect((await diagnose(cluster, ['-n', 'default'], options())).temporaryChanges).toHaveLength(2);
    expect((await unblock(cluster, ['-n', 'default', '--yes'], options())).code).toBe(0);
    expect(await grantsIn(cluster)).toEqual([]);
  },
);
