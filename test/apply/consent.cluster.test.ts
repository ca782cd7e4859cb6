import { readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { readJournal } from '../../src/apply/journal.ts';
import { startCluster } from '../cluster/cluster.ts';
import { configMap, createNamespace, namespace, withMetadata } from '../cluster/manifests/core.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import { stage } from '../cluster/scenario.ts';
import { scenarioNamed } from '../cluster/scenarios/all.ts';
import { until } from '../cluster/wait.ts';
import { grantsIn, unblock } from '../diagnosis/commands.ts';
import { faults, replyLost } from '../faults/faults.ts';
import { withProxy } from '../faults/proxy.ts';
import { atTerminal } from './terminal.ts';

const scenarios = ['claim-in-use', 'scaled-to-zero', 'incident-b', 'incident-d'].map(scenarioNamed);
const [inUse, scaled, denied, orphaned] = scenarios;
const project = sampleProject('stores', 'Store', { elects: false });
const arnOf = (name) => `arn:aws:s3:::acme-${name}`;
const store = (name, batch = name) =>
  project.object(name, { location: arnOf(name), password: 'hunter2' }, { labels: { batch } });
const crowd = Array.from({ length: 40 }, (_, index) => store(`a-rather-long-name-${index}`, 'crowd'));
const [told, lost] = [store('told'), store('lost')];
const caches = sampleProject('caches', 'Cache', { elects: false });
const strip = ['-n=stores', '--max-risk=skip-cleanup'];
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ scenarios, crds: [...project.crds, ...caches.crds] });
  await Promise.all([stage(cluster, scenarios), project.install(cluster, ...crowd, told, lost)]);
  await project.operator.uninstall(cluster, []);
  for (const object of [...crowd, told, lost]) await cluster.delete(object);
});
afterAll(() => cluster?.stop());

function start(...args) {
  const mark = cluster.audit.mark();
  const terminal = atTerminal(cluster, ['unblock', '--stuck-after=0s', ...args]);
  const writes = () => cluster.audit.writes(mark).map(({ verb, resource }) => `${verb} ${resource}`);
  return { ...terminal, writes };
}

describe('at a terminal', () => {
  test('a question about 40 objects fits one screen with its risk; ? lists the objects, and q stops', async () => {
    const terminal = start(...strip, '-l=batch=crowd');
    await terminal.prompted();
    for (const part of [
      'Step 1 skip-cleanup, 40 objects',
      `Context lab, server ${cluster.url}`,
      "Risk Skips the operator's cleanup",
      arnOf('a-rather-long-name-0'),
    ])
      expect(terminal.screen()).toContain(part);
    expect(terminal.screen()).toMatch(
      new RegExp(`Change (?=.*Store stores/a-rather-long-name-0\\b).*remove ${project.finalizer}.* Risk `),
    );
    await terminal.answer('?\n');
    await terminal.prompted();
    for (const { metadata } of crowd) expect(terminal.output.stdout).toContain(`${arnOf(metadata.name)} `);
    expect(terminal.screen()).toMatch(/Step 1 .* Context lab.* Change .* Risk .* Apply step 1/);
    await terminal.answer('q\n');
    expect(await terminal.done).toMatchObject({ code: 2, stdout: expect.stringContaining('Stopped') });
    expect(terminal.writes()).toEqual([]);
  });

  test('keys typed ahead answer nothing, with or without their Enter', async () => {
    const terminal = start(...orphaned.targets);
    terminal.type('y\ny\ny');
    await terminal.answer('\n');
    expect(await terminal.done).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('Step 1 declined'),
    });
    expect(terminal.writes()).toEqual([]);
  });

  test('keys typed with an earlier answer do not answer the next question, and y does not confirm data-loss', async () => {
    const terminal = start(...inUse.targets, '--max-risk=data-loss');
    await terminal.prompted();
    expect(terminal.screen()).toMatch(/Context lab.*vol-wiki-data/);
    await terminal.answer('n\nwiki-0\nwiki-0\n');
    await terminal.prompted();
    expect(terminal.screen()).toMatch(/Context lab.*Pod wiki\/wiki-0: delete.*destroyed.*Type wiki-0 to/);
    await terminal.answer('y\n');
    expect(await terminal.done).toMatchObject({ code: 2, stdout: expect.stringContaining('not the name') });
    expect(terminal.writes()).toEqual([]);
  });

  test('--force-finalizer shows the diagnosis that it overrules', async () => {
    const terminal = start(...scaled.targets, '--force-finalizer=queues.example.com/finalizer');
    await terminal.prompted();
    expect(terminal.screen()).toMatch(/Overrules controller-down, \w+: .*controller-manager/);
    await terminal.answer('q\n');
    await terminal.done;
    expect(terminal.writes()).toEqual([]);
  });

  test("typing the object's name confirms data-loss", async () => {
    const terminal = start(...inUse.targets, '--max-risk=data-loss', '--retain-volumes');
    await terminal.answer('y\n');
    await terminal.answer('wiki-0\n');
    expect((await terminal.done).code).toBe(0);
    expect(terminal.writes()).toEqual(['patch persistentvolumes', 'delete pods']);
    expect(terminal.output.stdout).toMatch(/Waiting for .*wiki\/data/);
  });

  test('a second Ctrl-C ends a revert that hangs, and the printed command finishes the revert', async () => {
    let binding = false;
    const inject = ({ verb, method, type }) => {
      binding ||= verb === 'write' && type.startsWith('clusterrolebindings');
      // No second scan may finish before the Ctrl-C, as it would lead to a second grant.
      return (verb === 'discover' ? binding : method === 'DELETE' && verb === 'write') && faults.silence;
    };
    const { code, stdout } = await withProxy(cluster, inject, async ({ kubeconfig, calls }) => {
      const args = ['unblock', '--stuck-after=0s', '--yes', '--allow-grants', ...denied.targets];
      const terminal = atTerminal(cluster, args, { kubeconfig });
      await until('the grant', () => binding);
      terminal.type('\x03');
      await until('the revert', () => calls.some((call) => call.method === 'DELETE' && call.faulted));
      // Two Ctrl-Cs in quick succession count as one.
      const again = setInterval(() => terminal.type('\x03'), 200);
      return terminal.done.finally(() => clearInterval(again));
    });
    expect(code).toBe(130);
    expect(stdout).toMatch(
      /Not reverted\s+- ClusterRoleBinding\s+stuckctl-grant.*- ClusterRole\s+stuckctl-grant.*To revert/s,
    );
    expect(await grantsIn(cluster)).toHaveLength(2);
    const [, printed] = /stuckctl unblock(.*)/s.exec(stdout);
    await unblock(cluster, [...printed.split(/[\s\\]+/).filter(Boolean), '--yes']);
    expect(await grantsIn(cluster)).toEqual([]);
  });
});

test('safe steps come first', async () => {
  const { steps } = await unblock(cluster, ['-A', '--dry-run', '--max-risk=data-loss']);
  const risks = steps.map(({ risk }) => risk);
  expect([...new Set(risks)]).toEqual(['repair', 'skip-cleanup']);
  expect(risks).toEqual(risks.toSorted());
});

test('a deletion younger than --stuck-after is listed, and neither waited for nor failed on', async () => {
  const young = withMetadata(configMap('default', 'young'), { finalizers: ['nobody.test/hold'] });
  await cluster.apply(young);
  await cluster.delete(young);
  const outcome = await unblock(cluster, ['cm', '-n=default', '--yes', '--stuck-after=1h']);
  expect(outcome).toMatchObject({
    code: 0,
    ended: 'progressing',
    remaining: [{ name: 'young' }],
    writes: [],
  });
});

describe('external identifiers', () => {
  const id = (name) => ({ object: { name }, path: 'spec.location', value: arnOf(name) });

  test('are shown before a removal, and afterwards as possibly orphaned', async () => {
    const args = [...strip, '-l=batch=told'];
    expect((await unblock(cluster, [...args, '--dry-run'])).steps).toMatchObject([
      { externalIds: [id('told')] },
    ]);
    const text = (flag) => cluster.stuckctl(['unblock', '--stuck-after=0s', ...args, flag]);
    expect((await text('--dry-run')).stdout).toContain(arnOf('told'));
    const { stdout } = await text('--yes');
    expect(stdout).toMatch(
      /acme-told.*Step 1 applied.*May be orphaned.*acme-told.*Backups +\/\S+\.backups\//s,
    );
    expect(stdout).not.toContain('hunter2');
  });

  test('are listed for a removal whose reply was lost and which cannot be read back', async () => {
    let sent = false;
    const inject = ({ verb, kind }) => {
      sent ||= verb === 'write';
      return verb === 'write' ? replyLost() : sent && kind.startsWith('get stores') && faults.plainError;
    };
    const outcome = await withProxy(cluster, inject, ({ kubeconfig }) =>
      unblock(cluster, [...strip, '-l=batch=lost', '--yes'], { kubeconfig }),
    );
    const truth = {
      steps: [{ status: 'uncertain' }],
      leaks: [{ uncertain: true, externalIds: [id('lost')] }],
    };
    expect(outcome).toMatchObject({ ...truth, writes: [{ verb: 'patch', code: 200 }] });
    expect(outcome.stderr).toContain('Step 1 may have been applied');
    expect(readJournal(outcome.journal).entries.at(-1)).toMatchObject(truth);
    expect(readFileSync(outcome.backups[0], 'utf8')).toContain(arnOf('lost'));
  });
});

describe.concurrent('a named target', () => {
  const finalizers = ['nobody.test/hold'];
  const longWait = ['--stuck-after=1h', '--yes'];
  async function deletedNamespace(name) {
    await createNamespace(cluster, name);
    const blocker = await cluster.apply(withMetadata(configMap(name, 'held'), { finalizers }));
    await cluster.delete(namespace(name));
    return blocker;
  }

  test('is waited for, however recent its deletion, and the run succeeds only once it is deleted', async () => {
    const blocker = await deletedNamespace('slow');
    const report = join(cluster.directory, 'slow.xml');
    const args = ['ns/slow', ...longWait, `--report=junit=${report}`];
    expect(await unblock(cluster, [...args, '--timeout=1s'])).toMatchObject({ code: 2, ended: 'timeout' });
    expect(await unblock(cluster, [...args, '--dry-run'])).toMatchObject({
      code: 2,
      refusals: [expect.stringContaining('not stuck yet')],
    });

    const [interrupted, waiting] = [
      [...args, '--exit-zero'],
      ['ns/slow', ...longWait],
    ].map((words) => cluster.spawnStuckctl(['unblock', ...words]));
    for (const { output } of [interrupted, waiting])
      await until('the wait', () => output.stderr.includes('Waiting for Namespace slow'));
    interrupted.child.kill('SIGINT');
    expect((await interrupted.done).code).toBe(130);
    expect(readFileSync(report, 'utf8')).toContain('<failure type="interrupted"');
    await cluster.patch(blocker, { metadata: { finalizers: null } });
    expect((await waiting.done).code).toBe(0);
    expect(await cluster.exists(namespace('slow'))).toBe(false);
  });

  test("has a blocker's finalizer force-removed, however recent its deletion, and a misspelt finalizer is refused", async () => {
    await deletedNamespace('forced');
    const forcing = (name) => unblock(cluster, ['ns/forced', ...longWait, `--force-finalizer=${name}`]);
    expect(await forcing('nobody.test/hodl')).toMatchObject({
      code: 1,
      error: expect.stringContaining('neither the target nor its blockers have the finalizer'),
    });
    expect(await forcing(finalizers[0])).toMatchObject({ code: 0, steps: [{ status: 'applied' }] });
    expect(await cluster.exists(namespace('forced'))).toBe(false);
  });

  test.for([[[]], [['--cause=in-use']]])('that is not being deleted exits with 2 %j', async ([more]) => {
    expect(await unblock(cluster, ['ns/default', '--yes', ...more])).toMatchObject({ code: 2, steps: [] });
  });
});

test('the incident note of a target that becomes stuck during the run has its times, evidence, changes and leftovers', async () => {
  const cache = caches.object('pages');
  await caches.install(cluster, cache);
  await caches.operator.uninstall(cluster, []);
  await cluster.delete(cache);
  const { deletionTimestamp } = (await cluster.get(cache)).metadata;
  const env = { XDG_STATE_HOME: join(cluster.directory, 'note') };
  const args = ['cache/pages', '-n=caches', '--stuck-after=5s', '--max-risk=skip-cleanup', '-omarkdown'];
  const { code, stdout } = await cluster.stuckctl(['unblock', ...args, '--yes', '--reason=INC-9'], { env });
  expect(code, stdout).toBe(0);
  const who = cluster.minor < 28 ? userInfo().username : 'admin';
  for (const note of [stdout, (await cluster.stuckctl(['history', '-omarkdown'], { env })).stdout]) {
    expect(note).toMatch(new RegExp(`^- \\*\\*Who:\\*\\* \`?${who}\\b`, 'm'));
    expect(note.replaceAll('`', '')).toContain(
      `**Deleted:** Cache caches/pages, ${deletionTimestamp.replace('T', ' ').slice(0, -1)} UTC`,
    );
    expect(note).toMatch(/Hung for:\*\* \d\w+, until it was seen to be deleted/);
    expect(note).toMatch(/### Causes and evidence\s+- controller-missing.*\n {2}- ./);
    expect(note).toMatch(/^## stuckctl .*INC-9.*### Changed\s+- Cache caches\/pages: remove/s);
    expect(note.split('Left by the deleted operator')[1]).toMatch(
      /ServiceAccount caches-system.*ClusterRole caches.*Definition caches/s,
    );
  }
});
