import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const annotation = 'crossplane.io/paused';
const provider = sampleProject('cloudsql', 'Instance', {
  scope: 'Cluster',
  name: 'provider-cloudsql',
  manager: 'provider',
  finalizer: 'finalizer.managedresource.crossplane.io',
  controller: { covers: ({ metadata }) => metadata.annotations?.[annotation] !== 'true' },
});
const fleet = sampleProject('fleet', 'Fleet', { controller: { covers: ({ spec }) => !spec.paused } });
const byAnnotation = provider.object('reporting');
const byField = fleet.object('canary');
const resumed = [
  provider.object('warehouse', slowly, { annotations: { [annotation]: 'false' } }),
  fleet.object('stable', { ...slowly, paused: false }),
];

/** Someone paused reconciliation and forgot: by a well-known annotation, and by an unknown operator's field. */
export const paused = defineScenario({
  name: 'paused',
  crds: [...provider.crds, ...fleet.crds],
  install: (cluster) =>
    Promise.all([
      provider.install(cluster, byAnnotation, resumed[0]),
      fleet.install(cluster, byField, resumed[1]),
    ]),
  async trigger(cluster) {
    await cluster.patch(byAnnotation, { metadata: { annotations: { [annotation]: 'true' } } });
    await cluster.patch(byField, { spec: { paused: true } });
    for (const object of [byAnnotation, byField, ...resumed]) await cluster.delete(object);
  },
  expected: [
    { code: 'paused', objects: [byAnnotation], mentions: [annotation] },
    { code: 'paused', objects: [byField], mentions: ['spec.paused'] },
  ],
  twins: resumed,
  targets: [byAnnotation, byField],
  clearsAt: 'data-loss',
});
