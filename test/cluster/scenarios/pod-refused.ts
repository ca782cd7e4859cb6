import { sampleProject } from '../operator/sample.ts';
import { admissionRule, admissionShows, webhookBackend, webhookConfiguration } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('ferries', 'Ferry', { elects: false });
const { operator } = project;
const backend = webhookBackend('tolls', 'tollgate');
const ferry = project.object('morning');
const labels = { 'tolls.example.org/enabled': 'true' };
const pier = project.object('moored', {}, { labels });
const pods = { apiVersion: 'v1', kind: 'Pod' };

/** The operator's pod cannot be created: another project's webhook on pods has a backend that is scaled to zero. */
export const podRefused = defineScenario({
  name: 'pod-refused',
  crds: project.crds,
  sibling: project.sibling('Barge'),
  async install(cluster) {
    const [clientConfig] = await Promise.all([
      backend.install(cluster),
      project.install(cluster, ferry, pier),
    ]);
    const configuration = webhookConfiguration('Mutating', 'tolls', {
      name: 'ferries.tolls.example.org',
      type: project.type,
      labels,
      clientConfig,
    });
    configuration.webhooks.push({
      ...configuration.webhooks[0],
      name: 'pods.tolls.example.org',
      rules: [admissionRule(pods, ['CREATE'])],
      objectSelector: { matchLabels: operator.labels },
    });
    await cluster.apply(configuration);
  },
  async trigger(cluster) {
    await cluster.patch(backend.deployment, { spec: { replicas: 0 } });
    await cluster.patch(operator.deployment, { spec: { replicas: 0 } });
    await admissionShows(cluster, pier, 'connection refused');
    await operator.stopped(cluster);
    await cluster.patch(operator.deployment, { spec: { replicas: 1 } });
    await cluster.waitFor(operator.deployment, ({ status }) =>
      status.conditions.some(({ type }) => type === 'ReplicaFailure'),
    );
    await cluster.delete(ferry);
    await cluster.delete(pier);
  },
  expected: [
    {
      code: 'webhook-unavailable',
      objects: [ferry, pier],
      mentions: ['tolls/tollgate', 'cannot create its pod'],
    },
  ],
  targets: [ferry, pier],
  clearsAt: 'repair',
});
