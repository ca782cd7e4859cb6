import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { createNamespace, pod, runPod } from '../cluster/manifests/core.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import { admissionShows, webhookBackend, webhookConfiguration } from '../cluster/operator/webhook.ts';
import { deadApiService } from '../cluster/scenarios/dead-apiservice.ts';
import { deadConversion } from '../cluster/scenarios/dead-conversion.ts';
import { incidentD } from '../cluster/scenarios/incident-d.ts';
import { until } from '../cluster/wait.ts';

// The scenario tests show that each of these faults really blocks a deletion.

const projects = ['well', 'asleep', 'gone', 'guarded'].map((name) => sampleProject(name, 'Unit'));
const [well, asleep, gone, guarded] = projects;
const pci = { scope: 'pci' };
const checked = guarded.object('checked', {}, { labels: pci });
const backend = webhookBackend('compliance', 'compliance');
const owners = incidentD();
let cluster = null;

beforeAll(async () => {
  const scenarios = [deadConversion, owners];
  cluster = await startCluster({ crds: projects.flatMap(({ crds }) => crds), scenarios });
  const disk = provisionedVolume('store', 'data');
  await createNamespace(cluster, 'store');
  const [clientConfig] = await Promise.all([
    backend.install(cluster),
    deadConversion.install(cluster),
    disk.install(cluster).then(() => runPod(cluster, pod('store', 'db', { volumes: [disk.mount] }))),
    ...projects.map((each) => each.install(cluster, each.object('a'), each.object('b'))),
  ]);
  await guarded.install(cluster, checked);
  const hook = (name, fields) =>
    webhookConfiguration('Validating', name, { name: `${name}.example.org`, clientConfig, ...fields });
  await cluster.apply(
    hook('enforce', { type: guarded.type, labels: pci }),
    hook('advise', { type: well.type, failurePolicy: 'Ignore' }),
  );
});
afterAll(() => cluster?.stop());

async function audit(args = [], options = {}) {
  const { code, stdout, stderr } = await cluster.stuckctl(['audit', '-ojson', ...args], options);
  expect(stderr).toBe('');
  return { code, ...JSON.parse(stdout) };
}

const objectsByCode = (hazards) =>
  Object.fromEntries(
    hazards.map(({ code, objects }) => [code, objects.map(({ namespace, name }) => `${namespace}/${name}`)]),
  );

test('a healthy cluster passes, with no log read and one dry run', async () => {
  const mark = cluster.audit.mark();
  expect(await audit()).toMatchObject({ code: 0, hazards: [], doubts: [], terminating: 0 });
  const costly = cluster.audit
    .requests(mark)
    .filter(({ verb, subresource }) => subresource || !/get|list/.test(verb));
  expect(costly).toMatchObject([{ name: 'checked', dryRun: true }]);
});

test('a healthy cluster passes for a user who can only list', async () => {
  const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['list'] }];
  const kubeconfig = await cluster.userKubeconfig('reader', { rules });
  expect(await audit([], { kubeconfig })).toMatchObject({ code: 0, hazards: [], doubts: [] });
});

test('each fault is one hazard, with only the objects that it would block', async () => {
  const { crd, object: workflow } = deadConversion.parts;
  await Promise.all([
    owners.install(cluster),
    cluster.patch(well.object('b'), { spec: { paused: true } }),
    cluster.patch(asleep.operator.deployment, { spec: { replicas: 0 } }),
    asleep.operator.stopped(cluster),
    gone.operator.uninstall(cluster, []),
    backend.uninstall(cluster).then(() => admissionShows(cluster, checked, 'failed calling webhook')),
    webhookBackend('workflows-system', 'conversion').uninstall(cluster),
  ]);
  await until('conversion to fail', () =>
    cluster.get({ ...workflow, apiVersion: `${crd.spec.group}/v1` }).then(
      () => false,
      () => true,
    ),
  );
  const result = await audit();
  expect(objectsByCode(result.hazards)).toEqual({
    'controller-down': ['asleep/a', 'asleep/b'],
    'controller-missing': ['gone/a', 'gone/b'],
    'conversion-unavailable': ['etl/nightly', 'etl-staging/hourly'],
    'invalid-owner-reference': ['kubevirt-hyperconverged/kubevirt-hyperconverged'],
    'webhook-unavailable': ['guarded/checked'],
  });
  expect([result.code, result.hazards.length, objectsByCode(result.doubts)]).toEqual([
    2,
    5,
    { paused: ['well/b'] },
  ]);
  expect((await audit(['-n', 'well'])).code).toBe(0);
  expect(await audit(['-n', 'asleep', '--exit-zero'])).toMatchObject({ code: 0, hazards: [{}] });
});

test('an unavailable APIService would block every namespace', async () => {
  const { apiService } = deadApiService.parts;
  await cluster.apply(apiService);
  await cluster.waitCondition(apiService, 'Available', 'False');
  const { code, stdout } = await cluster.stuckctl(['audit', '-n', 'store']);
  expect(code).toBe(2);
  expect(stdout).toMatch(/apiservice-unavailable.*Would hang Namespace store\n/s);
});

test('audit changed nothing', () => {
  expect(cluster.audit.requests().length).toBeGreaterThan(100);
  expect(cluster.audit.writes()).toEqual([]);
});
