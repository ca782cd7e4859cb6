import { createHash } from 'node:crypto';
import { createNamespace, deployment, serviceAccount } from '../manifests/core.ts';
import { hasExpired, lease } from '../manifests/lease.ts';
import { binding, controllerRules, manage, role } from '../manifests/rbac.ts';
import { sleep, until } from '../wait.ts';
import { operatorProgram } from './program.ts';

const eventRule = { apiGroups: [''], resources: ['events'], verbs: ['create', 'patch'] };
const leaseRule = { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: manage };

/**
 * A stand-in operator, laid out as kubebuilder does. It acts only while its Deployment has a running pod.
 *
 *   namespace, name, account   of the Deployment and its ServiceAccount
 *   controllers                see controller.ts
 *   background(context)        called every few seconds
 *   rules, extraRules          replace, or add to, full rights on the controllers' types
 *   namespaced                 a Role instead of a ClusterRole
 *   clusterRole                an existing role to bind instead
 *   elects                     false for no leader Lease
 *   webhook                    a server from webhook.ts that runs in the same pod
 *   behaviour(cluster)         what its image does in place of the stand-in program; see kubelet.ts
 *   manager, command, version, logShape, env, args
 */
export function defineOperator(options) {
  const {
    namespace,
    name = 'controller-manager',
    controllers = [],
    elects = true,
    env = {},
    args = [],
  } = options;
  const image = `registry.example/${namespace}/${name}:${options.version ?? 'v1.4.2'}`;
  const leaseName = elects ? leaseNameOf(options, name) : undefined;
  const account = serviceAccount(namespace, options.account ?? name);
  const rights = rbacOf({ ...options, name, controllers, elects }, account);
  const labels = { 'control-plane': name, 'app.kubernetes.io/name': namespace.replace(/-system$/, '') };
  const container = {
    name: 'manager',
    image,
    command: options.command ?? [`/${options.manager ?? 'manager'}`],
    args: [...(elects ? ['--leader-elect'] : []), ...args],
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
  };
  const workload = deployment(namespace, name, {
    container,
    labels,
    serviceAccountName: account.metadata.name,
  });

  const operator = {
    namespace,
    name,
    image,
    labels,
    container,
    serviceAccount: account,
    role: rights.role,
    binding: rights.binding,
    deployment: workload,
    lease: leaseName && lease(namespace, leaseName),
    manifests: [account, ...rights.all, workload],

    async install(cluster) {
      const behaviour = options.behaviour?.(cluster) ?? {
        run: operatorProgram(cluster, { ...options, name, controllers, leaseName }),
      };
      cluster.kubelet.images.set(image, behaviour);
      await createNamespace(cluster, namespace);
      await cluster.apply(operator.manifests);
      await cluster.waitFor(workload, ({ status }) => status.readyReplicas > 0);
      if (operator.lease) await cluster.waitFor(operator.lease);
    },
    /** Resolves once a running pod has logged a line that contains all of these strings. */
    logged: (cluster, ...parts) =>
      until(`${namespace}/${name} to log ${parts.join(' and ')}`, () =>
        cluster.kubelet.logOf(image).some((line) => parts.every((part) => line.includes(part))),
      ),
    /** Resolves once one of its pods shows this reason in its status. */
    hasPod: (cluster, reason) =>
      until(`a pod of ${namespace}/${name} to show ${reason}`, async () => {
        const query = { namespace, labelSelector: `control-plane=${name}` };
        const pods = await cluster.list({ apiVersion: 'v1', kind: 'Pod' }, query);
        return pods.some(({ status }) => JSON.stringify(status).includes(reason));
      }),
    /** Resolves once the program has stopped. */
    stopped: (cluster) =>
      until(`${namespace}/${name} to stop`, () => cluster.kubelet.logOf(image).length === 0),
    /** Resolves once the operator's Lease no longer counts as a sign of life. */
    async silent(cluster) {
      await operator.stopped(cluster);
      if (operator.lease) await cluster.waitFor(operator.lease, hasExpired);
    },
    /** Deletes its Deployment, or all that was installed, and waits for the program to stop. */
    async uninstall(cluster, manifests = operator.manifests) {
      await cluster.delete(workload);
      await operator.stopped(cluster);
      // Times are cut to the second, so the last write would look like a response to a deletion in the same second.
      await sleep(1010 - (Date.now() % 1000));
      for (const manifest of manifests) await cluster.delete(manifest);
    },
    /** Replaces the pod with one whose container, or pod spec, has these changes. */
    async rollOut(cluster, changes, podSpec = {}) {
      const spec = { containers: [{ ...container, ...changes }], ...podSpec };
      await cluster.patch(workload, { spec: { template: { spec } } });
    },
    /** Resolves once the only pod left is a Ready one from the Deployment's latest template. */
    rolledOut: (cluster) =>
      cluster.waitFor(
        workload,
        ({ metadata, status }) =>
          status.observedGeneration === metadata.generation &&
          [status.replicas, status.updatedReplicas, status.readyReplicas].every((count) => count === 1),
      ),
  };
  return operator;
}

function leaseNameOf({ namespace, leaseName }, name) {
  const hash = createHash('sha256').update(`${namespace}/${name}`).digest('hex');
  return leaseName ?? `${hash.slice(0, 8)}.example.com`;
}

function rbacOf(
  { namespace, name, controllers, elects, rules, extraRules = [], namespaced, clusterRole },
  account,
) {
  const stem =
    namespaced || name.startsWith(namespace) ? name : `${namespace.replace(/-system$/, '')}-${name}`;
  const granted = [
    ...(rules ?? controllers.flatMap(({ type }) => controllerRules(type))),
    ...extraRules,
    eventRule,
  ];
  const main = role(namespaced ? namespace : undefined, clusterRole ?? `${stem}-role`, granted);
  const mainBinding = binding(`${stem}-rolebinding`, main, account);
  const election = role(namespace, `${name}-leader-election-role`, [leaseRule, eventRule]);
  const electionRights = [election, binding(`${name}-leader-election-rolebinding`, election, account)];
  return {
    role: main,
    binding: mainBinding,
    all: [...(clusterRole ? [] : [main]), mainBinding, ...(elects ? electionRights : [])],
  };
}

/** Creates objects, and waits until each has been given `count` finalizers by its controllers. */
export async function createManaged(cluster, objects, count = 1) {
  await cluster.apply(objects);
  for (const object of objects)
    await cluster.waitFor(object, ({ metadata }) => metadata.finalizers?.length >= count);
}
