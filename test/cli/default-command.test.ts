import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/apply/clock.ts';
import { main } from '../../src/cli/main.ts';
import { runInProcess } from './in-process.js';
import { run } from './run.ts';

const TARGET = 'crd/dataimportcrons.cdi.kubevirt.io';

describe('TYPE/NAME with no command', () => {
  test.each([
    [[TARGET, '--demo']],
    [['--demo', TARGET]],
    [['-o', 'json', '--stuck-after', '5s', TARGET, '--demo', '--why']],
    [['-o=name', '--demo', '--', TARGET]],
    [['--from', 'fixtures/demo.json', TARGET]],
  ])('runs diagnose: %j', async (args) => {
    const result = await run(args);
    expect(result.code).toBe(2);
    expect(result).toEqual(await run(['diagnose', ...args]));
  });

  test('works as a kubectl plugin', async () => {
    const asPlugin = (args, io) => main(args, { ...io, program: 'kubectl stuck' });
    const { code, stdout } = await runInProcess(
      { main: asPlugin, systemClock },
      { args: [TARGET, '--demo'], env: { HOME: '/nonexistent' } },
    );
    expect(code).toBe(2);
    expect(stdout).toContain('kubectl stuck unblock');
  });

  test('accepts no flag of a command that writes', async () => {
    const { code, stderr } = await run([TARGET, '--demo', '--yes']);
    expect(code).toBe(1);
    expect(stderr).toContain("unknown option '--yes'");
  });
});

describe('a mistyped command', () => {
  /** Returns a kubeconfig for a local server, and the requests that the server receives. */
  async function localServer() {
    const requests: string[] = [];
    const server = createServer((request, response) => {
      requests.push(request.url ?? '');
      response.writeHead(403).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const directory = mkdtempSync(join(tmpdir(), 'stuckctl-default-command-'));
    onTestFinished(() => {
      server.close().closeAllConnections();
      rmSync(directory, { recursive: true });
    });
    const kubeconfig = join(directory, 'config');
    writeFileSync(
      kubeconfig,
      JSON.stringify({
        clusters: [{ name: 'c', cluster: { server: `http://127.0.0.1:${server.address().port}` } }],
        users: [{ name: 'u', user: {} }],
        contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
        'current-context': 'c',
      }),
    );
    return { env: { KUBECONFIG: kubeconfig }, requests };
  }

  test.each([
    [['diagnos'], 'diagnose'],
    [['diagnos', 'ns/shop'], 'diagnose'],
    [['-n', 'shop', 'unblok', 'pvc/data'], 'unblock'],
    [['--catalog', 'team/catalog.yaml', 'diagnos'], 'diagnose'],
    [['-f', 'deploy/app.yaml', 'delet'], 'delete'],
    [['--contxt', 'eks/prod', 'diagnose'], "unknown option '--contxt'"],
  ])('gets a suggestion and sends no request: %j', async (args, meant) => {
    const { env, requests } = await localServer();
    const { code, stderr } = await run(args, env);
    expect(code).toBe(1);
    expect(stderr).toContain(meant.startsWith('unknown') ? meant : `Did you mean ${meant}?`);
    expect(requests).toEqual([]);
  });

  test('differs from a target, which does reach the server', async () => {
    const { env, requests } = await localServer();
    await run(['ns/shop'], env);
    expect(requests).not.toEqual([]);
  });
});

test('a flag value with a slash is not a target', async () => {
  const flags = ['--from', 'fixtures/demo.json', '-o', 'name'];
  expect(await run([...flags, 'diagnose'])).toEqual(await run(['diagnose', ...flags]));
  expect((await run(flags)).code).toBe(1);
});
