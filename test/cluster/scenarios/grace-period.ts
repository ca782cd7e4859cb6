import { createNamespace, namespace } from '../manifests/core.ts';
import { runSlowPod, slowPod } from '../manifests/slow-pod.ts';
import { defineScenario } from '../scenario.ts';

const broker = slowPod('video', 'broker-0', { terminationGracePeriodSeconds: 7 * 86_400 });
const replica = slowPod('video-store', 'replica-0', { terminationGracePeriodSeconds: 6 * 86_400 });
const worker = slowPod('video', 'transcoder');

/** One pod has a grace period of a week. The twin's is two hours, which is not a fault. */
export const gracePeriod = defineScenario({
  name: 'grace-period',
  async install(cluster) {
    await createNamespace(cluster, 'video');
    await createNamespace(cluster, 'video-store');
    for (const pod of [broker, replica, worker]) await runSlowPod(cluster, pod);
  },
  async trigger(cluster) {
    await Promise.all([broker, worker, namespace('video-store')].map((each) => cluster.delete(each)));
    await cluster.waitFor(replica, ({ metadata }) => metadata.deletionTimestamp);
  },
  expected: [
    { code: 'grace-period', confidence: 'confirmed', objects: [broker], mentions: ['6d'] },
    { code: 'grace-period', objects: [namespace('video-store')], mentions: ['replica-0'] },
  ],
  twins: [worker],
  targets: [broker],
});
