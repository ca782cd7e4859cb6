import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { startCluster } from '../cluster/cluster.ts';
import { configMap, createNamespace } from '../cluster/manifests/core.ts';
import { expectValidReport } from '../report/schema.ts';
import { checkout, copyCheckout, install, userEnvironment } from './installation.ts';

const tarball = `stuckctl-${manifest.version}.tgz`;

/** As the README gives them. `npm install --global git+URL` cannot build, so git goes through a tarball too. */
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
  // An installed command must not lean on the sources, or on their node_modules.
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

  test('it gives its version, and diagnoses the demo', async () => {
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

  test('it is the bundle, the schema and the licences, with no dependencies', () => {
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
