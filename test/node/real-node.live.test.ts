import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, openSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { createNamespace, manifest, namespace, pod, secret } from '../cluster/manifests/core.ts';
import { until } from '../cluster/wait.ts';
import { CNI_ERROR } from './parts/cni.ts';
import { isReady, node } from './parts/kubelet.ts';
import { startRealNode } from './real-node.ts';
import { claimSpec, container, exec, podWithFile, waitRunning, writeFile } from './workloads.ts';

/** After a repair, the kubelet may back off for two minutes before it tries again. */
const AFTER_BACK_OFF = 600_000;

let cluster = null;
beforeAll(async () => {
  cluster = await startRealNode();
});
afterAll(() => cluster?.stop());

async function stuckctl(...args) {
  const { code, stdout, stderr } = await cluster.stuckctl([...args, '-o', 'json']);
  if (!stdout) throw new Error(`stuckctl ${args.join(' ')} exited with ${code}: ${stderr}`);
  return { code, output: stdout + stderr, ...JSON.parse(stdout) };
}

const diagnose = (name) => stuckctl('diagnose', '-n', name, '--stuck-after', '0s');
const codes = ({ causes }) => causes.map(({ code }) => code);

/** Reads the PVC's file from a new pod. The old pod's mount would prove nothing about the PVC. */
async function readInNewPod(app) {
  await cluster.delete(app.pod);
  await cluster.waitGone(app.pod);
  await cluster.apply(app.pod);
  await waitRunning(cluster, app.pod);
  return exec(cluster, app.pod, 'find /data -name file -exec cat {} +');
}

const waitContainerExited = (target) =>
  cluster.waitFor(target, ({ status }) => status.containerStatuses[0].state.terminated);

describe.concurrent('on a healthy node', () => {
  test('without rescue, the file on a deleted PVC is lost', async ({ expect }) => {
    const app = await podWithFile(cluster, 'unrescued');
    await cluster.delete(app.claim);
    expect((await diagnose('unrescued')).disksAtRisk).toMatchObject([{ volume: app.volume.metadata.name }]);

    await cluster.delete(app.pod);
    await cluster.waitGone([app.claim, app.volume]);
    expect(existsSync(app.volume.spec.local.path)).toBe(false);
    await cluster.apply(app.claim);
    expect(await readInNewPod(app)).toBe('');
  });

  test('rescue of a PVC keeps its file, and its pod running', async ({ expect }) => {
    const app = await podWithFile(cluster, 'claim');
    await cluster.delete(app.claim);

    const rescue = await stuckctl('rescue', 'pvc/data', '-n', 'claim', '--yes', '--timeout', '10m');
    expect(rescue, rescue.output).toMatchObject({ code: 0, objects: [{ result: 'rescued' }] });
    const { metadata, status } = await cluster.get(app.pod);
    expect([metadata.uid, status.containerStatuses[0].restartCount]).toEqual([app.podUid, 0]);
    await exec(cluster, app.pod, 'printf " and more" >>/data/file');
    expect(await readInNewPod(app)).toBe(`${app.text} and more`);
  });

  test('rescue of a PV keeps its file when its PVC was deleted too', async ({ expect }) => {
    const app = await podWithFile(cluster, 'volume');
    await cluster.delete(app.volume);
    await cluster.delete(app.claim);

    const rescue = await stuckctl('rescue', `pv/${app.volume.metadata.name}`, '--yes', '--timeout', '10m');
    expect(rescue.code, rescue.output).toBe(0);
    expect(await readInNewPod(app)).toBe(app.text);
    expect((await cluster.get(app.volume)).metadata.deletionTimestamp).toBeUndefined();
  });

  test('the printed commands alone restore a namespace, with its file and its Secret', async ({ expect }) => {
    const password = randomUUID();
    const labels = { app: 'ledger' };
    const volumes = [
      { name: 'login', secret: { secretName: 'login' } },
      { name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: claimSpec } } },
    ];
    const statefulSet = manifest('apps/v1', 'StatefulSet', 'books', 'ledger', {
      spec: {
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: {
            // The container ignores SIGTERM, so it blocks the namespace until the test ends it, even on a slow machine.
            containers: [
              {
                ...container('data', 'login', 'scratch'),
                command: ['sh', '-c', 'until [ -e /tmp/end ]; do sleep 1; done'],
              },
            ],
            terminationGracePeriodSeconds: 900,
            volumes,
          },
        },
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec }],
      },
    });
    const ledger = pod('books', 'ledger-0');
    await createNamespace(cluster, 'books');
    await cluster.apply(secret('books', 'login', { password }), statefulSet);
    await waitRunning(cluster, ledger);
    const text = await writeFile(cluster, ledger, '/data/file');

    await cluster.delete(namespace('books'));
    await cluster.waitTerminating(ledger);
    const rescue = await stuckctl('rescue', 'ns/books', '--yes');
    expect(rescue.code, rescue.output).toBe(0);
    await exec(cluster, ledger, '(sleep 2; touch /tmp/end) >/dev/null 2>&1 &');
    await cluster.waitGone(ledger);
    // Without a write, the namespace controller may sleep for half of the grace period.
    await cluster.kubectl('annotate', 'namespace', 'books', 'example.com/wake=now');
    await cluster.waitGone(namespace('books'));

    const env = { PATH: `${dirname(cluster.binaries.kubectl)}:${process.env.PATH}`, KUBECACHEDIR: tmpdir() };
    for (const command of rescue.objects
      .flatMap(({ advice }) => advice)
      .flatMap(({ commands = [] }) => commands)) {
      const { code, stderr } = await cluster.run('bash', ['-c', command], { env });
      expect(code, `${command}\n${stderr}`).toBe(0);
    }
    await waitRunning(cluster, ledger);
    expect(await exec(cluster, ledger, 'cat /data/file')).toBe(text);
    expect(await exec(cluster, ledger, 'cat /login/password')).toBe(password);
    await writeFile(cluster, ledger, '/scratch/file');

    const forms = [password, btoa(password)].flatMap((form) => ['-e', form]);
    const leaks = await cluster.run('grep', ['-rlF', ...forms, cluster.stateHome]);
    expect(leaks).toMatchObject({ code: 1, stdout: '' });
    expect(rescue.output).not.toMatch(new RegExp(`${password}|${btoa(password)}`));
  });

  test('a busy mount is a kubelet-error, and the file survives', async ({ expect }) => {
    const app = await podWithFile(cluster, 'busy', { terminationGracePeriodSeconds: 1 });
    const mount = `/var/lib/kubelet/pods/${app.podUid}/volumes/kubernetes.io~local-volume/${app.volume.metadata.name}`;
    const holder = openSync(`${mount}/file`, 'r');
    await cluster.delete(app.pod);
    await waitContainerExited(app.pod);

    // A failed unmount creates no Event, so only the delay distinguishes it from a slow one.
    const report = await until(
      'a known cause',
      async () => {
        const found = await diagnose('busy');
        return codes(found).some((code) => code !== 'unknown') && found;
      },
      600_000,
    ).finally(() => closeSync(holder));
    expect(codes(report), report.output).toEqual(['kubelet-error']);
    expect(report.output).not.toMatch(/still running/);

    await cluster.waitGone(app.pod, AFTER_BACK_OFF);
    expect(await readInNewPod(app)).toBe(app.text);
  });

  test('a failed network teardown is a kubelet-error, even within the grace period', async ({ expect }) => {
    const app = await podWithFile(cluster, 'network', { terminationGracePeriodSeconds: 3600 });
    const repair = cluster.cni.failTeardown('network');
    await cluster.delete(app.pod);
    await until('the teardown to fail again', async () => {
      const query = { namespace: 'network', fieldSelector: 'reason=FailedKillPod' };
      const events = await cluster.list({ apiVersion: 'v1', kind: 'Event' }, query);
      return events.some(({ count }) => count > 1);
    });

    const report = await diagnose('network').finally(repair);
    expect([report.code, codes(report)], report.output).toEqual([2, ['kubelet-error']]);
    expect(JSON.stringify(report.causes)).toContain(CNI_ERROR);
    await cluster.waitGone(app.pod, AFTER_BACK_OFF);
  });

  test('a pod that is still stopping within the same grace period is not stuck', async ({ expect }) => {
    const containers = [{ ...container('data'), command: ['sleep', 'inf'] }];
    const app = await podWithFile(cluster, 'stopping', { containers, terminationGracePeriodSeconds: 3600 });
    await cluster.delete(app.pod);

    const report = await diagnose('stopping');
    expect(report, report.output).toMatchObject({ code: 0, causes: [], objects: [{ state: 'progressing' }] });
    expect(await exec(cluster, app.pod, 'cat /data/file')).toBe(app.text);
  });
});

test('a stopped container runtime is a kubelet-error, not an unreachable node', async ({ expect }) => {
  const app = await podWithFile(cluster, 'runtime', { terminationGracePeriodSeconds: 1 });
  await cluster.containerd.stop();
  await cluster.delete(app.pod);
  await cluster.waitFor(node, (found) => !isReady(found));

  const report = await diagnose('runtime').finally(cluster.containerd.start);
  expect([report.code, codes(report)], report.output).toEqual([2, ['kubelet-error']]);
  expect(JSON.stringify(report.causes)).toMatch(/container runtime is down/);

  await cluster.waitGone(app.pod, AFTER_BACK_OFF);
  expect(await readInNewPod(app)).toBe(app.text);
});
