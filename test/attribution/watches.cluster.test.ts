import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { createApiServer } from '../cluster/control-plane/api-server.ts';
import { writeKubeconfig } from '../cluster/control-plane/kubeconfig.ts';
import { createNamespace, withMetadata } from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { lease } from '../cluster/manifests/lease.ts';
import { createManaged, defineOperator } from '../cluster/operator/operator.ts';
import { slowly } from '../cluster/operator/sample.ts';
import { until } from '../cluster/wait.ts';
import { causesOf } from '../diagnosis/verdict.ts';
import { withProxy } from '../faults/proxy.ts';

const FINALIZER = 'example.org/cleanup';
const types = ['Orphan', 'Remote', 'Skewed', 'Moved'].map((kind) =>
  customType(`${kind.toLowerCase()}.example.com`, kind),
);
const [orphan, remote] = types.map((type) =>
  type.named('one', 'shop', { metadata: { finalizers: [FINALIZER] } }),
);
const [skewed, moved] = types.slice(2).map((type) => type.named('one', 'shop'));
const operatorFor = (type, name) =>
  defineOperator({ namespace: name, name, manager: name, controllers: [{ type, finalizer: FINALIZER }] });
const [skewer, mover] = [operatorFor(types[2], 'skewd'), operatorFor(types[3], 'moved')];

let cluster = null;
let second = null;
let balanced = null;
let settledAt = 0;

async function verdictOn(object, kubeconfig, flags = ['--stuck-after=0s']) {
  const { stdout } = await cluster.stuckctl(['diagnose', '-ojson', ...flags], { kubeconfig });
  const report = JSON.parse(stdout);
  const verdicts = causesOf(report, object).map(
    ({ code, confidence, attribution }) => `${code} ${confidence} ${attribution.rule}`,
  );
  return { report, verdict: verdicts.join() };
}

/** Keeps a watch open as the admin, as a controller on a laptop does. */
async function watching(api, type, work, query = '') {
  const path = `/apis/${type.apiVersion}/namespaces/shop/${type.crd.spec.names.plural}`;
  // A server fills its cache of a custom type on first use. Until then it refuses watches, and closes any that
  // start at an earlier resourceVersion.
  const stream = await until('the server to accept a watch', async () => {
    const opened = await api.open('GET', `${path}?watch=true&resourceVersion=0${query}`);
    return opened.resume().statusCode === 200 && opened;
  });
  try {
    const result = await work();
    expect(stream.complete, 'the watch has ended').toBe(false);
    return result;
  } finally {
    stream.on('error', () => {}).destroy();
  }
}

/** Starts a round-robin TCP load balancer, and returns a kubeconfig for it. */
async function balance(urls) {
  let turn = 0;
  const server = createServer((socket) => {
    const upstream = connect(Number(new URL(urls[turn++ % urls.length]).port), '127.0.0.1');
    for (const each of [socket, upstream])
      each.on('error', () => {}).on('close', () => [socket, upstream].map((end) => end.destroy()));
    socket.pipe(upstream).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cluster.onStop(() => void server.close());
  const url = `https://127.0.0.1:${server.address().port}`;
  return writeKubeconfig(
    { directory: cluster.directory, url, ca: cluster.authority.cert },
    { token: cluster.apiServer.tokens.admin },
  );
}

beforeAll(async () => {
  cluster = await startCluster({ crds: types.map(({ crd }) => crd) });
  await createNamespace(cluster, 'shop');
  await cluster.apply(orphan, remote);
  await Promise.all([orphan, remote].map((object) => cluster.delete(object)));
});
afterAll(() => cluster?.stop());

test("in a CRD's first minute, one watch proves nothing", async () => {
  const young = customType('young.example.com', 'Young');
  const object = young.named('one', 'shop', { metadata: { finalizers: [FINALIZER] } });
  await cluster.apply(young.crd);
  await cluster.waitCondition(young.crd, 'Established');
  await cluster.apply(object);
  await cluster.delete(object);
  const { verdict } = await watching(cluster, young, () => verdictOn(object));
  expect(verdict).toMatch(/^(controller-missing possible no-proof|unknown possible sign-of-life)$/);
});

describe('behind two API servers', () => {
  beforeAll(async () => {
    const directory = join(cluster.directory, 'second');
    mkdirSync(directory);
    const { binaries, goRuntime, authority, etcd, apiServer } = cluster;
    second = await createApiServer({
      binaries,
      directory,
      goRuntime,
      authority,
      etcd,
      tokens: apiServer.tokens,
    });
    cluster.onStop(second.stop);
    cluster.onStop(second.api.close);
    await second.start();
    settledAt = Date.now() + 60_000;
    balanced = await balance([cluster.url, second.url]);
    await Promise.all([skewer.install(cluster), mover.install(cluster)]);
    await createManaged(cluster, [skewed, moved]);
    await cluster.patch(moved, { spec: slowly });
    await cluster.delete(moved);
  });

  test('a Lease holder with a slow clock is running while it renews, and missing once it stops', async () => {
    const blind = await cluster.userKubeconfig('blind', {
      rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }],
    });
    await skewer.uninstall(cluster, []);
    await cluster.delete(skewed);
    const outside = cluster.connect({ token: cluster.apiServer.tokens.harness, manager: 'skewd' });
    const renew = () => {
      const renewTime = new Date(Date.now() - 600_000).toISOString().replace('Z', '000Z');
      return outside.patch(skewer.lease, { spec: { holderIdentity: 'laptop_1', renewTime } });
    };
    await renew();
    const timer = setInterval(renew, 1000);
    const { verdict, report } = await verdictOn(skewed, blind).finally(() => clearInterval(timer));
    expect(verdict).toBe('unknown possible sign-of-life');
    expect(report.coverage.complete).toBe(true);
    expect((await verdictOn(skewed, blind)).verdict).toBe('controller-missing possible not-all-read');
    outside.close();
  });

  test.for([-600, 600])("a gateway's Date header that is %i s off changes no age", async (seconds) => {
    const dated = async ({ forward, response }) => {
      const { status, headers, body } = await forward();
      response
        .writeHead(status, { ...headers, date: new Date(Date.now() + seconds * 1000).toUTCString() })
        .end(body);
    };
    const { report } = await withProxy(
      cluster,
      () => dated,
      ({ kubeconfig }) => verdictOn(orphan, kubeconfig, ['--stuck-after=1s']),
    );
    const deleted = Date.parse((await cluster.get(orphan)).metadata.deletionTimestamp);
    expect(Date.parse(report.source.observedAt)).toBeGreaterThan(deleted);
    expect(Date.parse(report.source.observedAt)).toBeLessThan(Date.now() + 2000);
    expect(causesOf(report, orphan)).toHaveLength(1);
    expect(report.causes.filter(({ code }) => code === 'controller-down')).toEqual([]);
  });

  describe('once the watch counts have settled', () => {
    beforeAll(() => sleep(Math.max(0, settledAt - Date.now())));

    test('a type that only the garbage collector watches has no controller', async () => {
      expect((await verdictOn(orphan, balanced)).verdict).toBe('controller-missing confirmed unwatched');
    });

    test.for(['first', 'second'])('a watch on the %s server is a sign of life', async (which) => {
      const { verdict, report } = await watching(which === 'first' ? cluster : second.api, types[1], () =>
        verdictOn(remote, balanced),
      );
      expect(verdict).toBe('unknown possible sign-of-life');
      expect(causesOf(report, orphan)).toMatchObject([{ confidence: 'confirmed' }]);
    });

    test('a watch on one object by name proves neither that a controller runs nor that it is missing', async () => {
      const { verdict } = await watching(
        cluster,
        types[1],
        () => verdictOn(remote, balanced),
        '&fieldSelector=metadata.name%3Done',
      );
      expect(verdict).toBe('controller-missing possible watched-by-name');
    });

    test('a snapshot keeps the counts, and --why shows the reasoning', async () => {
      const file = join(cluster.directory, 'counts.json');
      await cluster.stuckctl(['snapshot', file], { kubeconfig: balanced });
      const { stdout } = await cluster.stuckctl([
        'diagnose',
        'orphan/one',
        '-n',
        'shop',
        '--from',
        file,
        '--why',
        '--stuck-after=0s',
      ]);
      expect(stdout).toMatch(/Decided by +unwatched: /);
    });

    test('a reinstall within --stuck-after keeps the finalizer for its controller', async () => {
      await mover.uninstall(cluster, []);
      const mark = cluster.audit.mark();
      const args = [
        'unblock',
        'moveds.moved.example.com/one',
        '-n',
        'shop',
        '--yes',
        '--max-risk=skip-cleanup',
        '--stuck-after=40s',
      ];
      const run = cluster.spawnStuckctl(args);
      // The plan has the same sentence as an indented warning, before the wait begins.
      await until('the run to wait', () =>
        /^Waiting \S+ in case the operator/m.test(run.output.stdout + run.output.stderr),
      );
      await cluster.patch(moved, { spec: { drainSeconds: 0 } });
      await mover.install(cluster);
      expect((await run.done).code).toBe(0);
      expect(cluster.audit.writes(mark)).toEqual([]);
    });

    test("if one API server's metrics were not read, a low count proves nothing", async () => {
      const labels = { 'apiserver.kubernetes.io/identity': 'kube-apiserver' };
      const leases = ['apiserver-b', 'apiserver-c', 'apiserver-d'].map((name) =>
        withMetadata(lease('kube-system', name, 'other', 3600), { labels }),
      );
      await cluster.apply(...leases);
      expect((await verdictOn(orphan, balanced)).verdict).toBe('controller-missing possible no-proof');
      await Promise.all(leases.map((each) => cluster.delete(each)));
    });

    test('in the first minute of a new kube-controller-manager, one watch proves nothing', async () => {
      await cluster.controllerManager.restart();
      const { verdict, report } = await verdictOn(orphan, balanced);
      expect(verdict).toBe('controller-missing possible no-proof');
      expect(JSON.stringify(causesOf(report, orphan))).toContain('kube-controller-manager has just started');
    });
  });
});
