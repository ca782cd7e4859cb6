import { createNamespace, pod, runPod } from '../manifests/core.ts';
import { provisionedVolume } from '../manifests/storage.ts';
import { defineScenario } from '../scenario.ts';

const image = 'registry.example/builds/compile:v1';
const disk = provisionedVolume('builds', 'cache');
const finished = pod('builds', 'compile-417', { image, restartPolicy: 'Never', volumes: [disk.mount] });
// This pod refers to the PVC too, but a pod that was never scheduled does not block a PVC.
const unscheduled = pod('builds', 'compile-418', { nodeSelector: { pool: 'gpu' }, volumes: [disk.mount] });

export const finishedPod = defineScenario({
  name: 'finished-pod',
  parts: { claim: disk.claim, volume: disk.volume, pod: finished },
  async install(cluster) {
    cluster.kubelet.images.set(image, { state: 'completed' });
    await createNamespace(cluster, 'builds');
    await disk.install(cluster);
    await cluster.apply(unscheduled);
    await runPod(cluster, finished);
  },
  trigger: (cluster) => cluster.delete(disk.claim),
  expected: [{ code: 'in-use', confidence: 'confirmed', objects: [disk.claim], mentions: ['compile-417'] }],
  twins: [unscheduled],
  targets: [disk.claim],
  clearsAt: 'data-loss',
});
