// A stage that does not go by itself.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { objectPath, ownerReference } from '../cluster/api/ref.ts';
import { configMap, createNamespace, namespace, withMetadata } from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { manage, read, rule } from '../cluster/manifests/rbac.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { setCondition } from '../cluster/operator/controller.ts';
import { defineOperator } from '../cluster/operator/operator.ts';
import { admissionRule, webhookBackend, webhookConfiguration } from '../cluster/operator/webhook.ts';
import { sleep, until } from '../cluster/wait.ts';
import { crds, project } from './projects.ts';
import { deleterOn, expectGone, expectLive } from './rig.ts';

const actionsOf = ({ steps }) =>
  steps.flatMap(({ status, changes }) => (status === 'applied' ? changes[0].action : []));

const [asleep, hung, gated, seeded, fought, synced] = [
  'asleep',
  'hung',
  'gated',
  'seeded',
  'fought',
  'synced',
].map((name) => project(name));
const failing = project('failing', {
  namespace: 'failing',
  controller: { reports: ['condition'], cleanup: () => Promise.reject(new Error('the bucket is not empty')) },
});

const orphaning = project('orphaning', {
  extraRules: [rule(configMap(), manage)],
  controller: {
    cleanup: (_, { api }) =>
      api.patch(configMap('orphaning', 'saved'), { metadata: { ownerReferences: null } }),
  },
});

/** The Unit names the Part, and so goes first, but its controller waits for the Part. */
function inverted(name, says) {
  const type = customType(`${name}.example.com`, 'Part');
  const part = type.named('wheel', name);
  async function cleanup(object, { api }) {
    if (!(await api.exists(part))) return true;
    const message = 'Waiting for Part wheel to be deleted';
    if (says)
      await setCondition(api, object, { type: 'Deleting', status: 'True', reason: 'Waiting', message });
    return false;
  }
  const made = project(name, {
    controller: { cleanup },
    controllers: [{ type, finalizer: `${type.group}/part` }],
  });
  return (cluster) => made.install(cluster, made.object('main', { x: 'wheel' }), part);
}
const [stating, silent] = [inverted('stating', true), inverted('silent', false)];

const applications = customType('argoproj.example.com', 'Application');
crds.push(applications.crd);

/** Keeps `object` in existence, for as long as `source` is. */
function syncer(home, object, source) {
  return defineOperator({
    namespace: home,
    name: 'syncer',
    manager: `${home}-syncer`,
    elects: false,
    rules: [rule(object, [...read, 'create']), rule(applications, read)],
    behaviour: (cluster) => ({
      async run({ token, cert, key, signal }) {
        const api = cluster.connect({ token, cert, key, manager: `${home}-syncer` });
        const restore = async () =>
          (!source || (await api.exists(source))) && !(await api.exists(object)) && api.create(object);
        while (!signal.aborted) await Promise.all([restore().catch(() => {}), sleep(300, signal)]);
        api.close();
      },
    }),
  });
}

const managedBy = (object, name) => withMetadata(object, { labels: { 'argocd.argoproj.io/instance': name } });

export const sticking = {
  async 'a controller at zero is scaled up, though its cleanup destroys a disk of the target'(cluster) {
    const [object, disk] = [asleep.object('main'), provisionedVolume('asleep', 'data')];
    await asleep.install(cluster, object);
    await disk.install(cluster);
    await cluster.patch(disk.claim, {
      metadata: { ownerReferences: [ownerReference(await cluster.get(object))] },
    });
    await cluster.patch(asleep.operator.deployment, { spec: { replicas: 0 } });
    await asleep.operator.stopped(cluster);
    const run = await (await deleterOn(cluster)).delete('ns/asleep', '--yes');
    expect(run, run.stderr).toMatchObject({ code: 0 });
    expect(actionsOf(run)).toEqual(['delete', 'scale', 'delete']);
  },

  async 'a delete that a stopped webhook refuses is sent again once that runs'(cluster) {
    const object = gated.object('main');
    const backend = webhookBackend('gated-guard', 'guard');
    await gated.install(cluster, object);
    const clientConfig = await backend.install(cluster);
    await cluster.patch(backend.deployment, { spec: { replicas: 0 } });
    const rules = [admissionRule(gated.type, ['DELETE'])];
    await cluster.apply(
      webhookConfiguration('Validating', 'gated', {
        name: 'gated.example.org',
        type: gated.type,
        rules,
        clientConfig,
      }),
    );
    await until('the webhook to fail', () =>
      cluster.request('DELETE', objectPath(object), { dryRun: ['All'] }).then(() => false, Boolean),
    );
    const run = await (await deleterOn(cluster)).delete('ns/gated', '--yes');
    expect(run, run.stderr).toMatchObject({ code: 0 });
    expect(actionsOf(run)).toEqual(['scale', 'delete', 'delete']);
  },

  async 'a cleanup that keeps failing ends the run with its cause, and its controller stands'(cluster) {
    await failing.install(cluster, failing.object('main'));
    const user = await deleterOn(cluster);
    const junit = join(cluster.directory, 'failing.xml');
    const run = await user.delete(
      'ns/failing',
      '--yes',
      '--timeout=15s',
      '--max-risk=data-loss',
      `--report=junit=${junit}`,
    );
    expect(run).toMatchObject({ code: 2, ended: 'timeout', manual: [{ code: 'controller-error' }] });
    expect(readFileSync(junit, 'utf8')).toMatch(/<failure.*the bucket is not empty/s);
    expect(user.changes()).toEqual(['delete units/main']);
    await expectLive(cluster, namespace('failing'), failing.operator.deployment);
    expect(await user.delete('ns/failing', '--yes', '--timeout=1s', '--exit-zero')).toMatchObject({
      code: 0,
      ended: 'timeout',
    });
  },

  async 'a delete that hangs already is finished, and a finalizer goes only at its risk'(cluster) {
    await hung.install(cluster, hung.object('main'));
    await hung.operator.uninstall(cluster);
    await cluster.delete(namespace('hung'));
    await cluster.waitTerminating(hung.object('main'));
    const user = await deleterOn(cluster);
    const target = ['ns/hung', '--yes', '--stuck-after=5s'];
    expect(await user.delete(target)).toMatchObject({
      code: 2,
      ended: 'no-more-steps',
      steps: [{ status: 'held-back' }],
    });
    expect(user.writes()).toEqual([]);
    const run = await user.delete(target, '--max-risk=skip-cleanup');
    expect(run, run.stderr).toMatchObject({ code: 0, leaks: [{ objects: [{ name: 'main' }] }] });
  },

  async 'what a controller says that it waits for goes ahead of its stage'(cluster) {
    await stating(cluster);
    const user = await deleterOn(cluster);
    const run = await user.delete('ns/stating', '--yes');
    expect(run.steps[1], run.stderr).toMatchObject({
      reason: expect.stringContaining('waits for Part stating/wheel'),
    });
    expect(user.changes()).toEqual(['delete units/main', 'delete parts/wheel', 'delete namespaces/stating']);
  },

  async 'so does what a silent one may wait for, after half of the time'(cluster) {
    await silent(cluster);
    const user = await deleterOn(cluster);
    const run = await user.delete('ns/silent', '--yes', '--timeout=40s');
    expect(run.steps[1], run.stderr).toMatchObject({
      status: 'applied',
      reason: expect.stringContaining('said nothing'),
    });
    expect(user.changes().slice(0, 2)).toEqual(['delete units/main', 'delete parts/wheel']);
  },

  async 'a dependent that the cleanup orphans is kept'(cluster) {
    const object = orphaning.object('main');
    await orphaning.install(cluster, object);
    const metadata = {
      ownerReferences: [ownerReference(await cluster.get(object))],
      finalizers: ['example.org/keep'],
    };
    const saved = await cluster.apply(configMap('orphaning', 'saved', { metadata }));
    const run = await (await deleterOn(cluster)).delete(
      `${orphaning.type.crd.metadata.name}/main`,
      '-n',
      'orphaning',
      '--yes',
    );
    expect(run, run.stderr).toMatchObject({ code: 0 });
    await expectLive(cluster, saved);
  },

  async 'a manager in the target goes before what it would create again'(cluster) {
    const [application, object] = [
      applications.named('synced', 'synced'),
      managedBy(synced.object('main'), 'synced'),
    ];
    await synced.install(cluster, object);
    await cluster.apply(application);
    await syncer('synced-cd', object, application).install(cluster);
    const user = await deleterOn(cluster);
    expect(await user.delete('ns/synced', '--yes')).toMatchObject({ code: 0 });
    expect(user.changes()).toEqual([
      'delete applications/synced',
      'delete units/main',
      'delete namespaces/synced',
    ]);
  },

  async 'a manager outside the target is named, and not fought'(cluster) {
    const [application, object] = [
      applications.named('fought', 'fought-cd'),
      managedBy(fought.object('main'), 'fought'),
    ];
    await Promise.all([fought.install(cluster, object), createNamespace(cluster, 'fought-cd')]);
    await cluster.apply(application);
    await syncer('fought-cd', object, application).install(cluster);
    const user = await deleterOn(cluster);
    const run = await user.delete('ns/fought', '--yes');
    expect(run).toMatchObject({
      code: 2,
      refusals: [expect.stringMatching(/created again.*Application fought-cd\/fought/)],
    });
    expect(user.changes()).toEqual(['delete units/main']);
    await expectLive(cluster, application, namespace('fought'));
  },

  async 'a workload in the target that is seen to create an object again is deleted, and then the object'(
    cluster,
  ) {
    const object = seeded.object('main');
    await seeded.install(cluster, object);
    await syncer('seeded', object).install(cluster);
    const user = await deleterOn(cluster);
    const run = await user.delete('ns/seeded', '--yes');
    expect(run, run.stderr).toMatchObject({ code: 0 });
    expect(user.changes()).toEqual([
      'delete units/main',
      'delete deployments/syncer',
      'delete units/main',
      'delete namespaces/seeded',
    ]);
    await expectGone(cluster, object);
  },
};
