import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('alerts', 'Receiver', { elects: false, logShape: 'klog-keyed' });
const { operator } = project;
// The cleanup outlasts the ten seconds for which the API server remembers a good token.
const receiver = project.object('pager', { drainSeconds: 15 });

/** The pod keeps running with a token that no longer authenticates, while access reviews still allow it. */
export const serviceAccountGone = defineScenario({
  name: 'service-account-gone',
  crds: project.crds,
  sibling: project.sibling('Silence'),
  install: (cluster) => project.install(cluster, receiver),
  async trigger(cluster) {
    await cluster.delete(operator.serviceAccount);
    await cluster.delete(receiver);
    await operator.logged(cluster, 'Unauthorized');
  },
  expected: [{ code: 'rbac-gap', objects: [receiver], mentions: ['ServiceAccount', 'alerts-system'] }],
  targets: [receiver],
});
