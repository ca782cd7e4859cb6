import { namespace } from '../manifests/core.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('tracing', 'Collector', { namespace: 'tracing' });
const { operator } = project;
// Before 1.33 the operator's pod and its objects are deleted at once, and the cleanup must lose that race.
const collector = project.object('default', { drainSeconds: 60 });
const tracing = namespace('tracing');
// The same delete, but this operator lives in a namespace of its own.
const hosted = sampleProject('spans', 'Collector');
const slow = hosted.object('default', slowly);
const spans = namespace('spans');

/** A namespace is deleted with the operator in it, so the operator cannot be reinstalled there. */
export const operatorInNamespace = defineScenario({
  name: 'operator-in-namespace',
  crds: [...project.crds, ...hosted.crds],
  parts: { namespace: tracing, object: collector, operator },
  install: (cluster) => Promise.all([project.install(cluster, collector), hosted.install(cluster, slow)]),
  async trigger(cluster) {
    await cluster.delete(spans);
    await cluster.delete(tracing);
    await operator.stopped(cluster);
    await cluster.waitGone([operator.deployment, operator.serviceAccount, operator.lease]);
    for (const each of [tracing, spans]) await cluster.waitCondition(each, 'NamespaceFinalizersRemaining');
  },
  expected: [
    {
      code: 'controller-missing',
      confidence: ['confirmed', 'likely'],
      objects: [tracing, collector],
      mentions: [project.finalizer],
    },
  ],
  twins: [spans, slow],
  targets: [tracing],
  clearsAt: 'skip-cleanup',
});
