import { drain } from '../operator/controller.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

function cleanup(object, context) {
  if (object.spec.locked) throw new Error('uninstall failed: another operation is in progress');
  return drain(object, context);
}

const project = sampleProject('charts', 'Release', { clusterRole: 'cluster-admin', controller: { cleanup } });
const failing = project.object('ingress', { locked: true });
const slow = project.object('monitoring', slowly);

/**
 * A cluster-admin operator has no rule that names its type. Do not report it as missing, or as the controller of
 * other types.
 */
export const clusterAdminOperator = defineScenario({
  name: 'cluster-admin-operator',
  crds: project.crds,
  broadRbac: true,
  install: (cluster) => project.install(cluster, failing, slow),
  async trigger(cluster) {
    await cluster.delete(failing);
    await cluster.delete(slow);
    await project.operator.logged(cluster, 'another operation');
    await project.operator.logged(cluster, 'Draining');
  },
  expected: [
    { code: 'controller-error', objects: [failing], mentions: ['another operation is in progress'] },
  ],
  twins: [slow],
  targets: [failing],
});
