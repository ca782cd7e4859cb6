import { execFileSync } from 'node:child_process';
import { startCluster } from '../cluster/cluster.ts';
import { controllerManagerLease } from '../cluster/control-plane/controller-manager.ts';
import { createNamespace, namespace, withMetadata } from '../cluster/manifests/core.ts';
import { customType, establish } from '../cluster/manifests/custom-type.ts';
import { podEvent } from '../cluster/manifests/events.ts';
import { hasExpired, lease, microTime } from '../cluster/manifests/lease.ts';
import { defineOperator } from '../cluster/operator/operator.ts';
import { clone, teamNamespace } from './clone.ts';
import {
  applied,
  customResource,
  sizedConfigMap,
  sizedSecret,
  smallConfigMap,
  workloadPod,
} from './objects.ts';

const KINDS = ['Widget', 'Gadget', 'Sprocket', 'Bracket', 'Lever'];
const range = (count) => Array.from({ length: count }, (_, index) => index);

export const customTypes = (count) =>
  range(count).map((i) =>
    customType(`vendor${Math.floor(i / KINDS.length)}.example.com`, KINDS[i % KINDS.length]),
  );

/** One operator for each API group. The first `gone` have lost their Deployments, which is why their objects are stuck. */
export async function installOperators(cluster, types, gone = 1) {
  for (const [index, group] of [...new Set(types.map((type) => type.group))].entries()) {
    const operator = defineOperator({
      namespace: `${group.split('.')[0]}-system`,
      controllers: types.filter((type) => type.group === group).map((type) => ({ type })),
    });
    await createNamespace(cluster, operator.namespace);
    await cluster.apply(operator.manifests.filter((each) => index >= gone || each !== operator.deployment));
    if (index >= gone) await cluster.waitFor(operator.deployment, ({ status }) => status.readyReplicas > 0);
    // An expired Lease is the trace of the deleted operator. Without a trace, unblock would keep its finalizers.
    if (index < gone)
      await cluster.apply(
        lease(operator.namespace, `1a2b3c4d.${group}`, `${operator.name}-5d9c7b6f4-x2k8p_1`, 1),
      );
  }
}

/** Stops kube-controller-manager and expires its Lease. Until then, stuckctl would search for the garbage collector's watches. */
async function stopControllerManager(cluster) {
  await cluster.controllerManager.stop();
  await cluster.patch(controllerManagerLease, { spec: { leaseDurationSeconds: 1, renewTime: microTime() } });
  await cluster.waitFor(controllerManagerLease, hasExpired);
}

/** Ten objects of each of the first operator's five kinds. */
async function fiftyStuck(cluster, types, namespaces) {
  const options = { count: 10, namespaces: namespaces.slice(0, 5), terminating: true };
  const uids = types.slice(0, KINDS.length).map((type) => clone(cluster, customResource(type), options));
  return (await Promise.all(uids)).flat();
}

/** Adds `count` objects, of which `stuck` are blocked by a finalizer with no known controller. */
async function addMany(cluster, make, count, namespaces, stuck = 0) {
  await clone(cluster, make, { count: Math.round((count * 2) / 3) - stuck, namespaces });
  await clone(cluster, (...place) => applied(make(...place)), { count: Math.round(count / 3), namespaces });
  const blocked = (...place) => withMetadata(make(...place), { finalizers: ['acme.test/hold'] });
  return stuck > 0 ? clone(cluster, blocked, { count: stuck, namespaces, terminating: true }) : [];
}

const onlyStuck = (count) => ({
  crds: 5,
  namespaces: 1,
  objects: count,
  load: (cluster, [type], namespaces) =>
    clone(cluster, customResource(type), { count, namespaces, terminating: true }),
});

/** Each `load` returns the UIDs of the objects that it left stuck. */
export const populations = {
  typical: {
    crds: 100,
    namespaces: 50,
    objects: 30_000,
    async load(cluster, types, namespaces) {
      const add = (make, count) => addMany(cluster, make, count, namespaces);
      for (const kilobytes of [2, 4, 5, 6, 8]) {
        await add(sizedConfigMap(kilobytes), 1500);
        await add(sizedSecret(kilobytes), 900);
      }
      await add(workloadPod, 6000);
      for (const type of types) await add(customResource(type), 75);
      await clone(cluster, podEvent, { count: 4450, namespaces });
      return fiftyStuck(cluster, types, namespaces);
    },
  },
  mixed: {
    crds: 100,
    namespaces: 20,
    objects: 30_000,
    async load(cluster, types, namespaces) {
      const stuck = [];
      const add = async (make, count, stuckCount) =>
        stuck.push(...(await addMany(cluster, make, count, namespaces, stuckCount)));
      await add(sizedConfigMap(5), 7500, 14);
      await add(sizedSecret(5), 4500, 9);
      await add((...place) => withMetadata(workloadPod(...place), { ownerReferences: undefined }), 6000, 12);
      for (const [index, type] of types.entries())
        await add(customResource(type), 75, index < KINDS.length ? 3 : 0);
      await clone(cluster, podEvent, { count: 4500, namespaces });
      return stuck;
    },
  },
  events: {
    crds: 5,
    namespaces: 21,
    objects: 200_000,
    async load(cluster, [type], [quiet, ...loud]) {
      await clone(cluster, podEvent, { count: 200_000, namespaces: loud });
      const stuck = await clone(cluster, customResource(type), {
        count: 10,
        namespaces: [quiet],
        terminating: true,
      });
      await cluster.delete(namespace(quiet));
      return stuck;
    },
  },
  five: onlyStuck(5),
  running: { crds: 0, namespaces: 0, objects: 0, load: () => [], runsControllers: true },
  huge: {
    crds: 100,
    namespaces: 50,
    objects: 300_000,
    async load(cluster, types, namespaces) {
      await clone(cluster, smallConfigMap, { count: 249_950, namespaces });
      for (const type of types) await clone(cluster, type.named, { count: 500, namespaces });
      return fiftyStuck(cluster, types, namespaces);
    },
  },
  crowd: onlyStuck(10_000),
  types: {
    crds: 500,
    namespaces: 5,
    objects: 2550,
    async load(cluster, types, namespaces) {
      for (const type of types) await clone(cluster, customResource(type), { count: 5, namespaces });
      return fiftyStuck(cluster, types, namespaces);
    },
  },
};

/** Starts a loaded cluster. Unless `runsControllers` is set, only etcd and the API server run, so nothing changes. */
export async function startPopulated(population) {
  // The server has every core: a slow server would make each ratio to the floor look better.
  const cluster = await startCluster({ apiServerFlags: [], goRuntime: { GOGC: '200' } });
  try {
    const types = customTypes(population.crds);
    const namespaces = range(population.namespaces).map(teamNamespace);
    await Promise.all(namespaces.map((name) => createNamespace(cluster, name)));
    await installOperators(cluster, types);
    if (!population.runsControllers) await stopControllerManager(cluster);
    await cluster.kubelet.stop();
    await establish(
      cluster,
      types.map(({ crd }) => crd),
    );
    const [etcdVersion] = /\d+\.\d+\.\d+/.exec(execFileSync(cluster.binaries.etcd, ['--version']));
    return {
      ...cluster,
      etcdVersion,
      types,
      namespaces,
      stuck: await population.load(cluster, types, namespaces),
    };
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}
