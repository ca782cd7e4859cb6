import { sampleProject, slowly } from '../operator/sample.ts';
import { admissionShows, allow, deny, webhookBackend, webhookConfiguration } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('billing', 'Invoice', { logShape: 'logrus' });
const backend = webhookBackend('governance', 'label-checker', ({ object }) =>
  object.metadata.labels?.['cost-center'] ? allow() : deny('you must provide the label cost-center'),
);
const invoice = project.object('legacy');
const compliant = project.object('quarterly', slowly, { labels: { 'cost-center': '42' } });

/** A rule that is newer than the object rejects every update of it, the finalizer's removal included. */
export const denyingWebhook = defineScenario({
  name: 'denying-webhook',
  crds: project.crds,
  async install(cluster) {
    const [clientConfig] = await Promise.all([
      backend.install(cluster),
      project.install(cluster, invoice, compliant),
    ]);
    const webhook = { name: 'labels.governance.example.org', type: project.type, clientConfig };
    await cluster.apply(webhookConfiguration('Validating', 'required-labels', webhook));
    await admissionShows(cluster, invoice, 'denied the request');
  },
  async trigger(cluster) {
    await cluster.delete(invoice);
    await cluster.delete(compliant);
    await project.operator.logged(cluster, 'denied the request');
  },
  expected: [
    { code: 'admission-denied', confidence: 'confirmed', objects: [invoice], mentions: ['required-labels'] },
  ],
  twins: [compliant],
  targets: [invoice],
});
