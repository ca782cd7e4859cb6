// Tests of --release with real Helm, and of interrupted runs.
import { expect } from 'vitest';
import { atTerminal } from '../apply/terminal.ts';
import { configMap, manifest, pod, secret, withMetadata } from '../cluster/manifests/core.ts';
import { customType, establish } from '../cluster/manifests/custom-type.ts';
import { webhookBackend, webhookConfiguration } from '../cluster/operator/webhook.ts';
import { helmOn } from '../preflight/helm.ts';
import { project } from './projects.ts';
import { adopt, argumentsOf, deleterOn, expectGone, expectLive, helmEnv, namesIn, withHelm } from './rig.ts';

const keep = { annotations: { 'helm.sh/resource-policy': 'keep' } };

/** Defines an operator, its webhook and its object, which take three stages to delete. A chart has the CRD in `crds/`. */
function application(name) {
  const cleaned = [];
  const cleanup = ({ metadata }) =>
    Date.now() > Date.parse(metadata.deletionTimestamp) + 4000 && cleaned.push(metadata.name);
  const made = project(name, { namespace: name, controller: { cleanup } });
  const { operator, type } = made;
  const object = made.object('main');
  const backend = webhookBackend(name, 'guard');
  const configure = (clientConfig) =>
    webhookConfiguration('Validating', name, {
      name: `${name}.example.org`,
      type,
      clientConfig,
      failurePolicy: 'Ignore',
    });
  async function install(cluster, put, more = []) {
    const manifests = [...operator.manifests, configure(await backend.install(cluster)), object, ...more];
    await operator.install({
      ...cluster,
      apply: (given) => (given === operator.manifests ? put(manifests) : cluster.apply(given)),
    });
    await cluster.waitFor(object, ({ metadata }) => metadata.finalizers);
    return manifests;
  }
  return {
    ...made,
    object,
    cleaned,
    configuration: configure(),
    async asRelease(cluster, more) {
      await install(
        cluster,
        (manifests) => helmOn(cluster).install('shop', name, manifests, made.crds),
        more,
      );
      return ['--release', 'shop', '-n', name];
    },
    asManifests: async (cluster) =>
      argumentsOf(cluster, { id: name, manifests: await install(cluster, cluster.apply) }),
  };
}

const [chart, hooked, treasured] = ['chart', 'hooked', 'treasured'].map(application);

const stripped = application('stripped');
const templates = project('templates', { scope: 'Cluster' });
const [dropped, unmarked, upgraded] = ['dropped', 'unmarked', 'upgraded'].map((name) => project(name));

let hasDrained = false;
const draining = project('draining', { controller: { cleanup: () => hasDrained } });

const cuts = [
  ['asRelease', 1, 'SIGKILL'],
  ['asRelease', 2, 'SIGKILL'],
  ['asRelease', 3, 'SIGKILL'],
  ['asManifests', 1, 'SIGINT'],
  ['asManifests', 2, 'SIGKILL'],
  ['asManifests', 3, 'SIGKILL'],
].map(([form, stage, signal], index) => {
  const app = application(`cut-${index}`);
  async function check(cluster) {
    const [target, user] = await Promise.all([app[form](cluster), withHelm(cluster)]);
    const { child, output, done } = user.spawn(target, '--yes');
    child.stdin.end();
    child.stdout.on(
      'data',
      () => output.stdout.includes(`Step ${stage} applied`) && !child.killed && child.kill(signal),
    );
    const cut = await done;
    expect(cut.signal ?? cut.code, cut.stdout + cut.stderr).toBe(signal === 'SIGINT' ? 130 : signal);

    const run = await user.delete(target, '--yes');
    expect(run, run.stderr).toMatchObject({ code: 0, leaks: [] });
    await expectGone(cluster, app.object, app.configuration, ...app.operator.manifests);
    expect(app.cleaned).toContain('main');
    expect(
      user.writes().filter(({ verb, userAgent }) => verb !== 'delete' && userAgent.startsWith('stuckctl')),
    ).toEqual([]);
  }
  return [
    `${form === 'asRelease' ? '--release' : '-f'} is finished by the same command after ${signal} in stage ${stage}`,
    check,
  ];
});

export const helmReleases = {
  ...Object.fromEntries(cuts),

  async 'a release ends with helm uninstall on the same cluster, and objects that Helm keeps are not deleted'(
    cluster,
  ) {
    const kept = configMap('chart', 'kept', { metadata: keep });
    const target = await chart.asRelease(cluster, [kept]);
    const helmless = await deleterOn(cluster, { env: { PATH: cluster.directory } });
    expect(await helmless.stuckctl('delete', target, '--yes')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no helm on the PATH'),
    });
    expect(helmless.writes()).toEqual([]);

    const user = await withHelm(cluster, { HELM_KUBECONTEXT: 'another' });
    const run = await user.delete(target, '--yes', '--fail-on-leftovers');
    expect(run, run.stderr).toMatchObject({ code: 2, ended: 'cleared' });
    expect(run.steps.map(({ changes }) => changes[0].action)).toEqual(['delete', 'delete', 'uninstall']);
    expect(namesIn(run.leftovers)).toEqual([
      'ConfigMap/kept',
      `CustomResourceDefinition/${chart.crds[0].metadata.name}`,
    ]);
    expect(chart.cleaned).toContain('main');
    await expectGone(cluster, chart.object, ...chart.operator.manifests);
    await expectLive(cluster, kept, ...chart.crds);
    expect(await user.delete(target, '--yes')).toMatchObject({ code: 0, steps: [] });
    const { runs } = JSON.parse((await user.stuckctl('history', run.run, '-ojson')).stdout);
    expect(runs).toMatchObject([
      {
        command: 'delete',
        steps: [{}, {}, { status: 'applied', summary: expect.stringContaining('helm uninstall') }],
      },
    ]);
  },

  async 'a kept object is not deleted to make way for the uninstall of its controller'(cluster) {
    const kept = withMetadata(treasured.object, { ...keep, name: 'kept' });
    const target = await treasured.asRelease(cluster, [kept]);
    await cluster.waitFor(kept, ({ metadata }) => metadata.finalizers);
    const user = await withHelm(cluster);
    const run = await user.delete(target, '--yes', '--include-stranded', '--max-risk=data-loss');
    expect(run).toMatchObject({ code: 2, refusals: [expect.stringContaining('Unit treasured/kept')] });
    expect(user.writes()).toEqual([]);
  },

  async "a failed hook is reported with Helm's error, and Helm runs only once"(cluster) {
    // The API server refuses a Job whose restartPolicy is Always.
    const spec = { template: { spec: pod('hooked', 'hook').spec } };
    const hook = manifest('batch/v1', 'Job', 'hooked', 'hook', {
      metadata: { annotations: { 'helm.sh/hook': 'pre-delete' } },
      spec,
    });
    const target = await hooked.asRelease(cluster, [hook]);
    const run = await (await withHelm(cluster)).delete(target, '--yes');
    expect(run).toMatchObject({
      code: 2,
      steps: [{}, {}, { status: 'failed', detail: expect.stringContaining('restartPolicy') }],
    });
    await expectLive(cluster, hooked.operator.deployment);
  },

  async "Helm's stored manifest decides what is deleted, not the annotations on the live objects"(cluster) {
    const [helm, user] = [helmOn(cluster), await withHelm(cluster)];
    const [left, kept] = [dropped.object('db'), unmarked.object('db', {}, keep)];
    await Promise.all([dropped.install(cluster), unmarked.install(cluster)]);
    await helm.install('shop', 'dropped', [left, configMap('dropped', 'app')]);
    await helm.install('shop', 'unmarked', [kept, configMap('unmarked', 'app')]);
    await cluster.patch(left, { metadata: keep });
    await helm.upgrade('shop', 'dropped', [configMap('dropped', 'app')]);
    for (const object of [left, kept]) {
      const { namespace } = object.metadata;
      await cluster.waitFor(object, ({ metadata }) => metadata.finalizers);
      await cluster.patch(object, { metadata: { annotations: { 'helm.sh/resource-policy': null } } });
      expect(await user.delete('--release', 'shop', '-n', namespace, '--yes')).toMatchObject({ code: 0 });
      await expectLive(cluster, object);
      await expectGone(cluster, configMap(namespace, 'app'));
    }
  },

  async 'hands-off applies to an object in the manifest that has lost its Helm annotations'(cluster) {
    const restored = configMap('restored', 'data');
    await helmOn(cluster).install('shop', 'restored', [restored]);
    await cluster.delete(restored);
    await cluster.create(withMetadata(restored, { annotations: { 'stuckctl.io/hands-off': 'restored' } }));
    const run = await (await withHelm(cluster)).delete('--release', 'shop', '-n', 'restored', '--yes');
    expect(run).toMatchObject({ code: 2, refusals: [expect.stringContaining('hands-off')] });
    await expectLive(cluster, restored);
  },

  async 'an object that an upgrade removed keeps its Secret until its cleanup finishes'(cluster) {
    const [helm, user] = [helmOn(cluster), await withHelm(cluster)];
    const [db, login] = [draining.object('db'), secret('draining', 'login')];
    await draining.install(cluster);
    await helm.install('shop', 'draining', [db, login]);
    await cluster.waitFor(db, ({ metadata }) => metadata.finalizers);
    await helm.upgrade('shop', 'draining', [login]);
    const target = ['--release', 'shop', '-n', 'draining', '--yes'];
    expect(await user.delete(target, '--timeout=3s')).toMatchObject({ code: 2 });
    await expectLive(cluster, login);
    hasDrained = true;
    expect(await user.delete(target)).toMatchObject({ code: 0 });
    await expectGone(cluster, db, login);
  },

  async 'a release stored by another HELM_DRIVER is not treated as uninstalled'(cluster) {
    const [object, env] = [configMap('driver', 'app'), { HELM_DRIVER: 'configmap' }];
    await helmOn(cluster, env).install('shop', 'driver', [object]);
    const target = ['--release', 'shop', '-n', 'driver', '--yes'];
    expect(await (await withHelm(cluster)).stuckctl('delete', target)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('HELM_DRIVER'),
    });
    expect(await (await withHelm(cluster, env)).delete(target)).toMatchObject({ code: 0 });
    await expectGone(cluster, object);
  },

  async 'a release that is upgraded while the prompt is open is not deleted'(cluster) {
    const [helm, objects] = [helmOn(cluster), [upgraded.object('db'), configMap('upgraded', 'more')]];
    await upgraded.install(cluster);
    await helm.install('shop', 'upgraded', objects.slice(0, 1));
    await cluster.waitFor(objects[0], ({ metadata }) => metadata.finalizers);
    const terminal = atTerminal(cluster, ['delete', '--release', 'shop', '-n', 'upgraded'], {
      env: helmEnv(cluster),
    });
    await terminal.prompted();
    await helm.upgrade('shop', 'upgraded', objects);
    await terminal.answer('y\n');
    expect(await terminal.done).toMatchObject({ code: 2 });
    await expectLive(cluster, ...objects);
  },

  async 'objects that have lost their Helm annotations are still deleted in order'(cluster) {
    const target = await stripped.asRelease(cluster);
    for (const each of [stripped.object, ...stripped.operator.manifests])
      await cluster.patch(each, { metadata: { annotations: null } });
    const run = await (await withHelm(cluster)).delete(target, '--yes');
    expect(run, run.stderr).toMatchObject({ code: 0 });
    expect(stripped.cleaned).toContain('main');
  },

  async 'the owner of a CRD is left to Helm, which needs that type to read its manifest'(cluster) {
    const [helm, owner, rules] = [
      helmOn(cluster),
      templates.object('rules'),
      customType('rules.example.org', 'Rule'),
    ];
    await Promise.all([templates.install(cluster), establish(cluster, [rules.crd])]);
    await helm.install('shop', 'templates', [owner, rules.named('one', 'templates')]);
    await cluster.waitFor(owner, ({ metadata }) => metadata.finalizers);
    await adopt(cluster, rules.crd, owner);
    const run = await (await withHelm(cluster)).delete('--release', 'shop', '-n', 'templates', '--yes');
    expect(run, run.stderr).toMatchObject({ code: 0, steps: [{ changes: [{ action: 'uninstall' }] }] });
    await expectGone(cluster, owner, rules.crd);
  },

  async 'an admin of the namespace alone finishes a release whose history was kept'(cluster) {
    await helmOn(cluster).install('shop', 'history', [configMap('history', 'app')]);
    await helmOn(cluster).run('uninstall', 'shop', '-n', 'history', '--keep-history');
    const user = await deleterOn(cluster, {
      env: { ...helmEnv(cluster), HELM_DEBUG: 'true' },
      namespace: 'history',
      rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }],
    });
    for (const ended of ['cleared', 'nothing-to-do'])
      expect(await user.delete('--release', 'shop', '-n', 'history', '--yes')).toMatchObject({
        code: 0,
        ended,
      });
    await expectGone(cluster, secret('history', 'sh.helm.release.v1.shop.v1'));
  },
};
