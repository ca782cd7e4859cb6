import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, vi } from 'vitest';
import { startCluster } from '../../cluster/cluster.ts';
import { manifest } from '../../cluster/manifests/core.ts';
import { sleep, until } from '../../cluster/wait.ts';
import { pass, withProxy } from '../../faults/proxy.ts';
import { run } from '../../faults/run.ts';

// The one control plane of rescue.cluster.test.ts and the files that it imports, and the ways to run rescue on it.

// Most of a case is waiting, for a controller or for a second look at one.
vi.setConfig({ maxConcurrency: 12 });

/** Each file adds its CRDs as it is loaded. */
export const crds = [];
export let cluster = null;

/** The controller manager exits if it cannot renew its Lease for 10 s, and twelve scans at once slow the API server. */
const controllerManagerFlags = ['--leader-elect-renew-deadline=2m', '--leader-elect-lease-duration=3m'];

beforeAll(async () => {
  cluster = await startCluster({ crds, controllerManagerFlags });
});
afterAll(() => cluster?.stop());

export const stateOf = (name) => ({ XDG_STATE_HOME: join(cluster.stateHome, name) });
export const filesOf = (name) =>
  readdirSync(stateOf(name).XDG_STATE_HOME, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
export const textOf = (paths) => paths.map((path) => readFileSync(path, 'utf8')).join('\n');

/** `inject` sees each call before the server does. */
export function rescue(name, args, inject = () => undefined) {
  return withProxy(cluster, inject, async ({ kubeconfig, calls }) => {
    const { code, stdout, stderr } = await run(kubeconfig, ['rescue', '-ojson', ...args], stateOf(name));
    const outcome = stdout ? JSON.parse(stdout) : { objects: [] };
    const advice = outcome.objects.flatMap((object) => object.advice);
    return {
      ...{ code, stderr, outcome },
      results: outcome.objects.map(({ result }) => result),
      said: advice.map(({ text }) => text).join(' '),
      commands: advice.flatMap(({ commands = [] }) => commands),
      writes: calls
        .filter(({ verb, response }) => verb === 'write' && response.statusCode < 300)
        .map(({ method, type }) => `${method} ${type}`),
    };
  });
}

/** Does `work` once, just before the server gets the first write that matches. */
export function before(method, type, work) {
  let done = null;
  return async (call) => {
    if (call.verb !== 'write' || call.method !== method || !call.type.startsWith(type)) return;
    done ??= work();
    await done;
  };
}

export const direct = (name, args) => run(cluster.kubeconfig, ['rescue', '-ojson', ...args], stateOf(name));
export const doneIn = (steps) =>
  steps.flatMap(({ changes }) => changes).filter(({ status }) => status === 'done');
export const podsGone = ({ operator }) =>
  until(
    'its pods to go',
    async () =>
      (await cluster.list({ apiVersion: 'v1', kind: 'Pod' }, { namespace: operator.namespace })).length === 0,
  );
export const history = async (name, ...args) => (await run('', ['history', ...args], stateOf(name))).stdout;

export const policyOf = async (volume) => (await cluster.get(volume)).spec.persistentVolumeReclaimPolicy;

export async function limit(namespace, name, hard) {
  const quota = await cluster.apply(manifest('v1', 'ResourceQuota', namespace, name, { spec: { hard } }));
  await cluster.waitFor(quota, ({ spec, status }) =>
    Object.keys(hard).every((key) => status.used?.[key] && status.hard[key] === spec.hard[key]),
  );
  // The API server learns of it by a watch.
  await sleep(300);
  return quota;
}

export async function shell(command) {
  const env = {
    PATH: `${join(cluster.binaries.kubectl, '..')}:${process.env.PATH}`,
    KUBECACHEDIR: join(cluster.directory, 'cache'),
  };
  const { code, stderr } = await cluster.run('sh', ['-c', command], { env });
  expect(code, stderr).toBe(0);
}

/** For `inject`: the server refuses the call. */
export function asNobody(call) {
  call.headers['impersonate-user'] = 'nobody';
  return pass(call);
}
