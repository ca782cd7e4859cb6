import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const projects = [
  sampleProject('dns', 'Zone', { logShape: 'klog' }),
  sampleProject('mail', 'Mailbox', { name: 'manager', logShape: 'logrus', elects: false }),
];
const live = projects.map((project) => project.object('primary'));
const slow = projects.map((project) => project.object('retired', slowly));

/** Nothing is wrong: two operators, each with a live object and one that takes long to clean up. */
export const healthyOperators = defineScenario({
  name: 'healthy-operators',
  crds: projects.flatMap((project) => project.crds),
  install: (cluster) => Promise.all(projects.map((project, i) => project.install(cluster, live[i], slow[i]))),
  async trigger(cluster) {
    for (const object of slow) await cluster.delete(object);
    for (const { operator } of projects) await operator.logged(cluster, 'Draining');
  },
  expected: [],
  twins: [...live, ...slow],
  targets: [slow[0]],
});
