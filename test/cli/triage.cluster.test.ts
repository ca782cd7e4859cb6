import { dirname } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventRecorder } from '../cluster/api/events.ts';
import { startCluster } from '../cluster/cluster.ts';
import { namespace, pod, secret } from '../cluster/manifests/core.ts';
import { binding, read, role, rule } from '../cluster/manifests/rbac.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import { defineScenario, stage } from '../cluster/scenario.ts';
import { orphanedAttachment } from '../cluster/scenarios/orphaned-attachment.ts';
import { until } from '../cluster/wait.ts';
import { diagnose, unblock } from '../diagnosis/commands.ts';

// With no Lease to expire, an operator is known to have stopped as soon as its pod is deleted.
const projectOf = (name, kind, options) => sampleProject(name, kind, { elects: false, ...options });
const [mail, shop] = [projectOf('mail', 'Queue'), projectOf('shop', 'Cart')];
const traces = projectOf('traces', 'Collector', { name: 'trace-operator', manager: 'trace-operator' });
const [outbox, cart] = [mail.object('outbox'), shop.object('basket')];
const collector = traces.object('default');
const release = { 'meta.helm.sh/release-name': 'tracer', 'meta.helm.sh/release-namespace': 'traces-system' };

const stopped = (project, object) =>
  defineScenario({
    name: project.namespace,
    crds: project.crds,
    install: (cluster) => project.install(cluster, object),
    async trigger(cluster) {
      await cluster.patch(project.operator.deployment, { spec: { replicas: 0 } });
      await project.operator.stopped(cluster);
      await cluster.delete(object);
    },
    expected: [{ code: 'controller-down', objects: [object] }],
    targets: [object],
  });

/** The Deployment of a Helm release is deleted before the namespace that its operator serves. */
const wrongOrder = defineScenario({
  name: 'wrong-order',
  crds: traces.crds,
  install: (cluster) => traces.install(cluster, collector),
  async trigger(cluster) {
    const { operator } = traces;
    const [own] = await cluster.list({ apiVersion: 'v1', kind: 'Pod' }, { namespace: operator.namespace });
    const pulled = `Container image "${operator.image}" already present on machine`;
    await eventRecorder(cluster, 'kubelet')({ ...pod('', ''), ...own }, 'Pulled', pulled, 'Normal');
    await operator.uninstall(cluster, []);
    await cluster.delete(namespace('traces'));
    await cluster.waitTerminating(collector);
  },
  expected: [{ code: 'controller-missing', objects: [collector] }],
  targets: [namespace('traces')],
});

const scenarios = [
  stopped(mail, outbox),

  stopped(shop, cart),
  wrongOrder,
  orphanedAttachment,
];
let [cluster, whole] = [null, null];
beforeAll(async () => {
  cluster = await startCluster({ scenarios });
  await stage(cluster, scenarios);
  whole = await diagnose(cluster);
});
afterAll(() => cluster?.stop());

const text = (args, options) => cluster.stuckctl(['diagnose', '--stuck-after=0s', ...args], options);
const unwrapped = ({ stdout }) => stdout.replace(/( \\)?\s+/g, ' ');
const keyOf = (name) => whole.causes.find(({ holds }) => holds.some((id) => id.endsWith(`/${name}`))).key;
const keysIn = ({ causes }) => causes.map(({ key }) => key);

describe('diagnose', () => {
  test.concurrent('the table lists a disk at risk first, then the cause that blocks most, with stable keys', async () => {
    const { code, stdout, stderr } = await text(['-otable']);
    const rows = stdout
      .trimEnd()
      .split('\n')
      .map((line) => line.split(/ {2,}/));
    expect(code).toBe(2);
    expect(rows.slice(1).map(([key]) => key)).toEqual(keysIn(whole));
    expect(rows.slice(1, 4).map(([, stuck, cause, , fix]) => [stuck, cause, fix])).toEqual([
      [expect.stringMatching(/^! .* pvc-metrics-tsdb$/), 'node-unreachable', 'data-loss'],
      ['Namespace traces +1', 'controller-missing', 'skip-cleanup'],
      ['Cart shop/basket', 'controller-down', 'repair'],
    ]);
    expect(stderr).toContain('1 disk may already be destroyed');
  });

  test.concurrent('-o name prints the same names as kubectl', async () => {
    const { stdout } = await cluster.kubectl('get', 'carts', '-n', 'shop', '-oname');
    expect((await text(['-oname', '-n', 'shop'])).stdout).toBe(stdout);
  });

  test.concurrent.for([
    ['a stopped operator', ['deploy/controller-manager', '-n', 'shop-system'], 'basket'],
    ['a deleted operator', ['deploy/trace-operator', '-n', 'traces-system'], 'default'],
    ['a deleted node', ['node/retired-1'], 'csi-metrics-tsdb'],
  ])('%s, as a target, shows the objects that it blocks', async ([, args, blocked]) => {
    const report = await diagnose(cluster, args);
    expect([report.code, keysIn(report)]).toEqual([2, [keyOf(blocked)]]);
  });

  test.concurrent('a healthy node blocks nothing, and a namespace that does not exist is reported', async () => {
    expect(await diagnose(cluster, ['node/worker-1'])).toMatchObject({ code: 0, causes: [] });
    expect(await text(['-n', 'nowhere'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Namespace nowhere does not exist'),
    });
  });

  test.concurrent('a recent deletion is shown with its pending finalizer, and the flag that diagnoses it now', async () => {
    expect(unwrapped(await cluster.stuckctl(['diagnose', '-n', 'mail', '--stuck-after=1h']))).toMatch(
      /Queue mail\/outbox, for \w+: waiting for the finalizer mail.example.com\/finalizer\..* add --stuck-after=0s/,
    );
  });
});

test.concurrent('a tenant gets a message for the admin before --force-finalizer, and is told why they lost access', async () => {
  const own = role('shop', 'tenant', [rule(shop.type, read), rule(pod('shop', 'any'), read)]);
  const kubeconfig = await cluster.userKubeconfig('tenant');
  const canI = async (...question) =>
    (await cluster.kubectl('auth', 'can-i', '--as=tenant', ...question)).code === 0;
  await cluster.apply(own, binding('tenant', own, 'tenant'));
  await until('the tenant to be let in', () => canI('list', 'pods', '-n', 'shop'));
  const [{ remedies }] = (await diagnose(cluster, ['-n', 'shop'], { kubeconfig })).causes;
  expect(remedies.at(-1).command).toContain('--force-finalizer');
  const [, ...forAdmin] = remedies[0].message.split('\n').at(-1).split(' ');
  expect(keysIn(await diagnose(cluster, forAdmin.slice(1)))).toEqual([keyOf('basket')]);

  await cluster.delete(namespace('shop'));
  await until('the tenant to be locked out', async () => !(await canI('list', 'pods', '-n', 'shop')));
  expect(unwrapped(await text(['-n', 'shop'], { kubeconfig }))).toContain(
    'the namespace is probably being deleted',
  );
  const seeing = role(undefined, 'see-shop', [rule(namespace('shop'), ['get'], { resourceNames: ['shop'] })]);
  await cluster.apply(seeing, binding('see-shop', seeing, 'tenant'));
  await until('the tenant to see the namespace', () => canI('get', 'namespace/shop', '-n', 'shop'));
  expect(unwrapped(await text(['-n', 'shop'], { kubeconfig }))).toContain('you lost the access they granted');
});

test.concurrent('unblock --cause KEY --yes fixes that cause, and not another with the same code', async () => {
  const { code, gone, writes } = await unblock(cluster, [`--cause=${keyOf('outbox')}`, '--yes']);
  expect([code, gone.map(({ name }) => name)]).toEqual([0, ['outbox']]);
  expect(
    writes.filter(({ resource, verb }) => resource === 'deployments' && verb !== 'delete'),
  ).toMatchObject([{ namespace: 'mail-system' }]);
  expect(await cluster.exists(cart)).toBe(true);
});

test.concurrent('the fix for a missing operator says how to reinstall it, and the teardown order works', async () => {
  await cluster.patch(traces.operator.binding, { metadata: { annotations: release } });
  await cluster.patch(collector, { metadata: { annotations: release } });
  const record = secret('traces-system', 'sh.helm.release.v1.tracer.v3', {});
  await cluster.apply(record);
  const { objects, causes } = await diagnose(cluster, ['ns/traces', '--context=lab']);
  const managedBy = { tool: 'helm', name: 'tracer', namespace: 'traces-system' };
  expect(objects.find(({ kind }) => kind === 'Collector').managedBy).toEqual(managedBy);
  expect(causes[0].remedies[0]).toMatchObject({
    summary: expect.stringContaining(`It ran image ${traces.operator.image}.`),
    command: 'helm rollback tracer 3 -n traces-system --kube-context=lab',
  });
  await cluster.delete(record);
  await cluster.delete(traces.operator.binding);

  const { commands } = whole.teardown;
  const { stdout, stderr } = await text(['ns/traces'], { env: { GITHUB_ACTIONS: 'true' } });
  expect(stdout.split('\n\n')[1]).toMatch(/^The teardown order that would have worked\n/);
  expect(stderr).toMatch(/^::notice .*\n::error title=stuckctl%3A Namespace traces is stuck/);

  await traces.operator.install(cluster);
  await cluster.waitGone(namespace('traces'));
  await traces.install(cluster, collector);
  const env = { PATH: `${dirname(cluster.binaries.kubectl)}:${process.env.PATH}`, HOME: cluster.directory };
  expect(await cluster.run('sh', ['-ec', commands.join('\n')], { env })).toMatchObject({ code: 0 });
  for (const each of [namespace('traces'), traces.operator.deployment])
    expect(await cluster.exists(each)).toBe(false);
});
