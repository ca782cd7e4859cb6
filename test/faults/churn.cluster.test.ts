import { afterAll, beforeAll, expect, test } from 'vitest';
import { ownerReference } from '../cluster/api/ref.ts';
import { startCluster } from '../cluster/cluster.ts';
import { configMap, createNamespace, manifest, namespace, pod } from '../cluster/manifests/core.ts';
import { customType, establish } from '../cluster/manifests/custom-type.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import { sleep, until } from '../cluster/wait.ts';
import { diagnose, stuckIn } from './run.ts';

const runs = process.env.STUCKCTL_TEST_THOROUGH ? 100 : 6;
const project = sampleProject('busy', 'Task');
const stop = new AbortController();
let cluster = null;
let churning = null;
let rounds = 0;

/** Each function creates and deletes objects. Most reuse names, so a later read often finds a recreated object. */
const lifecycles = {
  async task(round) {
    const task = project.object(`task-${round % 2}`, { drainSeconds: 1 });
    await cluster.create(task);
    await cluster.waitFor(task, ({ metadata }) => metadata.finalizers);
    await remove(task);
  },
  async claim(round) {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const claim = manifest('v1', 'PersistentVolumeClaim', 'busy', `claim-${round % 2}`, { spec });
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: claim.metadata.name } }];
    const user = pod('busy', `user-${round}`, { volumes, terminationGracePeriodSeconds: 1 });
    await cluster.apply(claim, user);
    await cluster.delete(claim);
    await remove(user);
    await cluster.waitGone(claim);
  },
  async unusedClaim() {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    await remove(await cluster.create(manifest('v1', 'PersistentVolumeClaim', 'busy', 'unused', { spec })));
  },
  async family(round) {
    const owner = await cluster.create(configMap('busy', 'owner'));
    const metadata = { ownerReferences: [ownerReference(owner)] };
    await cluster.apply([1, 2, 3].map((child) => configMap('busy', `child-${round}-${child}`, { metadata })));
    await remove(owner, { propagationPolicy: round % 2 ? 'Foreground' : 'Background' });
  },
  async namespace(round) {
    await cluster.apply(namespace(`brief-${round}`), configMap(`brief-${round}`, 'settings'));
    await remove(namespace(`brief-${round}`));
  },
  async type(round) {
    // A CRD that is recreated just after its list got a 404 is rightly a gap, so these names are never reused.
    const type = customType(`brief-${round}.example.com`, 'Whim');
    await establish(cluster, [type.crd]);
    await cluster.create(type.named('only', 'busy'));
    await remove(type.crd);
    await sleep(2000, stop.signal);
  },
};

async function remove(object, options) {
  await cluster.delete(object, options);
  await until('a deletion', async () => stop.signal.aborted || !(await cluster.exists(object)));
}

beforeAll(async () => {
  cluster = await startCluster({ crds: project.crds });
  await Promise.all([project.install(cluster), createNamespace(cluster, 'busy')]);
  churning = Promise.allSettled(
    Object.values(lifecycles).map(async (lifecycle) => {
      for (let round = 0; !stop.signal.aborted; round++, rounds++) {
        await lifecycle(round);
        await sleep(30);
      }
    }),
  );
  await until('the churn to start', () => rounds > 10);
});

afterAll(async () => {
  stop.abort();
  const results = await churning;
  await cluster?.stop();
  expect(results.filter(({ status }) => status === 'rejected')).toEqual([]);
});

test.concurrent(`${runs} runs in a row find nothing stuck`, { timeout: runs * 60_000 }, async () => {
  let progressing = 0;
  for (let done = 0; done < runs; done++) {
    const { code, report, stderr } = await diagnose(cluster.kubeconfig, '--stuck-after=60s');
    expect([stderr, report.coverage.gaps, stuckIn(report), report.causes, code]).toEqual(['', [], [], [], 0]);
    progressing += report.objects.length;
  }
  expect(progressing).toBeGreaterThan(0);
});

test.concurrent(`${runs} runs that examine every deletion find no stale cache`, {
  timeout: runs * 60_000,
}, async () => {
  const found = [];
  for (let done = 0; done < runs; done++) {
    const { report, stderr } = await diagnose(cluster.kubeconfig);
    expect(stderr).toBe('');
    const alarms = report.causes.filter(({ code }) => ['stale-cache', 'controller-missing'].includes(code));
    found.push(...report.coverage.gaps, ...alarms.map(({ summary }) => summary));
  }
  expect(found).toEqual([]);
});
