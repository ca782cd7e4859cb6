import { createNamespace } from '../manifests/core.ts';
import { runSlowPod, slowPod } from '../manifests/slow-pod.ts';
import { defineScenario } from '../scenario.ts';

const broker = slowPod('video', 'broker-0', { terminationGracePeriodSeconds: 7 * 86_400 });
const worker = slowPod('video', 'transcoder');

/** One pod may take a week to stop. Its twin finishes its work within two hours, which is nobody's fault. */
export const gracePeriod = defineScenario({
  name: 'grace-period',
  async install(cluster) {
    await createNamespace(cluster, 'video');
    for (const pod of [broker, worker]) await runSlowPod(cluster, pod);
  },
  trigger: (cluster) => Promise.all([broker, worker].map((pod) => cluster.delete(pod))),
  expected: [{ code: 'grace-period', confidence: 'confirmed', objects: [broker], mentions: ['6d'] }],
  twins: [worker],
  targets: [broker],
});
