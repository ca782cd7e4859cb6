import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('queues', 'Queue');
const { operator } = project;
const queue = project.object('orders');

export const scaledToZero = defineScenario({
  name: 'scaled-to-zero',
  crds: project.crds,
  sibling: project.sibling('Exchange'),
  parts: { object: queue, operator },
  install: (cluster) => project.install(cluster, queue),
  async trigger(cluster) {
    await cluster.patch(operator.deployment, { spec: { replicas: 0 } });
    await operator.silent(cluster);
    await cluster.delete(queue);
  },
  expected: [
    { code: 'controller-down', objects: [queue], mentions: ['queues-system', 'controller-manager'] },
  ],
  targets: [queue],
  clearsAt: 'repair',
});
