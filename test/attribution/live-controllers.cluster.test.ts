import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { WATCH_SETTLE_MS } from '../../src/attribution/watches.ts';
import { startCluster } from '../cluster/cluster.ts';
import { createNamespace, deployment, manifest, serviceAccount } from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { binding, controllerRules, role } from '../cluster/manifests/rbac.ts';
import { until } from '../cluster/wait.ts';
import { diagnose, unblock } from '../diagnosis/commands.ts';
import { causesOf } from '../diagnosis/verdict.ts';

// Live controllers that have no watch, or whose watch is hidden. Each has a twin whose controller is missing. Every
// object has its own namespace, and wildcard roles are bound only there, so that the cases do not affect each other.

const FINALIZER = 'works.example.org/cleanup';
const FLAGS = ['-A', '--yes', '--max-risk=skip-cleanup', '--timeout=30s'];
const everything = (...verbs) => [{ apiGroups: ['*'], resources: ['*'], verbs }];
const container = (name) => ({ name: 'main', image: `registry.example/${name}:1` });

let cluster = null;
const clients = new Map();

/** A client that writes under this field manager. */
function writer(manager) {
  if (!clients.has(manager)) {
    clients.set(manager, cluster.connect({ token: cluster.apiServer.tokens.harness, manager }));
    cluster.onStop(clients.get(manager).close);
  }
  return clients.get(manager);
}

/** A live controller's object and its twin, each of a type of its own. */
function pairOf(kind, twinKind) {
  const [live, twin] = [kind, twinKind].map((each) => {
    const namespace = each.toLowerCase();
    const type = customType(`${namespace}.example.org`, each);
    return { namespace, type, manager: `${namespace}-agent`, object: type.named('one', namespace) };
  });
  return { live, twin };
}

const ROUTE = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress' };
function routeIn(namespace) {
  const spec = { defaultBackend: { service: { name: 'web', port: { number: 80 } } } };
  const object = manifest(ROUTE.apiVersion, ROUTE.kind, namespace, 'one', { spec });
  return { namespace, manager: `${namespace}-router`, object };
}

/** Creates a ServiceAccount in the first side's namespace, with these rules in the namespace of each side. */
async function accountFor(name, rules, ...sides) {
  const account = serviceAccount(sides[0].namespace, name);
  const roles = sides.map(({ namespace }) => role(namespace, name, rules));
  await cluster.apply(
    account,
    roles,
    roles.map((each) => binding(name, each, account)),
  );
}

async function run({ namespace }, name, { account = name, kind = 'Deployment' } = {}) {
  const workload = {
    ...deployment(namespace, name, { container: container(name), serviceAccountName: account }),
    kind,
  };
  await cluster.apply(workload);
  await cluster.waitFor(workload, ({ status }) => status.readyReplicas > 0);
  return workload;
}

async function schedule(side, when) {
  await accountFor('sweep', everything('*'), side);
  const spec = { serviceAccountName: 'sweep', restartPolicy: 'Never', containers: [container('sweep')] };
  const cronJob = manifest('batch/v1', 'CronJob', side.namespace, 'sweep', {
    spec: { schedule: when, jobTemplate: { spec: { template: { spec } } } },
  });
  await cluster.apply(cronJob);
  return cronJob;
}

async function watch(path) {
  const stream = await until('the server to accept a watch', async () => {
    const opened = await cluster.open('GET', `${path}?watch=true&resourceVersion=0`);
    return opened.resume().statusCode === 200 && opened;
  });
  cluster.onStop(() => void stream.on('error', () => {}).destroy());
}

/** Waits for the next second. Timestamps are truncated to seconds, so an earlier write would not count as later. */
async function secondAfterDeletion({ object }) {
  const deleted = Date.parse((await cluster.get(object)).metadata.deletionTimestamp);
  await until('the next second', () => Date.now() >= deleted + 1000);
}

/** `install` runs before the objects are created, and `act` once they are Terminating. */
const kinds = [
  {
    name: 'a CronJob between its runs',
    rule: 'not-ruled-out',
    ...pairOf('Kiln', 'Oven'),
    async act({ live, twin }) {
      cluster.kubelet.images.set(container('sweep').image, { state: 'completed' });
      await schedule(live, '0 3 29 2 *');
      // The twin has a CronJob too, which runs and does not remove the finalizer.
      await secondAfterDeletion(twin);
      const other = await schedule(twin, '* * * * *');
      await until(
        'a run to succeed',
        async () => (await cluster.get(other)).status?.lastSuccessfulTime,
        80_000,
      );
      await cluster.patch(other, { spec: { suspend: true } });
    },
  },
  {
    name: 'a poller that is not allowed to watch',
    rule: 'not-ruled-out',
    ...pairOf('Loom', 'Spindle'),
    async install({ live, twin }) {
      await accountFor('tidy', everything('get', 'list', 'patch'), live);
      await accountFor('tidy', everything('*'), twin);
      await Promise.all([run(live, 'tidy'), run(twin, 'tidy')]);
    },
  },
  {
    name: 'a poller outside the cluster, which writes to another object',
    rule: 'sign-of-life',
    ...pairOf('Buoy', 'Beacon'),
    async install({ live, twin }) {
      for (const { type, namespace, manager } of [live, twin])
        await writer(manager).create(type.named('other', namespace));
    },
    async act({ live, twin }) {
      await secondAfterDeletion(live);
      const touch = ({ type, namespace }, manager) =>
        writer(manager).patch(type.named('other', namespace), { metadata: { labels: { seen: 'yes' } } });
      await Promise.all([touch(live, live.manager), touch(twin, 'kubectl-label')]);
    },
  },
  {
    name: 'a second install on a built-in kind',
    rule: 'not-ruled-out',
    live: routeIn('north'),
    twin: routeIn('south'),
    async install({ live, twin }) {
      for (const side of [live, twin]) {
        await accountFor(side.manager, controllerRules(ROUTE), side);
        side.first = await run(side, side.manager);
      }
      await accountFor('public', controllerRules(ROUTE), live);
      await run(live, 'public', { kind: 'StatefulSet' });
    },
    async act({ live, twin }) {
      for (const { first, namespace, manager } of [live, twin]) {
        await cluster.delete(first);
        const query = { namespace, labelSelector: `app=${manager}` };
        await until(
          'its pod to be deleted',
          async () => (await cluster.list({ apiVersion: 'v1', kind: 'Pod' }, query)).length === 0,
        );
      }
    },
  },
  {
    name: 'a controller outside the cluster, with an extra watch on podtemplates',
    rule: 'sign-of-life',
    ...pairOf('Sluice', 'Weir'),
    async act({ live: { type } }) {
      await watch('/api/v1/podtemplates');
      await watch(`/apis/${type.apiVersion}/${type.crd.spec.names.plural}`);
    },
  },
  {
    name: 'the 21st workload with a wildcard, which logs the object',
    rule: 'workload-found',
    ...pairOf('Quern', 'Mortar'),
    async install(kind) {
      cluster.kubelet.images.set(container('worker-30').image, {
        run: ({ log }) => Object.assign(kind, { log }),
      });
      await accountFor('worker', everything('*'), kind.live, kind.twin);
      const names = Array.from({ length: 21 }, (_, index) => `worker-${10 + index}`);
      await Promise.all(names.map((name) => run(kind.live, name, { account: 'worker' })));
    },
    async act({ live, log }) {
      await secondAfterDeletion(live);
      log(`level=info msg="draining ${live.namespace}/one"`);
    },
  },
  {
    name: 'a controller that has moved out of the cluster',
    rule: 'sign-of-life',
    ...pairOf('Ferry', 'Barge'),
    async install({ live, twin }) {
      for (const side of [live, twin]) {
        await accountFor(side.manager, controllerRules(side.type), side);
        side.first = await run(side, side.manager);
      }
    },
    async act({ live, twin }) {
      await Promise.all([live, twin].map(({ first }) => cluster.delete(first)));
      await watch(`/apis/${live.type.apiVersion}/${live.type.crd.spec.names.plural}`);
    },
  },
];
const sides = kinds.flatMap(({ live, twin }) => [live, twin]);
const moved = kinds.at(-1);

beforeAll(async () => {
  cluster = await startCluster({ crds: sides.flatMap(({ type }) => type?.crd ?? []) });
  const started = Date.now();
  await Promise.all(sides.map(({ namespace }) => createNamespace(cluster, namespace)));
  await Promise.all(
    kinds.map(async (kind) => {
      await kind.install?.(kind);
      for (const { object, manager } of [kind.live, kind.twin]) {
        await cluster.create(object);
        await writer(manager).patch(object, { metadata: { finalizers: [FINALIZER] } });
      }
      // Otherwise the write that added the finalizer could look like a response to the deletion.
      const added = Math.floor(Date.now() / 1000);
      await until('the next second', () => Date.now() >= (added + 1) * 1000);
      await Promise.all([kind.live, kind.twin].map(({ object }) => cluster.delete(object)));
      await kind.act?.(kind);
    }),
  );
  await until(
    'the watch counts to settle',
    () => Date.now() > started + WATCH_SETTLE_MS,
    2 * WATCH_SETTLE_MS,
  );
});
afterAll(() => cluster?.stop());

const writesTo = ({ writes }, { namespace }) => writes.filter((write) => write.namespace === namespace);

test('a user who cannot read /metrics removes nothing from a custom type, and is shown what to ask for', async () => {
  const kubeconfig = await cluster.userKubeconfig('tenant', { rules: everything('*') });
  const report = await diagnose(cluster, [], { kubeconfig });
  for (const { object, manager, namespace } of [moved.live, moved.twin]) {
    const causes = causesOf(report, object);
    expect(causes).toMatchObject([
      { code: 'controller-missing', confidence: 'possible', subject: { name: manager } },
    ]);
    expect(causes[0].evidence[0].text).toContain('/metrics');
    expect((await unblock(cluster, ['-n', namespace, ...FLAGS.slice(1)], { kubeconfig })).writes).toEqual([]);
  }
});

describe('after one run of unblock', () => {
  let report = null;
  let outcome = null;
  beforeAll(async () => {
    report = await diagnose(cluster);
    outcome = await unblock(cluster, FLAGS);
  });

  describe.for(kinds)('$name', ({ live, twin, rule }) => {
    test('keeps its finalizer', async () => {
      expect(writesTo(outcome, live)).toEqual([]);
      expect((await cluster.get(live.object)).metadata.finalizers).toEqual([FINALIZER]);
      expect(causesOf(report, live.object).map(({ attribution }) => attribution.rule)).toEqual([rule]);
    });

    test('has a twin whose controller is missing, which loses its finalizer', async () => {
      expect(writesTo(outcome, twin), JSON.stringify(causesOf(report, twin.object))).toMatchObject([
        { verb: 'patch', name: 'one' },
      ]);
      expect(await cluster.exists(twin.object)).toBe(false);
    });
  });
});
