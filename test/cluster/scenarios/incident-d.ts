import { eventsAbout } from '../api/events.ts';
import { ownerReference } from '../api/ref.ts';
import { collectorCaughtUp } from '../control-plane/collector.ts';
import { createNamespace, withMetadata } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { runSlowPod, slowPod } from '../manifests/slow-pod.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';
import { hyperConvergedType } from './incident-a.ts';

/** A cluster-scoped dependent has a namespaced owner, so the garbage collector never deletes it. */
export function incidentD({ prefix = '', twin = false } = {}) {
  const namespace = `${prefix}kubevirt-hyperconverged`;
  const ownerType = hyperConvergedType(prefix);
  const childType = customType(`${prefix}networkaddonsoperator.network.kubevirt.io`, 'NetworkAddonsConfig', {
    scope: 'Cluster',
  });
  const owner = ownerType.named('kubevirt-hyperconverged', namespace);
  const child = childType.named('cluster', undefined, { spec: { multus: {} } });
  // The twin's dependent is in its namespace, so the reference is valid and the garbage collector deletes it.
  const validOwner = ownerType.named('staging', namespace);
  const validChild = slowPod(namespace, 'network-addons');

  async function stageTwin(cluster) {
    const reference = ownerReference(await cluster.apply(validOwner), { controller: true });
    await runSlowPod(cluster, withMetadata(validChild, { ownerReferences: [reference] }));
    await collectorCaughtUp(cluster);
    await cluster.delete(validOwner, { propagationPolicy: 'Foreground' });
    await cluster.waitTerminating(validChild);
  }

  return defineScenario({
    name: `${prefix}incident-d`,
    crds: [ownerType.crd, childType.crd],
    parts: { owner, child },
    async install(cluster) {
      await createNamespace(cluster, namespace);
      const reference = ownerReference(await cluster.apply(owner), { controller: true });
      await cluster.apply(withMetadata(child, { ownerReferences: [reference] }));
      // The event shows that the garbage collector has seen the dependent. Before that, the owner would not hang.
      await until('the garbage collector to reject the reference', async () => {
        const events = await eventsAbout(cluster, child, 'OwnerRefInvalidNamespace');
        return events.some(({ message }) => message.includes(reference.uid));
      });
    },
    async trigger(cluster) {
      if (twin) await stageTwin(cluster);
      await cluster.delete(owner, { propagationPolicy: 'Foreground' });
    },
    expected: [
      {
        code: 'invalid-owner-reference',
        confidence: 'confirmed',
        objects: [owner],
        mentions: ['NetworkAddonsConfig'],
      },
    ],
    twins: twin ? [validOwner, validChild] : [],
    targets: [owner],
    clearsAt: 'repair',
  });
}
