import { sampleProject, slowly } from '../operator/sample.ts';
import { admissionShows, webhookBackend, webhookConfiguration } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('payments', 'Gateway');
const backend = webhookBackend('compliance', 'compliance-webhook');
const audited = { 'compliance.example.org/scope': 'pci' };
const advised = { 'compliance.example.org/scope': 'advisory' };
const gateway = project.object('cards', {}, { labels: audited });
const failsOpen = project.object('vouchers', slowly, { labels: advised });

/** A policy engine was uninstalled and left its webhooks. Only the one that fails closed blocks. */
export const deadWebhook = defineScenario({
  name: 'dead-webhook',
  crds: project.crds,
  async install(cluster) {
    const [clientConfig] = await Promise.all([
      backend.install(cluster),
      project.install(cluster, gateway, failsOpen),
    ]);
    const common = { type: project.type, clientConfig };
    await cluster.apply(
      webhookConfiguration('Validating', 'compliance-enforce', {
        ...common,
        name: 'check.compliance.example.org',
        labels: audited,
      }),
      webhookConfiguration('Validating', 'compliance-advise', {
        ...common,
        name: 'advise.compliance.example.org',
        labels: advised,
        failurePolicy: 'Ignore',
      }),
    );
  },
  async trigger(cluster) {
    await backend.uninstall(cluster);
    await admissionShows(cluster, gateway, 'failed calling webhook');
    await cluster.delete(gateway);
    await cluster.delete(failsOpen);
    await project.operator.logged(cluster, 'failed calling webhook');
  },
  expected: [
    {
      code: 'webhook-unavailable',
      confidence: 'confirmed',
      objects: [gateway],
      mentions: ['compliance-enforce'],
    },
  ],
  twins: [failsOpen],
  targets: [gateway],
  clearsAt: 'skip-cleanup',
});
