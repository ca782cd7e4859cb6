import { ownerReference } from '../api/ref.ts';
import { collectorCaughtUp } from '../control-plane/collector.ts';
import { configMap, createNamespace, pod, runPod } from '../manifests/core.ts';
import { defineScenario } from '../scenario.ts';

const namespace = 'topology';
const hold = 'example.com/hold';
const [primary, replica, own] = ['primary', 'replica', 'self-owned'].map((name) =>
  configMap(namespace, name, { metadata: { finalizers: [hold] } }),
);
const members = [primary, replica, own];
const patient = configMap(namespace, 'rollout');
const image = 'registry.example/topology/agent:v1';
const agent = pod(namespace, 'agent', { image, terminationGracePeriodSeconds: 7000 });

async function setOwner(cluster, dependent, owner) {
  await cluster.patch(dependent, {
    metadata: { ownerReferences: [ownerReference(await cluster.get(owner))] },
  });
}

/** Two objects own each other, and one owns itself. The twin only waits for a pod in its grace period. */
export const ownershipCycle = defineScenario({
  name: 'ownership-cycle',
  async install(cluster) {
    cluster.kubelet.images.set(image, { ignoresSigterm: true });
    await createNamespace(cluster, namespace);
    await cluster.apply(members, patient);
    await runPod(cluster, agent);
    await setOwner(cluster, agent, patient);
    await setOwner(cluster, primary, replica);
    await setOwner(cluster, replica, primary);
    await setOwner(cluster, own, own);
  },
  async trigger(cluster) {
    // The garbage collector breaks a cycle by itself, unless the members were terminating before it began.
    for (const member of members) await cluster.delete(member);
    await collectorCaughtUp(cluster);
    for (const object of [...members, patient])
      await cluster.delete(object, { propagationPolicy: 'Foreground' });
    for (const member of members)
      await cluster.patch(member, { metadata: { finalizers: ['foregroundDeletion'] } });
    await cluster.waitTerminating(agent);
  },
  expected: [
    {
      code: 'ownership-cycle',
      confidence: 'confirmed',
      objects: [primary, replica],
      mentions: ['primary', 'replica'],
    },
    { code: 'ownership-cycle', confidence: 'confirmed', objects: [own], mentions: ['self-owned'] },
  ],
  twins: [patient, agent],
  targets: members,
  clearsAt: 'repair',
});
