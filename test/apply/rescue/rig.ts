import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, vi } from 'vitest';
import { startCluster } from '../../cluster/cluster.ts';
import { manifest } from '../../cluster/manifests/core.ts';
import { sleep, until } from '../../cluster/wait.ts';
import { pass, withProxy } from '../../faults/proxy.ts';
import { run } from '../../faults/run.ts';

// The control plane shared by rescue.cluster.test.ts and the files that it imports, and helpers that run rescue on it.

// The tests mostly wait, for a controller or for a second check of its health.
vi.setConfig({ maxConcurrency: 12 });

/** Each file adds its CRDs as it is loaded. */
export const crds = [];
export let cluster = null;

/** kube-controller-manager exits if it cannot renew its Lease for 10 s, and twelve scans at once slow the API server. */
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

/** Runs rescue through a proxy. `inject` sees each call before the API server does. */
export function rescue(name, args, inject = () => undefined) {
  return withProxy(cluster, inject, async ({ kubeconfig, calls }) => {
    const { code, stdout, stderr } = await run(kubeconfig, ['rescue', '-ojson', ...args], stateOf(name));
    const outcome = stdout ? JSON.parse(stdout) : { objects: [] };
    const advice = outcome.objects.flatMap((object) => object.advice);
    return {
      ...{ code, stderr, outcome },
      results: outcome.objects.map(({ result }) => result),
      adviceText: advice.map(({ text }) => text).join(' '),
      commands: advice.flatMap(({ commands = [] }) => commands),
      writes: calls
        .filter(({ verb, response }) => verb === 'write' && response.statusCode < 300)
        .map(({ method, type }) => `${method} ${type}`),
    };
  });
}

/** Returns an `inject` that runs `work` once, just before the API server gets the first matching write. */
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
export const waitPodsDeleted = ({ operator }) =>
  until(
    "the operator's pods to be deleted",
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
  // The API server's quota admission learns of the change through a watch.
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

/** For `inject`: forwards the call as a user with no permissions, so that the API server refuses it. */
export function asNobody(call) {
  call.headers['impersonate-user'] = 'nobody';
  return pass(call);
}
