// Tests of objects that are recreated after they are deleted.
import { expect } from 'vitest';
import { configMap, createNamespace, namespace, withMetadata } from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { read, rule } from '../cluster/manifests/rbac.ts';
import { defineOperator } from '../cluster/operator/operator.ts';
import { sleep } from '../cluster/wait.ts';
import { crds, project } from './projects.ts';
import { deleterOn, expectGone, expectLive } from './rig.ts';

const [seeded, fought, synced, redeployed] = ['seeded', 'fought', 'synced', 'redeployed'].map((name) =>
  project(name),
);

const applications = customType('argoproj.example.com', 'Application');
crds.push(applications.crd);

/** Defines a workload that recreates `object` for as long as `source` exists. */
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

export const recreation = {
  async 'an Application in the target is deleted before the object that it would recreate'(cluster) {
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

  async 'an Application outside the target is named, and its object is not deleted again'(cluster) {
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
      refusals: [expect.stringMatching(/deleted, then recreated.*Application fought-cd\/fought/)],
    });
    expect(user.changes()).toEqual(['delete units/main']);
    await expectLive(cluster, application, namespace('fought'));
  },

  async 'a workload in the target that recreates an object is deleted, and then the object'(cluster) {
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

  async 'a new object with the name of a target is not deleted'(cluster) {
    const [object, settings] = [redeployed.object('main'), configMap('redeployed', 'settings')];
    await redeployed.install(cluster, object);
    await cluster.apply(settings);
    await syncer('redeployed-cd', object).install(cluster);
    const user = await deleterOn(cluster);
    const run = await user.delete(
      `${redeployed.type.crd.metadata.name}/main`,
      'cm/settings',
      '-n',
      'redeployed',
      '--yes',
    );
    expect(run).toMatchObject({ code: 2, refusals: [expect.stringContaining('deleted, then recreated')] });
    expect(user.changes()).toEqual(['delete units/main']);
    await expectLive(cluster, object, settings);
  },
};
