import { createNamespace, pod, runPod } from '../manifests/core.ts';
import { defineScenario } from '../scenario.ts';

const image = 'registry.example/transcoder:v3';
const worker = pod('video', 'transcoder', { image, terminationGracePeriodSeconds: 86_400 });

/** Nothing is wrong: the pod finishes its work inside a long grace period. */
export const gracePeriod = defineScenario({
  name: 'grace-period',
  async install(cluster) {
    cluster.kubelet.images.set(image, { ignoresSigterm: true });
    await createNamespace(cluster, 'video');
    await runPod(cluster, worker);
  },
  trigger: (cluster) => cluster.delete(worker),
  expected: [],
  twins: [worker],
  targets: [worker],
});
