import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { startCluster } from '../cluster/cluster.ts';
import { configMap, createNamespace, namespace } from '../cluster/manifests/core.ts';
import { until } from '../cluster/wait.ts';
import { expectValidReport } from '../report/schema.ts';
import { jobIn } from './action.ts';
import { checkout, copyCheckout, install, userEnvironment } from './installation.ts';

const tarball = `stuckctl-${manifest.version}.tgz`;

/** The install commands of the README. `npm install --global git+URL` cannot build, so git goes through a tarball too. */
const routes = {
  checkout: ['npm ci', 'npm pack', `npm install --global ./${tarball}`],
  git: ['npm pack git+URL', `npm install --global ./${tarball}`],
};

const scratch = mkdtempSync(join(tmpdir(), 'stuckctl-install-'));
const prefixOf = (route: string): string => join(scratch, `${route}-prefix`);
let cluster: Awaited<ReturnType<typeof startCluster>>;

beforeAll(async () => {
  const source = join(scratch, 'source');
  copyCheckout(source);
  mkdirSync(join(source, 'dist'));
  writeFileSync(join(source, 'dist', 'earlier-build.js'), '');
  const fromGit = routes.git.map((command) => command.replace('URL', pathToFileURL(source).href));
  await install(routes.checkout, source, prefixOf('checkout'));
  await install(fromGit, join(scratch, 'elsewhere'), prefixOf('git'));
  // An installed command must not depend on the sources, or on their node_modules.
  rmSync(source, { recursive: true });

  cluster = await startCluster();
  await createNamespace(cluster, 'shop');
  const held = configMap('shop', 'held', { metadata: { finalizers: ['example.com/cleanup'] } });
  await cluster.create(held);
  await cluster.delete(held);
});

afterAll(async () => {
  await cluster?.stop();
  rmSync(scratch, { recursive: true, force: true });
});

describe.each(Object.keys(routes))('installed from %s', (route) => {
  const installed = join(prefixOf(route), 'lib', 'node_modules', 'stuckctl');
  const run = (command: string, ...args: string[]) =>
    cluster.run(
      command === 'kubectl' ? cluster.binaries.kubectl : join(prefixOf(route), 'bin', command),
      args,
      {
        cwd: scratch,
        env: { PATH: userEnvironment(prefixOf(route)).PATH },
      },
    );

  test('stuckctl prints its version, and diagnoses the demo', async () => {
    expect((await run('stuckctl', '--version')).stdout).toContain(manifest.version);
    const { code, stdout, stderr } = await run('stuckctl', 'diagnose', '--demo', '-o', 'json');
    expect(code, stderr).toBe(2);
    expectValidReport(stdout);
    expect(JSON.parse(stdout).causes).not.toEqual([]);
  });

  test.each(['stuckctl', 'kubectl stuck'])('%s diagnoses a real control plane', async (name) => {
    const [command = '', ...args] = `${name} diagnose -n shop --stuck-after 0s -o json`.split(' ');
    const { code, stdout, stderr } = await run(command, ...args);
    expect(code, stderr).toBe(2);
    expectValidReport(stdout);
    expect(JSON.parse(stdout).objects).toContainEqual(
      expect.objectContaining({ name: 'held', state: 'stuck' }),
    );
  });

  test('help names the command that was typed', async () => {
    expect((await run('stuckctl', 'diagnose', '--help')).stdout).toContain('Usage: stuckctl diagnose');
    const { stdout } = await run('kubectl', 'stuck', 'diagnose', '--help');
    expect(stdout).toContain('Usage: kubectl stuck diagnose');
    expect(stdout).not.toContain('stuckctl diagnose');
  });

  test('kubectl completes the plugin', async ({ skip }) => {
    skip(cluster.minor < 26, 'kubectl completes plugins from 1.26');
    const offers = async (...words: string[]) =>
      (await run('kubectl', '__complete', 'stuck', ...words)).stdout;
    expect(await offers('dia')).toBe('diagnose\n:4\n');
    expect(await offers('diagnose', '-o', 'j')).toBe('json\njunit\n:4\n');
    expect(await offers('diagnose', '--output=ju')).toBe('junit\n:4\n');
    expect(await offers('diagnose', '--from', '')).toBe(':0\n');
  });

  test('the package contains the bundle, the schema and the licences, with no dependencies', () => {
    expect(readdirSync(installed).sort()).toEqual([
      'CHANGELOG.md',
      'LICENSE',
      'README.md',
      'bin',
      'dist',
      'docs',
      'package.json',
    ]);
    expect(readdirSync(join(installed, 'docs'))).toEqual(['report.schema.json']);
    expect(readdirSync(join(installed, 'dist'))).not.toContain('earlier-build.js');
    const notices = readFileSync(join(installed, 'dist', 'THIRD-PARTY-NOTICES.txt'), 'utf8');
    expect(notices).toMatch(/^@kubernetes\/client-node [\d.]+ \(Apache-2.0\)\s+Apache License/m);
    expect(notices).toMatch(/^commander [\d.]+ \(MIT\)/m);
    expect(notices).not.toMatch(/^vitest /m);
  });
});

describe('the GitHub Action', () => {
  const held = { target: 'cm/held', namespace: 'shop', timeout: '0s' };
  let [job, first] = [];
  beforeAll(async () => {
    job = jobIn(join(scratch, 'job'), cluster);
    // The job's own Node is too old, and the runner has another.
    mkdirSync(join(job.directory, 'bin'));
    writeFileSync(join(job.directory, 'bin', 'node'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    const withoutNode = await job.use(held);
    const cached = join(job.directory, 'tools', 'node', '22.0.0');
    mkdirSync(cached, { recursive: true });
    symlinkSync(dirname(dirname(process.execPath)), join(cached, 'x64'));
    first = { withoutNode, built: await job.use(held) };
  });

  test('reports that no suitable Node is installed', () => {
    expect(first.withoutNode).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('actions/setup-node'),
    });
  });

  test('builds itself elsewhere, diagnoses, and fails the step', () => {
    const { code, stderr, outputs, report, summary } = first.built;
    expect([code, outputs['exit-code']], stderr).toEqual([2, '2']);
    expect(stderr).toMatch(/^::error title=.*ConfigMap shop\/held is stuck/m);
    expect(summary).toBe(report('report.md'));
    expectValidReport(report('report.json'));
    expect(readdirSync(outputs.reports).sort()).toEqual([
      'junit.xml',
      'report.json',
      'report.md',
      'snapshot.json.gz',
    ]);
    expect(readdirSync(job.workspace)).toEqual([]);
    expect(readdirSync(job.actionPath)).not.toContain('node_modules');
  });

  test.concurrent('with exit-zero, passes and still gives the exit code', async () => {
    expect(await job.use({ ...held, 'exit-zero': 'true' })).toMatchObject({
      code: 0,
      outputs: { 'exit-code': '2' },
    });
  });

  test.concurrent('unblocks, and passes an input on with no shell expansion', async () => {
    const object = await cluster.create(
      configMap('default', 'forced', { metadata: { finalizers: ['a.test/hold'] } }),
    );
    await cluster.delete(object);
    const reason = `$(touch a) \`touch b\` "; touch c; ' * ~ $HOME \\ --dry-run`;
    const args = `--force-finalizer=a.test/hold\r\n\n  --reason=${reason}\n`;
    const inputs = { command: 'unblock', target: 'cm/forced', args };
    expect((await job.use({ ...inputs, 'dry-run': 'true' })).code).toBe(0);
    expect(await cluster.exists(object)).toBe(true);
    const { code, stderr, report } = await job.use(inputs);
    expect(code, stderr).toBe(0);
    expect(JSON.parse(report('report.json'))).toMatchObject({ reason, ended: 'cleared' });
    expect(await cluster.exists(object)).toBe(false);
    expect(readdirSync(job.workspace)).toEqual([]);
  });

  test.concurrent('tears down a namespace, and the manifests of a file whatever its name', async () => {
    await createNamespace(cluster, 'pr-42');
    const listed = configMap('default', 'listed');
    await cluster.create(listed);
    const filename = join(job.directory, 'a $(b) *.json');
    writeFileSync(filename, JSON.stringify(listed));
    for (const inputs of [{ target: 'ns/pr-42' }, { filename, 'fail-on-leftovers': 'true' }]) {
      const { code, stderr, summary, report } = await job.use({ command: 'delete', ...inputs });
      expect(code, stderr).toBe(0);
      expect(summary).toMatch(/^## stuckctl `delete /);
      expect(report('junit.xml')).toContain('failures="0"');
    }
    expect([await cluster.exists(namespace('pr-42')), await cluster.exists(listed)]).toEqual([false, false]);
  });

  test.concurrent('fails the step, with the cause in its reports, if a teardown stays stuck', async () => {
    await createNamespace(cluster, 'pr-43');
    await cluster.create(configMap('pr-43', 'kept', { metadata: { finalizers: ['a.test/hold'] } }));
    const { code, stderr, summary, report } = await job.use({
      command: 'delete',
      target: 'ns/pr-43',
      timeout: '3s',
      args: '--stuck-after=0s',
    });
    expect(code, stderr).toBe(2);
    expect(stderr).toMatch(/^::error .*ConfigMap pr-43\/kept is stuck/m);
    expect(summary).toMatch(/Hung for:.*### Causes and evidence.*a\.test\/hold/s);
    expect(report('junit.xml')).toMatch(/<failure [^>]*a\.test\/hold/);
  });

  test.concurrent.for([
    [{ command: 'rescue; touch a' }, 'The input command'],
    [{ 'dry-run': 'yes' }, 'The input dry-run'],
    [{ target: '--force-finalizer=example.com/cleanup' }, 'is not a target'],
    [{ namespace: '$(touch a) -A' }, '$(touch a) -A'],
    [{ 'max-risk': 'repair --allow-grants' }, 'repair --allow-grants'],
    [{ namespace: 'x\n::warning::injected' }, 'is not a namespace name'],
  ])('refuses %j, also with exit-zero', async ([inputs, message]) => {
    const { code, stdout, stderr, outputs } = await job.use({
      ...held,
      command: 'unblock',
      'exit-zero': 'true',
      ...inputs,
    });
    expect([code, outputs['exit-code']], stderr).toEqual([1, '1']);
    expect(stderr).toContain(message);
    expect(stdout + stderr).not.toMatch(/^\s*::warning/m);
    expect(readdirSync(job.workspace)).toEqual([]);
  });

  test.concurrent('stops cleanly when the job is cancelled', async () => {
    const whileRunning = async ({ child, output }) => {
      await until('the wait', () => output.stderr.includes('Waiting for'));
      child.kill('SIGINT');
    };
    const inputs = {
      ...held,
      command: 'unblock',
      timeout: '4m',
      args: '--stuck-after=1h',
      'exit-zero': 'true',
    };
    const { code, summary } = await job.use(inputs, { whileRunning });
    expect([code, summary]).toEqual([130, expect.stringContaining('Interrupted')]);
  });
});

test('the tarball is under 1 MB', () => {
  expect(statSync(join(scratch, 'elsewhere', tarball)).size).toBeLessThan(1_000_000);
});

test('the README gives the commands that were run', () => {
  const readme = readFileSync(join(checkout, 'README.md'), 'utf8');
  const lines = readme.split('\n').map((line) => line.replace(/\s+#.*/, '').trim());
  expect(lines).toEqual(expect.arrayContaining(Object.values(routes).flat()));
  const installs = lines.filter((line) => /^npm (i|install) (-g|--global)/.test(line));
  expect(new Set(installs)).toEqual(new Set([routes.git.at(-1)]));
});
