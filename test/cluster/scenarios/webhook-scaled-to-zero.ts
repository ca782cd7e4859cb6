import { sampleProject, slowly } from '../operator/sample.ts';
import { admissionShows, webhookBackend, webhookConfiguration } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('flags', 'FeatureFlag', { elects: false });
const backend = webhookBackend('defaults', 'defaulter');
const labels = { 'defaults.example.org/enabled': 'true' };
const flag = project.object('new-checkout', {}, { labels });
const unselected = project.object('old-checkout', slowly);

/** The webhook's backend still exists, so it can be scaled up instead of bypassed. */
export const webhookScaledToZero = defineScenario({
  name: 'webhook-scaled-to-zero',
  crds: project.crds,
  async install(cluster) {
    const [clientConfig] = await Promise.all([
      backend.install(cluster),
      project.install(cluster, flag, unselected),
    ]);
    const webhook = { name: 'default.defaults.example.org', type: project.type, labels, clientConfig };
    await cluster.apply(webhookConfiguration('Mutating', 'platform-defaults', webhook));
  },
  async trigger(cluster) {
    await cluster.patch(backend.deployment, { spec: { replicas: 0 } });
    await admissionShows(cluster, flag, 'connection refused');
    await cluster.delete(flag);
    await cluster.delete(unselected);
    await project.operator.logged(cluster, 'failed calling webhook');
  },
  expected: [
    {
      code: 'webhook-unavailable',
      confidence: 'confirmed',
      objects: [flag],
      mentions: ['platform-defaults'],
    },
  ],
  twins: [unselected],
  targets: [flag],
  clearsAt: 'repair',
});
