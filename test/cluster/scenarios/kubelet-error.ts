import { eventsAbout } from '../api/events.ts';
import { createNamespace, pod, runPod } from '../manifests/core.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

const image = 'registry.example/ingest/reader:v1';
const wedged = pod('ingest', 'reader', { image, terminationGracePeriodSeconds: 1 });
const neighbour = pod('ingest', 'writer');

const stopError = ({ metadata }) =>
  `error killing pod: failed to "KillPodSandbox" for "${metadata.uid}" with KillPodSandboxError: ` +
  '"rpc error: code = Unknown desc = failed to destroy network for sandbox: plugin type=\\"bridge\\" failed (delete)"';

/** The node is Ready, and its container runtime cannot tear one pod down. */
export const kubeletError = defineScenario({
  name: 'kubelet-error',
  async install(cluster) {
    cluster.kubelet.images.set(image, { stopError });
    await createNamespace(cluster, 'ingest');
    await Promise.all([runPod(cluster, wedged), runPod(cluster, neighbour)]);
  },
  async trigger(cluster) {
    await cluster.delete(wedged);
    await until(
      'FailedKillPod',
      async () => (await eventsAbout(cluster, wedged, 'FailedKillPod')).length > 0,
    );
    await cluster.waitFor(
      wedged,
      ({ metadata }) => Date.now() > Date.parse(metadata.deletionTimestamp) + 1000,
    );
  },
  expected: [{ code: 'kubelet-error', objects: [wedged], mentions: ['KillPodSandbox'] }],
  twins: [neighbour],
  targets: [wedged],
  clearsAt: 'data-loss',
});
