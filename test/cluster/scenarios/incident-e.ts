import { controllerManagerLease } from '../control-plane/controller-manager.ts';
import { configMap, createNamespace, pod } from '../manifests/core.ts';
import { runSlowPod, slowPod } from '../manifests/slow-pod.ts';
import { provisionedVolume } from '../manifests/storage.ts';
import { node } from '../node/heartbeat.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

const lostWrites = 200;

/**
 * etcd is restored under a running API server, whose cache keeps a pod that etcd no longer has.
 * With `etcdCatchesUp` false, etcd's revision is left behind the cache's, as it is just after a restore.
 */
export function incidentE({ etcdCatchesUp = true } = {}) {
  const namespace = 'pipeline';
  const disk = provisionedVolume(namespace, 'workspace');
  const { claim, volume } = disk;
  const annotations = { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' };
  const ghostNode = node('worker-9', { annotations });
  const ghost = pod(namespace, 'integration-test', { nodeName: 'worker-9', volumes: [disk.mount] });
  // The whole cache is stale, so the closest twin is a PVC whose pod also exists in etcd.
  const soundDisk = provisionedVolume(namespace, 'artifacts');
  const realPod = slowPod(namespace, 'unit-test', { volumes: [soundDisk.mount] });
  const twins = [realPod, soundDisk.claim];

  async function advanceRevision(cluster, writes) {
    const counter = await cluster.apply(configMap(namespace, 'progress'));
    for (let step = 0; step < writes; step++)
      await cluster.patch(counter, { data: { step: `${step}/${writes}` } });
  }

  return defineScenario({
    name: 'incident-e',
    shareable: false,
    parts: { claim, volume, ghost },
    async install(cluster) {
      await createNamespace(cluster, namespace);
      await Promise.all([disk.install(cluster), soundDisk.install(cluster)]);
      await runSlowPod(cluster, realPod);
    },
    async trigger(cluster) {
      for (const twin of twins) await cluster.delete(twin);
      const backup = await cluster.etcd.snapshot();
      await advanceRevision(cluster, lostWrites);
      await cluster.apply(ghostNode, ghost);
      // The attachment shows that kube-controller-manager has seen the pod.
      const attachments = { apiVersion: 'storage.k8s.io/v1', kind: 'VolumeAttachment' };
      await until('the volume to be attached', async () =>
        (await cluster.list(attachments)).some(({ spec }) => spec.nodeName === 'worker-9'),
      );

      await cluster.etcd.restore(backup);
      await until('the API server to reach etcd', () => cluster.exists(claim).catch(() => false));
      // After a slow restore, kube-controller-manager has lost its Lease and would be reported as down.
      const restored = Date.now();
      await until('the controller manager to renew its Lease', async () => {
        const { spec } = await cluster.get(controllerManagerLease);
        return Date.parse(spec.renewTime) > restored;
      });
      await cluster.delete(claim);
      await cluster.delete(volume);
      if (etcdCatchesUp) await advanceRevision(cluster, lostWrites * 2);
    },
    expected: [
      {
        code: 'stale-cache',
        confidence: 'confirmed',
        objects: [claim, volume],
        mentions: ['integration-test'],
      },
    ],
    twins,
    targets: [claim, volume],
  });
}
