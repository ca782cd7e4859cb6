import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readPlan, writePlan } from '../../src/files/plan.ts';
import { startCluster } from '../cluster/cluster.ts';
import { configMap, createNamespace } from '../cluster/manifests/core.ts';
import { createManaged } from '../cluster/operator/operator.ts';
import { sampleProject, slowly } from '../cluster/operator/sample.ts';
import { unblock } from '../diagnosis/commands.ts';
import { withProxy } from '../faults/proxy.ts';
import { own, unattended, writesSince } from '../safety/cluster-helpers.ts';
import { atTerminal } from './terminal.ts';

const crates = sampleProject('crates', 'Crate', { elects: false });
const pallets = sampleProject('pallets', 'Pallet', { elects: false });
const homes = ['later', 'grown', 'foreign', 'asked', 'changed', 'broken'];
const crate = (home, name = 'first') => crates.type.named(name, home);
const folder = mkdtempSync(join(tmpdir(), 'stuckctl-plans-'));
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ crds: [...crates.crds, ...pallets.crds] });
  await crates.install(cluster);
  for (const home of homes) await createNamespace(cluster, home);
  await createManaged(cluster, [...homes.map((home) => crate(home)), crate('later', 'second')]);
  await crates.operator.uninstall(cluster, []);
  for (const home of homes) await cluster.delete(crate(home));
});
afterAll(async () => {
  await cluster?.stop();
  rmSync(folder, { recursive: true });
});

async function save(home) {
  const file = join(folder, `${home}.json`);
  const mark = cluster.audit.mark();
  const outcome = await unblock(cluster, [
    '-n',
    home,
    '--max-risk=skip-cleanup',
    '--dry-run',
    '--save-plan',
    file,
  ]);
  expect(outcome).toMatchObject({
    code: 0,
    steps: [{ status: 'accepted', changes: [{ status: 'accepted' }] }],
  });
  expect(writesSince(cluster, mark)).toEqual([]);
  return file;
}

test('a saved plan removes the finalizer of the object that it lists, and not of one that was deleted since', async () => {
  const file = await save('later');
  await cluster.delete(crate('later', 'second'));
  const outcome = await unattended(cluster, '--plan', file);
  expect(outcome).toMatchObject({ code: 2, writes: ['patch crates first'], remaining: [{ name: 'second' }] });
  expect(outcome.refusals).toEqual([expect.stringContaining('Crate later/second')]);
  expect((await unattended(cluster, '--plan', file)).writes).toEqual([]);
});

test('a step whose footprint has grown is held back, whatever --max-risk is added', async () => {
  const file = await save('grown');
  const settings = configMap('grown', 'settings');
  await cluster.apply(settings);
  await own(cluster, crate('grown'), settings);
  expect(await unattended(cluster, '--plan', file, '--max-risk=data-loss')).toMatchObject({
    code: 2,
    writes: [],
    steps: [{ status: 'held-back', detail: expect.stringContaining('ConfigMap grown/settings') }],
  });
});

test('a plan for another cluster, a damaged plan and a wider scope are refused, but a plan saved on Windows is accepted', async () => {
  const file = await save('foreign');
  const [text, plan] = [readFileSync(file, 'utf8'), await readPlan(file)];
  const variant = join(folder, 'variant.json');
  const refusalOf = async (...more) => {
    const mark = cluster.audit.mark();
    const { code, stderr } = await cluster.stuckctl(['unblock', '--yes', '--plan', variant, ...more]);
    expect([code, writesSince(cluster, mark)]).toEqual([1, []]);
    return stderr;
  };
  await writePlan(variant, { ...plan, cluster: { ...plan.cluster, id: 'another' } });
  expect(await refusalOf()).toContain('the plan is for another cluster');
  writeFileSync(variant, text.slice(0, text.length / 2));
  expect(await refusalOf()).toContain('is damaged');
  writeFileSync(variant, text.replaceAll('"skip-cleanup"', '"data-loss"'));
  expect(await refusalOf()).toContain('was edited');
  writeFileSync(variant, Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'));
  expect(await refusalOf('-A')).toContain('was not saved with -A');
  expect(await unattended(cluster, '--plan', variant)).toMatchObject({
    code: 0,
    writes: ['patch crates first'],
  });
});

test('with no --max-risk a person is offered the removal, and the cluster is scanned again after the answer', async () => {
  const terminal = atTerminal(cluster, ['unblock', '-n', 'asked', '--stuck-after=0s']);
  await terminal.prompted();
  const mark = cluster.audit.mark();
  await terminal.answer('y\n');
  expect((await terminal.done).code).toBe(0);
  const requests = cluster.audit.requests(mark);
  const before = requests.slice(
    0,
    requests.findIndex(({ write }) => write),
  );
  const listed = before.flatMap(({ verb, resource }) => (verb === 'list' ? resource : []));
  expect(listed).toEqual(
    expect.arrayContaining(['crates', 'configmaps', 'persistentvolumeclaims', 'limitranges']),
  );
});

test('a yes covers only what was shown, so a step that grew during the prompt is asked about again', async () => {
  const mark = cluster.audit.mark();
  const terminal = atTerminal(cluster, ['unblock', '-n', 'changed', '--stuck-after=0s']);
  await terminal.prompted();
  const settings = configMap('changed', 'settings');
  await cluster.apply(settings);
  await own(cluster, crate('changed'), settings);
  await terminal.answer('y\n');
  await terminal.prompted();
  expect(terminal.screen()).toContain('ConfigMap changed/settings');
  await terminal.answer('n\n');
  expect([(await terminal.done).code, writesSince(cluster, mark)]).toEqual([2, []]);
});

test('an error after a write still prints the steps and the possibly orphaned resources as JSON', async () => {
  const loggedOut = ({ response }) => response.writeHead(401).end();
  const mark = cluster.audit.mark();
  const inject = () => writesSince(cluster, mark).length > 0 && loggedOut;
  const outcome = await withProxy(cluster, inject, ({ kubeconfig }) =>
    unblock(cluster, ['-n', 'broken', '--yes', '--max-risk=skip-cleanup'], { kubeconfig }),
  );
  expect(outcome).toMatchObject({
    code: 1,
    ended: 'failed',
    error: expect.any(String),
    steps: [{ status: 'applied' }],
    leaks: [{ objects: [{ name: 'first' }] }],
    remaining: [{ name: 'first', unchecked: true }],
  });
});

test('a forced removal that was approved for a missing controller does not overrule one that is back', async () => {
  const pallet = pallets.object('first', slowly);
  await pallets.install(cluster, pallet);
  await pallets.operator.uninstall(cluster, []);
  await cluster.delete(pallet);
  const file = join(folder, 'forced.json');
  const forced = [
    'pallet/first',
    '-n',
    'pallets',
    '--force-finalizer',
    pallets.finalizer,
    '--max-risk=skip-cleanup',
  ];
  await unblock(cluster, [...forced, '--dry-run', '--save-plan', file]);
  expect((await readPlan(file)).steps).toMatchObject([{ overrules: [{ code: 'controller-missing' }] }]);
  await pallets.operator.install(cluster);
  await pallets.operator.logged(cluster, 'Draining');
  expect(await unattended(cluster, '--plan', file, '--timeout=5s')).toMatchObject({
    code: 2,
    writes: [],
    steps: [{ status: 'held-back', detail: expect.stringContaining('overrule a different diagnosis') }],
  });
});
