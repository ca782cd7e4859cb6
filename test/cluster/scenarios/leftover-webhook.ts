import { sampleProject } from '../operator/sample.ts';
import { admissionShows, allow, webhookConfiguration, webhookServer } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';

const webhook = webhookServer(
  'streams-system',
  'webhook-service',
  { 'control-plane': 'controller-manager' },
  allow,
);
const project = sampleProject('streams', 'Stream', { webhook, manager: 'streams-operator' });
const { operator } = project;
const stream = project.object('clicks');

/** An operator was uninstalled except for its webhook configuration, which now blocks removing the finalizer. */
export const leftoverWebhook = defineScenario({
  name: 'leftover-webhook',
  crds: project.crds,
  sibling: project.sibling('Consumer'),
  async install(cluster) {
    const clientConfig = await webhook.expose(cluster);
    await project.install(cluster, stream);
    const fields = { name: 'vstream.kb.io', type: project.type, clientConfig };
    await cluster.apply(
      webhookConfiguration('Validating', 'streams-validating-webhook-configuration', fields),
    );
  },
  async trigger(cluster) {
    await operator.uninstall(cluster, [...operator.manifests, webhook.service]);
    await operator.silent(cluster);
    await admissionShows(cluster, stream, 'failed calling webhook');
    await cluster.delete(stream);
  },
  expected: [
    {
      code: 'controller-missing',
      confidence: ['confirmed', 'likely'],
      objects: [stream],
      mentions: [project.finalizer],
    },
    {
      code: 'webhook-unavailable',
      objects: [stream],
      mentions: ['streams-validating-webhook-configuration'],
    },
  ],
  targets: [stream],
  clearsAt: 'skip-cleanup',
});
