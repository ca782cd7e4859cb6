import { eventsAbout } from '../api/events.ts';
import { ownerReference } from '../api/ref.ts';
import { configMap, createNamespace, pod, runPod, withMetadata } from '../manifests/core.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

const namespace = 'signals';
const stopping = (name) =>
  pod(namespace, name, { image: `registry.example/signals/${name}:v1`, terminationGracePeriodSeconds: 3600 });
const [wedged, draining] = [stopping('relay'), stopping('beacon')];
const owner = configMap(namespace, 'relay-plan');
const error =
  'error killing pod: failed to "KillContainer": rpc error: code = Unknown desc = shim is not responding';

/** Two pods have an hour of grace. The runtime fails to stop one again and again, and the other only once. */
export const failingTeardown = defineScenario({
  name: 'failing-teardown',
  async install(cluster) {
    const errors = [error];
    cluster.kubelet.images.set(wedged.spec.containers[0].image, { stopError: () => error });
    cluster.kubelet.images.set(draining.spec.containers[0].image, {
      stopError: () => errors.pop(),
      ignoresSigterm: true,
    });
    await createNamespace(cluster, namespace);
    const ownerReferences = [ownerReference(await cluster.apply(owner))];
    await Promise.all([
      runPod(cluster, withMetadata(wedged, { ownerReferences })),
      runPod(cluster, draining),
    ]);
  },
  async trigger(cluster) {
    await cluster.delete(draining);
    await cluster.delete(owner, { propagationPolicy: 'Foreground' });
    await until(
      'FailedKillPod to repeat',
      async () => (await eventsAbout(cluster, wedged, 'FailedKillPod'))[0]?.count > 1,
    );
  },
  expected: [
    {
      code: 'kubelet-error',
      confidence: 'confirmed',
      objects: [owner, wedged],
      mentions: ['shim is not responding'],
    },
  ],
  twins: [draining],
  targets: [owner],
});
