import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('archives', 'Archive', { controller: { cleanup: () => false } });
const archive = project.object('2029');

/** A healthy operator keeps its finalizer and reports nothing, so the cause is unknown. */
export const silentOperator = defineScenario({
  name: 'silent-operator',
  crds: project.crds,
  sibling: project.sibling('Ledger'),
  install: (cluster) => project.install(cluster, archive),
  trigger: (cluster) => cluster.delete(archive),
  expected: [{ code: 'unknown', objects: [archive], mentions: ['archives-system', project.finalizer] }],
  targets: [archive],
});
