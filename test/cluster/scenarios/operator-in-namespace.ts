import { namespace } from '../manifests/core.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('tracing', 'Collector', { namespace: 'tracing' });
const { operator } = project;
// Before 1.33 the operator's pod and its objects are deleted at once, and the cleanup must lose that race.
const collector = project.object('default', { drainSeconds: 60 });
const tracing = namespace('tracing');

/** A namespace is deleted with the operator in it. It cannot be reinstalled there. */
export const operatorInNamespace = defineScenario({
  name: 'operator-in-namespace',
  crds: project.crds,
  parts: { namespace: tracing, object: collector, operator },
  install: (cluster) => project.install(cluster, collector),
  async trigger(cluster) {
    await cluster.delete(tracing);
    await operator.stopped(cluster);
    await cluster.waitGone([operator.deployment, operator.serviceAccount, operator.lease]);
    await cluster.waitCondition(tracing, 'NamespaceFinalizersRemaining');
  },
  expected: [
    {
      code: 'controller-missing',
      confidence: 'likely',
      objects: [tracing, collector],
      mentions: [project.finalizer],
    },
  ],
  targets: [tracing],
  clearsAt: 'skip-cleanup',
});
