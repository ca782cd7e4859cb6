import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { diskInUse } from '../apply/rescue-cases.ts';
import { startCluster } from '../cluster/cluster.ts';
import { freePort } from '../cluster/control-plane/ports.ts';
import { configMap, createNamespace, namespace } from '../cluster/manifests/core.ts';
import { stage } from '../cluster/scenario.ts';
import { scenarioNamed } from '../cluster/scenarios/all.ts';

const scenario = scenarioNamed('scaled-to-zero');
const [stuck] = scenario.expected[0].objects;
let [east, west, mute, kubeconfig, logins] = [];

// A slow credential plugin that logs when it starts and ends.
const PLUGIN = `const [log, token] = process.argv.slice(1), { appendFileSync } = require('fs');
appendFileSync(log, '(');
setTimeout(() => {
  appendFileSync(log, ')');
  console.log(JSON.stringify({ apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential', status: { token } }));
}, 300);`;

beforeAll(async () => {
  [east, west] = await Promise.all([startCluster({ scenarios: [scenario] }), startCluster()]);
  await stage(east, [scenario]);
  // This server completes the TLS handshake, which has its own shorter deadline, and never answers a request.
  mute = createServer(await east.authority.server('localhost'), () => {}).unref();
  await once(mute.listen(0, '127.0.0.1'), 'listening');
  logins = join(east.directory, 'logins');
  const real = (cluster) => {
    const { clusters, users } = parse(readFileSync(cluster.kubeconfig, 'utf8'));
    const args = ['-e', PLUGIN, logins, users[0].user.token];
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: process.execPath,
      args,
      interactiveMode: 'Never',
    };
    return [clusters[0].cluster, { exec }];
  };
  const entries = Object.entries({
    'prod-east': real(east),
    'prod-eu/west': real(west),
    'prod-dead': [{ server: `https://127.0.0.1:${await freePort()}` }, { token: 'x' }],
    mute: [{ ...real(east)[0], server: `https://127.0.0.1:${mute.address().port}` }, { token: 'x' }],
  });
  kubeconfig = join(east.directory, 'fleet');
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      clusters: entries.map(([name, [cluster]]) => ({ name, cluster })),
      users: entries.map(([name, [, user]]) => ({ name, user })),
      contexts: entries.map(([name]) => ({ name, context: { cluster: name, user: name } })),
    }),
  );
});
afterAll(() => Promise.all([east?.stop(), west?.stop(), mute?.close()]));

const fleet = (...args) => east.stuckctl(args, { kubeconfig });
const diagnose = (...args) => fleet('diagnose', '--stuck-after=0s', ...args);

test('the text ends on a row for each cluster, and logins run one at a time', async () => {
  const { code, stdout } = await diagnose('--contexts=prod-*');
  expect(code).toBe(2);
  expect(stdout).toContain('--context=prod-east');
  expect(stdout).toMatch(
    /CONTEXT +RESULT +STUCK +DETAIL\nprod-dead +error +\? +Cannot reach[\s\S]*\nprod-east +stuck +\d+ +controller-down.*\nprod-eu\/west +clean +0\n$/,
  );
  expect(stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);
  expect(readFileSync(logins, 'utf8')).toBe('()()');
});

test('a server that never answers is an error within the deadline, and the other cluster is still reported', async () => {
  const { code, stdout } = await diagnose(
    '--contexts=mute',
    '--contexts=*west',
    '--cluster-timeout=20s',
    '--request-timeout=1h',
    '-ojson',
  );
  expect(code).toBe(3);
  expect(JSON.parse(stdout)).toMatchObject({
    schemaVersion: 1,
    clusters: [
      { context: 'mute', error: expect.stringContaining('within 20s') },
      { context: 'prod-eu/west', report: { coverage: { complete: true }, causes: [] } },
    ],
  });
});

test.concurrent.for([
  [['--contexts=*west'], 0],
  [['--contexts=prod-dead', '--exit-zero'], 1],
  [['--contexts=prod-{dead,east}', '--exit-zero'], 0],
])('%j exits with %i', async ([args, code], { expect }) => {
  expect((await diagnose(...args)).code).toBe(code);
});

test('the metrics of an unreachable cluster say only that it was not scanned', async () => {
  const { stdout } = await diagnose('--contexts=prod-*', '-oprometheus');
  expect(stdout.match(/^.*prod-dead.*$/gm)).toEqual(['stuckctl_scan_complete{context="prod-dead"} 0']);
  expect(stdout).toContain('stuckctl_scan_complete{context="prod-eu/west"} 1');
});

test('audit takes several clusters too', async () => {
  await east.apply({
    ...stuck,
    metadata: {
      namespace: stuck.namespace,
      name: 'live',
      finalizers: (await east.get(stuck)).metadata.finalizers,
    },
  });
  const { code, stdout } = await fleet('audit', '--contexts=prod-*');
  expect(code).toBe(2);
  expect(stdout).toMatch(
    /prod-dead +error[\s\S]*prod-east +hazard +\d+ +controller-down.*\nprod-eu\/west +clean/,
  );
});

test.concurrent.for([
  [['diagnose', '--contexts=prod-[a'], /not a valid glob/],
  [['audit', '--contexts=porod-*'], /no context matches "porod-\*"/],
  [['diagnose', '--contexts=*', '-ojunit'], /supports only one cluster/],
  [['diagnose', '--contexts=*', '--context=mute'], /cannot be used with/],
  [['unblock', '--contexts=*'], /unknown option/],
])('%j is a short error', async ([args, message], { expect }) => {
  const { code, stdout, stderr } = await fleet(...args);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(message);
  expect(stderr.trim().split('\n').length).toBeLessThan(4);
});

describe('stuckctl.io/ignore', () => {
  const ignore = (reason) => ({ metadata: { annotations: { 'stuckctl.io/ignore': reason } } });
  const json = async (cluster, ...args) => {
    const { code, stdout } = await cluster.stuckctl([...args, '--stuck-after=0s', '-ojson']);
    return { code, ...JSON.parse(stdout) };
  };

  test('on a namespace, keeps its objects listed, but out of the exit code and the metrics', async () => {
    const blocked = configMap('attic', 'heirloom', { metadata: { finalizers: ['example.net/keep'] } });
    await createNamespace(west, 'attic');
    await west.apply(blocked);
    await west.delete(blocked);
    expect((await json(west, 'diagnose')).code).toBe(2);
    await west.patch(namespace('attic'), ignore('case 4711'));
    expect(await json(west, 'diagnose')).toMatchObject({
      code: 0,
      objects: [{ state: 'stuck', ignored: 'case 4711' }],
    });
    const shown = async (format) =>
      (await west.stuckctl(['diagnose', '--stuck-after=0s', '-o', format])).stdout;
    expect(await shown('text')).toContain('Ignored: ConfigMap attic/heirloom ("case 4711").');
    expect(await shown('junit')).toContain('failures="0"');
    expect(await shown('prometheus')).not.toMatch(/^stuckctl_stuck_objects/m);
  });

  test('--retain-volumes still retains the disk of an ignored PVC', async () => {
    const { claim, volume } = await diskInUse(west, 'cellar', ignore('known').metadata);
    await west.delete(claim);
    const { code, steps } = await json(west, 'unblock', '-n=cellar', '--yes', '--retain-volumes');
    expect([code, steps.length]).toEqual([0, 1]);
    expect((await west.get(volume)).spec.persistentVolumeReclaimPolicy).toBe('Retain');
    expect((await json(west, 'unblock', '-n=cellar', '--yes')).notes.join()).toContain('cellar/data');
  });

  test('a cause key that matches nothing does not report a stuck target as clean', async () => {
    const { code, notes } = await json(east, 'unblock', ...scenario.targets, '--cause=000000', '--yes');
    expect([code, notes]).toEqual([2, [expect.stringContaining('No cause in scope matches 000000')]]);
  });

  test('unblock skips an ignored object, even if it blocks a namespace, unless it is named', async () => {
    await east.patch(stuck, ignore('being migrated'));
    const mark = east.audit.mark();
    const only = ['-l', 'kubernetes.io/metadata.name', '--yes', '--timeout=1s'];
    expect(
      await json(east, 'unblock', `--cause=controller-down`, '-n', stuck.namespace, '--yes', '--timeout=1s'),
    ).toMatchObject({ steps: [] });
    await east.delete({ ...stuck, name: 'live' });
    await east.patch({ ...stuck, name: 'live' }, { metadata: { finalizers: null } });
    await east.delete(namespace(stuck.namespace));
    expect(
      (await json(east, 'unblock', 'ns', ...only)).steps
        .flatMap(({ changes }) => changes)
        .filter(({ action }) => action === 'scale'),
    ).toEqual([]);
    expect(
      east.audit.writes(mark).filter(({ verb, resource }) => verb === 'patch' && resource === 'deployments'),
    ).toEqual([]);
    expect((await json(east, 'unblock', ...scenario.targets, '--yes')).code).toBe(0);
    await east.waitGone(stuck);
  });
});
