import { objectPath } from '../api/ref.ts';
import { createNamespace, deployment, manifest } from '../manifests/core.ts';
import { read, rule } from '../manifests/rbac.ts';
import { node } from '../node/heartbeat.ts';
import { preferNode } from '../node/scheduler.ts';

const podType = { apiVersion: 'v1', kind: 'Pod' };

export const drainRules = [
  rule(node('any'), [...read, 'patch']),
  rule(podType, read),
  rule(podType, ['create'], { subresource: 'eviction' }),
];

/** Cordons a node and evicts its pods. True once it is empty; throws when an eviction is refused. */
export async function drainNode(api, name) {
  await api.patch(node(name), { spec: { unschedulable: true } });
  const pods = await api.list(podType, { fieldSelector: `spec.nodeName=${name}` });
  for (const pod of pods.filter(({ metadata }) => !metadata.deletionTimestamp)) {
    const { name, namespace } = pod.metadata;
    const eviction = manifest('policy/v1', 'Eviction', namespace, name);
    await api.request('POST', objectPath(pod, 'eviction'), eviction).catch((error) => {
      const message = `evicting pod ${namespace}/${name}: ${error.message}`;
      throw Object.assign(new Error(message), { eventReason: 'FailedDraining' });
    });
  }
  return pods.length === 0;
}

/** A single replica on a node, under a disruption budget that allows no eviction. */
export async function runUnevictable(cluster, namespace, name, nodeName) {
  const workload = deployment(namespace, name, {
    container: { name, image: 'registry.example/app:v1' },
    affinity: preferNode(nodeName),
  });
  const budget = manifest('policy/v1', 'PodDisruptionBudget', namespace, `${name}-budget`, {
    spec: { minAvailable: 1, selector: workload.spec.selector },
  });
  await createNamespace(cluster, namespace);
  await cluster.apply(workload, budget);
  await cluster.waitFor(budget, ({ status }) => status.currentHealthy === 1);
}
