import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isRevisionCheck } from '../bench/request-kinds.ts';
import { startCluster } from '../cluster/cluster.ts';
import { configMap, createNamespace, deployment, secret, withMetadata } from '../cluster/manifests/core.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import { until } from '../cluster/wait.ts';
import { helmOn } from './helm.ts';

const charts = sampleProject('charts', 'Chart');
const keep = { annotations: { 'helm.sh/resource-policy': 'keep' } };
let cluster = null;
let helm = null;

beforeAll(async () => {
  cluster = await startCluster({ crds: charts.crds });
  helm = helmOn(cluster);
});
afterAll(() => cluster?.stop());

test('preflight counts disks, and its order spares the objects that Helm keeps', async () => {
  await createNamespace(cluster, 'charts');
  const chart = charts.object('release');
  const [kept, lost] = ['kept', 'lost'].map((name) => provisionedVolume('charts', name));
  await Promise.all([kept.install(cluster), lost.install(cluster), charts.install(cluster, chart)]);
  await cluster.patch(kept.claim, { metadata: keep });
  const items = [charts.operator.deployment, chart, withMetadata(kept.claim, keep), lost.claim];
  const stdin = items.map((item) => JSON.stringify(item)).join('\n---\n');
  const mark = cluster.audit.mark();
  const preflight = (...args) => cluster.stuckctl(['preflight', ...args], { stdin });

  const text = await preflight('-n', 'charts', '-f', '-');
  expect(text.stdout).toMatch(/^This delete destroys 1 disk, and has 1 hazard\./);
  const release = JSON.parse((await preflight('-n', 'charts', '-f', '-', '-ojson')).stdout);
  expect(release).toMatchObject({ kept: [{ name: 'kept' }], keptDisks: 1 });
  expect(release.safeOrder.join()).toContain('persistentvolumeclaims/lost');
  expect(release.safeOrder.join()).not.toContain('kept');

  const spaces = JSON.parse((await preflight('ns/charts', 'ns/charts-system', '-ojson')).stdout);
  expect(spaces).toMatchObject({ leftOut: [], notKept: [{ name: 'kept' }] });
  expect(spaces.safeOrder.join()).toMatch(/namespaces\/charts /);

  await cluster.patch(chart, { metadata: keep });
  const stranded = JSON.parse((await preflight('ns/charts-system', '-ojson')).stdout);
  expect(stranded).toMatchObject({ safeOrder: [], hazards: [{ code: 'strands-objects', deleteFirst: [] }] });
  expect(cluster.audit.writes(mark)).toEqual([]);
});

async function json(...args) {
  const { code, stdout, stderr } = await cluster.stuckctl([...args, '-ojson']);
  expect(stdout, stderr).not.toBe('');
  return { code, ...JSON.parse(stdout) };
}

const labelsOf = (objects) => objects.map(({ kind, name }) => `${kind}/${name}`).sort();

/** An operator, with its CRD in `crds/`. With `inChart`, the chart also contains the operator's one object. */
async function operatorRelease(namespace, inChart) {
  const name = `${namespace}-operator`;
  const project = sampleProject(namespace, 'Unit', { namespace, name, manager: name, elects: false });
  // Long enough to lose the race against the removal of the operator.
  const object = project.object('main', { drainSeconds: 4 });
  const { manifests } = project.operator;
  const install = () =>
    helm.install('shop', namespace, [...manifests, ...(inChart ? [object] : [])], project.crds);
  await project.operator.install({
    ...cluster,
    apply: (given) => (given === manifests ? install() : cluster.apply(given)),
  });
  if (!inChart) await cluster.apply(object);
  await cluster.waitFor(object, ({ metadata }) => metadata.finalizers);
  return { ...project, object, scope: ['--release', 'shop', '-n', namespace] };
}

describe.concurrent('--release', () => {
  test('an uninstall that preflight warns of hangs, and unblock clears only that release', async () => {
    const [blind, namesake] = await Promise.all(['blind', 'namesake'].map((ns) => operatorRelease(ns, true)));
    const text = await cluster.stuckctl(['preflight', ...blind.scope]);
    expect(text).toMatchObject({ code: 2, stdout: expect.stringMatching(/^helm uninstall shop would hang/) });

    for (const { namespace, operator, object } of [blind, namesake]) {
      await helm.run('uninstall', 'shop', '-n', namespace);
      await operator.stopped(cluster);
      await cluster.waitTerminating(object);
    }
    const stranger = configMap('blind', 'stranger', { metadata: { finalizers: ['example.org/hold'] } });
    await cluster.delete(await cluster.apply(stranger));

    const now = [...blind.scope, '--stuck-after=0s'];
    const report = await json('diagnose', ...now);
    expect(report).toMatchObject({ code: 2, objects: [{ name: 'main', namespace: 'blind' }] });
    expect((await cluster.stuckctl(['preflight', ...blind.scope])).stderr).toContain(
      'nothing left to delete',
    );

    await until('diagnose to be sure that the operator was deleted', async () =>
      (await json('diagnose', ...now)).causes.some(({ confidence }) => confidence !== 'possible'),
    );
    const run = await cluster.stuckctl(['unblock', ...now, '--yes', '--max-risk=skip-cleanup']);
    expect(run.code, run.stdout + run.stderr).toBe(0);
    const left = await Promise.all([blind.object, namesake.object, stranger].map(cluster.exists));
    expect(left).toEqual([false, true, true]);
  });

  test('the order ends in helm uninstall, finishes, and leaves the CRD', async () => {
    const { scope, object, operator, crds } = await operatorRelease('ordered', true);
    const forecast = await json('preflight', ...scope, '--context=lab');
    expect(forecast).toMatchObject({
      code: 2,
      hazards: [{ code: 'controller-goes-first' }],
      alsoDeleted: [],
    });
    expect(forecast.objects.map(({ kind }) => kind)).not.toContain('CustomResourceDefinition');
    expect(forecast.objects.find(({ kind }) => kind === 'ReplicaSet').as).toBe('dependent');
    expect(forecast.safeOrder.at(-1)).toBe(
      'helm uninstall shop -n ordered --wait --timeout 5m --kube-context=lab',
    );
    await helm.paste(forecast.safeOrder);
    await cluster.waitGone([object, ...operator.manifests]);
    expect(await cluster.exists(crds[0])).toBe(true);
  });

  test('an object of a CRD that Helm leaves is stranded, but does not block the uninstall', async () => {
    const { scope } = await operatorRelease('apart', false);
    const { code, stdout } = await cluster.stuckctl(['preflight', ...scope, '--exit-zero']);
    expect(code).toBe(0);
    expect(stdout).toMatch(/^helm uninstall shop may hang\. It has 1 hazard/);
    expect(stdout).toMatch(/strands-objects.*also deletes Unit apart\/main/s);
  });

  test('with HELM_DRIVER=configmap, any resource policy keeps an object, and hooks and copies are not deleted', async () => {
    const annotated = (name, annotations) => configMap('stored', name, { metadata: { annotations } });
    const marks = {
      labels: { 'app.kubernetes.io/managed-by': 'Helm' },
      annotations: { 'meta.helm.sh/release-name': 'stored', 'meta.helm.sh/release-namespace': 'stored' },
    };
    const templates = [
      configMap('stored', 'plain'),
      annotated('other-value', { 'helm.sh/resource-policy': 'delete' }),
      annotated('empty-value', { 'helm.sh/resource-policy': '' }),
      withMetadata(configMap('stored', 'hook'), {
        ...marks,
        annotations: { ...marks.annotations, 'helm.sh/hook': 'post-install' },
      }),
    ];
    const inConfigMaps = helmOn(cluster, { HELM_DRIVER: 'configmap' });
    await inConfigMaps.install('stored', 'stored', templates);
    const copy = await cluster.apply(configMap('stored', 'copy', { metadata: marks }));

    const scope = ['--release', 'stored', '-n', 'stored'];
    const forecast = await json('preflight', ...scope, '--context=lab');
    expect(forecast).toMatchObject({
      code: 0,
      objects: [{ name: 'plain' }],
      uncertain: [{ name: 'copy' }],
      doubts: [{ code: 'hooks-unforeseen' }],
      deleteCommand: 'stuckctl delete --release stored -n stored --context=lab',
    });
    expect(labelsOf(forecast.kept)).toEqual(['ConfigMap/empty-value', 'ConfigMap/other-value']);
    const { stdout } = await cluster.stuckctl(['preflight', ...scope]);
    expect(stdout).toMatch(/^helm uninstall stored may hang: stuckctl cannot predict the chart's hooks/);

    await inConfigMaps.paste(forecast.safeOrder);
    expect(await Promise.all([...templates, copy].map(cluster.exists))).toEqual([
      false,
      true,
      true,
      true,
      true,
    ]);
    expect(await json('preflight', ...scope)).toMatchObject({ objects: [], uncertain: [{ name: 'copy' }] });
  });

  test('preflight lists exactly the objects that Helm deletes, and reads no Secret data', async () => {
    const container = { name: 'web', image: 'registry.example/web:v1' };
    const relabelled = { labels: { 'app.kubernetes.io/managed-by': 'kustomize' } };
    const templates = [
      deployment('plain', 'web', { container }),
      secret('plain', 'password', { key: 'value' }),
      withMetadata(secret('plain', 'kept', { key: 'value' }), keep),
      configMap('plain', 'by-hand'),
      configMap('default', 'abroad', { metadata: relabelled }),
    ];
    await helm.install('plain', 'plain', templates);
    await cluster.patch(configMap('plain', 'by-hand'), { metadata: keep });
    const kubeconfig = await cluster.userKubeconfig('uninstaller', { clusterRoles: ['cluster-admin'] });
    const preflight = (...args) => cluster.stuckctl(['preflight', '-n', 'plain', ...args], { kubeconfig });

    const { code, stdout } = await preflight('--release=plain', '-ojson');
    const { objects, kept, notKept, safeOrder } = JSON.parse(stdout);
    expect([code, labelsOf(kept), labelsOf(notKept)]).toEqual([0, ['Secret/kept'], ['ConfigMap/by-hand']]);
    expect(safeOrder).toEqual(['helm uninstall plain -n plain --wait --timeout 5m']);
    const onSecrets = cluster.audit
      .requests()
      .filter(({ user, resource }) => user === 'uninstaller' && resource === 'secrets')
      .filter((request) => !isRevisionCheck(request));
    expect(onSecrets.map(({ verb, uri }) => `${verb} ${uri.includes('labelSelector')}`)).toEqual([
      'list false',
      'list true',
      'list true',
    ]);
    expect(await preflight('--release=plian')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/plian was not found.*: plain\./s),
    });
    expect((await cluster.stuckctl(['unblock', '--release=plian', '--yes'])).code).toBe(1);
    expect((await json('diagnose', '--release=plian', '--wait=1s')).notes.join()).toContain('plian');
    expect((await preflight('--release=plain', '--as=nobody')).stderr).toContain('can list Secrets');
    expect((await json('diagnose', '--release=plain', '-n', 'plain')).code).toBe(0);
    expect((await cluster.stuckctl(['diagnose', '--release=plain'])).stderr).toContain('use -n plain');

    await helm.paste(safeOrder);
    const stays = await Promise.all(templates.map(cluster.exists));
    const deleted = templates.filter((_, index) => !stays[index]);
    expect(labelsOf(objects.filter(({ as }) => as === 'named'))).toEqual(
      labelsOf(deleted.map(({ kind, metadata }) => ({ kind, ...metadata }))),
    );
  });
});
