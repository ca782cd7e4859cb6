import { createNamespace, pod, runPod } from '../manifests/core.ts';
import { admissionShows, mutate, webhookBackend, webhookConfiguration } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';

const backend = webhookBackend('mesh', 'injector', ({ object }) => {
  const value = { name: `proxy-${object.spec.containers.length}`, image: 'registry.example/proxy:v1' };
  return mutate([{ op: 'add', path: '/spec/containers/-', value }]);
});
const labels = { 'mesh.example.org/inject': 'true' };
const running = pod('migrations', 'api', { metadata: { labels } });
const jobPod = pod('migrations', 'migrate-x7k2p', {
  metadata: {
    labels: { ...labels, 'job-name': 'migrate' },
    finalizers: ['batch.kubernetes.io/job-tracking'],
  },
  restartPolicy: 'Never',
});

/** An injector also fires on updates and makes them invalid, so the Job controller cannot remove a pod's finalizer. */
export const sidecarInjector = defineScenario({
  name: 'sidecar-injector',
  async install(cluster) {
    const [clientConfig] = await Promise.all([
      backend.install(cluster),
      createNamespace(cluster, 'migrations'),
    ]);
    await runPod(cluster, running);
    const webhook = { name: 'inject.mesh.example.org', type: jobPod, labels, clientConfig };
    await cluster.apply(webhookConfiguration('Mutating', 'mesh-injector', webhook));
    await admissionShows(cluster, running, 'pod updates may not');
    await runPod(cluster, jobPod);
  },
  async trigger(cluster) {
    await cluster.delete(jobPod);
    await cluster.waitFor(jobPod, ({ metadata }) => metadata.deletionGracePeriodSeconds === 0);
  },
  expected: [{ code: 'admission-denied', objects: [jobPod], mentions: ['mesh-injector'] }],
  twins: [running],
  targets: [jobPod],
});
