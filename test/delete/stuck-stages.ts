// Tests of stages that do not finish by themselves.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { objectPath, ownerReference } from '../cluster/api/ref.ts';
import { configMap, createNamespace, namespace } from '../cluster/manifests/core.ts';
import { manage, rule } from '../cluster/manifests/rbac.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { slowly } from '../cluster/operator/sample.ts';
import { admissionRule, webhookBackend, webhookConfiguration } from '../cluster/operator/webhook.ts';
import { until } from '../cluster/wait.ts';
import { project } from './projects.ts';
import { adopt, deleterOn, expectLive } from './rig.ts';

const actionsOf = ({ steps }) =>
  steps.flatMap(({ status, changes }) => (status === 'applied' ? changes[0].action : []));

const [asleep, hung, gated, cloned, bereft, regretted] = [
  'asleep',
  'hung',
  'gated',
  'cloned',
  'bereft',
  'regretted',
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

export const stuckStages = {
  async 'a controller with zero replicas is scaled up, even if its cleanup destroys a disk of the target'(
    cluster,
  ) {
    const [object, disk] = [asleep.object('main'), provisionedVolume('asleep', 'data')];
    await asleep.install(cluster, object);
    await disk.install(cluster);
    await adopt(cluster, disk.claim, object);
    await cluster.patch(asleep.operator.deployment, { spec: { replicas: 0 } });
    await asleep.operator.stopped(cluster);
    const run = await (await deleterOn(cluster)).delete('ns/asleep', '--yes');
    expect(run, run.stderr).toMatchObject({ code: 0 });
    expect(actionsOf(run)).toEqual(['delete', 'scale', 'delete']);
  },

  async 'a delete that fails on a stopped webhook is retried once the webhook runs'(cluster) {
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

  async 'a cleanup that keeps failing ends the run with its cause, and its controller is not deleted'(
    cluster,
  ) {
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

  async 'a deletion that is already stuck is finished, and removing a finalizer needs --max-risk'(cluster) {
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

  async 'a repair does not destroy the disk of an outside object that the target only refers to'(cluster) {
    const [source, disk] = [cloned.object('db'), provisionedVolume('cloned', 'data')];
    const spec = { sourceRef: { kind: 'Unit', name: 'db', namespace: 'cloned' } };
    await createNamespace(cluster, 'cloned-pr');
    await cloned.install(cluster, source, cloned.type.named('clone', 'cloned-pr', { spec }));
    await disk.install(cluster);
    await adopt(cluster, disk.claim, source);
    await cluster.patch(cloned.operator.deployment, { spec: { replicas: 0 } });
    await cloned.operator.stopped(cluster);
    await cluster.delete(source);
    const user = await deleterOn(cluster);
    const run = await user.delete('ns/cloned-pr', '--yes', '--stuck-after=2s');
    expect(run.steps[1], run.stderr).toMatchObject({ status: 'held-back', risk: 'data-loss' });
    expect(user.changes()).toEqual(['delete units/clone']);
  },

  async 'a second run waits for the dependents of an owner that no longer exists'(cluster) {
    const [owner, object] = [configMap('bereft', 'stack'), bereft.object('db', slowly)];
    await bereft.install(cluster, object);
    await cluster.apply(owner);
    await adopt(cluster, object, owner);
    await cluster.delete(owner);
    await cluster.waitTerminating(object);
    const run = await (await deleterOn(cluster)).delete('cm/stack', '-n', 'bereft', '--yes', '--timeout=3s');
    expect(run).toMatchObject({ code: 2, ended: 'timeout', remaining: [{ name: 'db' }] });
  },

  async '--cascade=orphan keeps the dependents of an object that is already Terminating'(cluster) {
    const [object, dependent] = [regretted.object('db', slowly), configMap('regretted', 'data')];
    await regretted.install(cluster, object);
    await cluster.apply(dependent);
    await adopt(cluster, dependent, object);
    await cluster.delete(object);
    const target = [`${regretted.type.crd.metadata.name}/db`, '-n', 'regretted', '--cascade=orphan'];
    const { done } = (await deleterOn(cluster)).spawn(target, '--yes');
    await cluster.waitFor(dependent, ({ metadata }) => !metadata.ownerReferences);
    await cluster.patch(object, { spec: { drainSeconds: 0 } });
    expect(await done).toMatchObject({ code: 0 });
    await expectLive(cluster, dependent);
  },
};
