// Tests of the order of deletes, including the objects that are deleted ahead of their stage.
import { expect } from 'vitest';
import { objectPath } from '../cluster/api/ref.ts';
import { configMap, namespace, pod, runPod, serviceAccount } from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { binding, manage, read, role, rule } from '../cluster/manifests/rbac.ts';
import { setCondition } from '../cluster/operator/controller.ts';
import {
  admissionRule,
  allow,
  deny,
  webhookBackend,
  webhookConfiguration,
} from '../cluster/operator/webhook.ts';
import { until } from '../cluster/wait.ts';
import { project } from './projects.ts';
import { adopt, deleterOn, expectGone, expectLive } from './rig.ts';

/** The Unit refers to the Part, so the Unit is deleted first. The Unit's cleanup waits while the Part exists. */
function waiting(name, message) {
  const type = customType(`${name}.example.com`, 'Part');
  const part = type.named('wheel', name);
  async function cleanup(object, { api }) {
    if (!(await api.exists(part))) return true;
    if (message)
      await setCondition(api, object, { type: 'Deleting', status: 'True', reason: 'Waiting', message });
    return false;
  }
  const made = project(name, {
    controller: { cleanup },
    controllers: [{ type, finalizer: `${type.group}/part` }],
  });
  return async (cluster, ...flags) => {
    await made.install(cluster, made.object('main', { x: 'wheel' }), part);
    const user = await deleterOn(cluster);
    return { ...(await user.delete(`ns/${name}`, '--yes', flags)), changes: user.changes() };
  };
}
const stating = waiting('stating', 'Waiting for Part wheel to be deleted');
const needing = waiting('needing', 'Waiting for the final backup to Part wheel to complete');
const flushing = waiting('flushing', 'Queue still has 120 messages, flushing them to Part wheel');
const working = waiting('working', 'cannot drop the database on Part wheel: database is in use');
const silent = waiting('silent');

const [mounted, confined, housed] = ['mounted', 'confined', 'housed'].map((name) => project(name));

const settings = configMap('cited', 'settings');
const cited = project('cited', {
  extraRules: [rule(pod('cited', 'web'), read)],
  controllers: [
    {
      type: { apiVersion: 'v1', kind: 'ConfigMap' },
      namespace: 'cited',
      finalizer: 'cited.example.com/in-use',
      covers: ({ metadata }) => metadata.name === 'settings',
      cleanup: async (_, { api }) => !(await api.exists(pod('cited', 'web'))),
    },
  ],
});

const landlord = project('landlord', {
  scope: 'Cluster',
  extraRules: [rule(namespace('housed'), manage)],
  controller: {
    cleanup: (_, { api }) => api.patch(namespace('housed'), { metadata: { ownerReferences: null } }),
  },
});

// This operator's RBAC rules do not name its type, and another operator has a finalizer on its Deployment.
const wild = project('wild', {
  namespace: 'wild',
  namespaced: true,
  rules: [{ apiGroups: ['*'], resources: ['*'], verbs: manage }],
  controller: { namespace: 'wild' },
});
// A second install, whose RBAC rules do name the type, but which watches another namespace.
const central = project('wild', { controller: { namespace: 'default' } });
const deployments = { apiVersion: 'apps/v1', kind: 'Deployment' };
const monitor = project('monitor', {
  controllers: [{ type: deployments, namespace: 'wild', finalizer: 'monitor.example.com/deregister' }],
});

export const order = {
  async 'an object that a controller reports waiting for is deleted ahead of its stage'(cluster) {
    const run = await stating(cluster);
    expect(run.steps[1].reason, run.stderr).toContain('waits for Part stating/wheel');
    expect(run.changes).toEqual(['delete units/main', 'delete parts/wheel', 'delete namespaces/stating']);
  },

  async 'an object that a cleanup may still be using is not deleted early, and is named at the end'(cluster) {
    for (const run of await Promise.all(
      [needing, flushing, working, silent].map((each) => each(cluster, '--timeout=20s', '--stuck-after=5s')),
    ))
      expect(run).toMatchObject({
        code: 2,
        changes: ['delete units/main'],
        notes: [expect.stringMatching(/Part \w+\/wheel/)],
      });
  },

  async 'a pod is deleted first if a webhook refuses a delete because of that pod'(cluster) {
    const [object, web] = [mounted.object('main'), pod('mounted', 'web')];
    let isUsed = true;
    const backend = webhookBackend('mounted-guard', 'guard', () =>
      isUsed ? deny('it is in use by Pod web') : allow(),
    );
    await mounted.install(cluster, object);
    await runPod(cluster, web);
    await cluster.apply(
      webhookConfiguration('Validating', 'mounted', {
        name: 'mounted.example.org',
        type: mounted.type,
        rules: [admissionRule(mounted.type, ['DELETE'])],
        clientConfig: await backend.install(cluster),
      }),
    );
    await until('the webhook to refuse', () =>
      cluster.request('DELETE', objectPath(object), { dryRun: ['All'] }).then(() => false, Boolean),
    );
    const user = await deleterOn(cluster);
    const running = user.delete('ns/mounted', '--yes');
    await cluster.waitGone(web);
    isUsed = false;
    expect(await running).toMatchObject({ code: 0 });
    expect(user.changes()).toEqual(['delete pods/web', 'delete units/main', 'delete namespaces/mounted']);
  },

  async 'a pod is deleted early if it mounts a ConfigMap that a finalizer blocks'(cluster) {
    await cited.install(cluster, settings);
    // The pod can write ConfigMaps, as for leader election. The real controller is known, so the pod is no candidate.
    const [account, rights] = [
      serviceAccount('cited', 'web'),
      role('cited', 'web', [rule(settings, manage)]),
    ];
    await cluster.apply([account, rights, binding('web', rights, account)]);
    const volumes = [{ name: 'a', configMap: { name: 'settings' } }];
    await runPod(cluster, pod('cited', 'web', { serviceAccountName: 'web', volumes }));
    const user = await deleterOn(cluster);
    expect(await user.delete('ns/cited', '--yes', '--stuck-after=5s')).toMatchObject({ code: 0 });
    expect(user.changes()).toEqual([
      'delete configmaps/settings',
      'delete pods/web',
      'delete namespaces/cited',
    ]);
  },

  async 'an object that the user cannot delete is deleted with its namespace, with a warning'(cluster) {
    await confined.install(cluster, confined.object('main'));
    const user = await deleterOn(cluster, {
      rules: [{ apiGroups: ['*'], resources: ['*'], verbs: read }, rule(namespace('confined'), ['delete'])],
    });
    const run = await user.delete('ns/confined', '--yes');
    expect(run, run.stderr).toMatchObject({ code: 0 });
    expect(run.steps.at(-1).warning).toContain('Unit confined/main could not be deleted first');
    await expectGone(cluster, namespace('confined'));
  },

  async "the owner of a Namespace is deleted before the Namespace's content, which its cleanup may keep"(
    cluster,
  ) {
    const [owner, content] = [landlord.object('acme'), housed.object('db')];
    await Promise.all([landlord.install(cluster, owner), housed.install(cluster, content)]);
    await adopt(cluster, namespace('housed'), owner);
    const run = await (await deleterOn(cluster)).delete(`${landlord.type.crd.metadata.name}/acme`, '--yes');
    expect(run, run.stderr).toMatchObject({ code: 0 });
    await expectLive(cluster, namespace('housed'), content);
  },

  async 'a workload with wildcard RBAC rules is deleted after the objects whose finalizers it may handle'(
    cluster,
  ) {
    await Promise.all([
      wild.install(cluster, wild.object('main', { drainSeconds: 3 })),
      monitor.install(cluster),
      central.operator.install(cluster),
    ]);
    await cluster.waitFor(wild.operator.deployment, ({ metadata }) => metadata.finalizers);
    const user = await deleterOn(cluster);
    const run = await user.delete('ns/wild', '--yes');
    expect(run, run.stderr).toMatchObject({ code: 0 });
    expect(run.steps.map(({ changes }) => changes.length)).toEqual([1, 1, 1]);
    expect(user.changes()[0]).toBe('delete units/main');
  },
};
