import { customType } from '../manifests/custom-type.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

/**
 * A CI teardown stops waiting for a slow finalizer and deletes the operator, then the CRD.
 * `trigger` runs both stages; `deleteInstance` and `removeOperator` run one each.
 */
export function incidentC({ prefix = '', cleanupSeconds = 75, twin = false } = {}) {
  const namespace = `${prefix}e2e`;
  const type = customType(`${prefix}cache.example.com`, 'Memcached', { version: 'v1alpha1' });
  const instance = type.named('example-memcached', namespace, {
    spec: { size: 3, drainSeconds: cleanupSeconds },
  });
  const operator = defineOperator({
    namespace,
    name: 'memcached-operator',
    manager: 'memcached-operator',
    namespaced: true,
    elects: false,
    env: { WATCH_NAMESPACE: namespace },
    controllers: [{ type, finalizer: 'example.com', namespace }],
  });

  async function deleteInstance(cluster) {
    await cluster.delete(instance);
    await operator.logged(cluster, 'Draining');
  }

  async function removeOperator(cluster) {
    await operator.uninstall(cluster, [operator.binding, operator.role, operator.serviceAccount, type.crd]);
    await cluster.waitCondition(type.crd, 'Terminating');
  }

  return defineScenario({
    name: `${prefix}incident-c`,
    crds: [type.crd],
    parts: { instance, crd: type.crd, operator, manifests: [type.crd, ...operator.manifests, instance] },
    deleteInstance,
    removeOperator,
    async install(cluster) {
      await operator.install(cluster);
      await createManaged(cluster, [instance]);
    },
    async trigger(cluster) {
      await deleteInstance(cluster);
      await removeOperator(cluster);
    },
    expected: [
      {
        code: 'controller-missing',
        confidence: ['confirmed', 'likely'],
        objects: [instance, type.crd],
        mentions: ['example.com'],
      },
    ],
    sibling: twin ? stillInstalled(namespace, type.group) : undefined,
    targets: [type.crd],
    clearsAt: 'skip-cleanup',
  });
}

/** From the same scaffold, down to the finalizer's name, but the teardown has left its operator alone. */
function stillInstalled(namespace, group) {
  const { crds, object, install } = sampleProject(namespace, 'Valkey', {
    type: customType(group, 'Valkey', { version: 'v1alpha1' }),
    finalizer: 'example.com',
    controller: { namespace },
    namespace,
    name: 'valkey-operator',
    manager: 'valkey-operator',
    namespaced: true,
    elects: false,
    env: { WATCH_NAMESPACE: namespace },
  });
  const slow = object('example-valkey', slowly);
  return { crds, object: slow, install: (cluster) => install(cluster, slow) };
}

/** Only the first stage of incident C: the operator keeps running, and the deletion is just slow. */
export function incidentCSlow({ prefix = 'slow-' } = {}) {
  const { crds, parts, install, deleteInstance } = incidentC({ prefix, cleanupSeconds: slowly.drainSeconds });
  return defineScenario({
    name: `${prefix}incident-c`,
    crds,
    parts,
    install,
    trigger: deleteInstance,
    expected: [],
    twins: [parts.instance],
    targets: [parts.instance],
  });
}
