import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

function covers({ spec }, { pod }) {
  const flag = pod.spec.containers[0].args.find((arg) => arg.startsWith('--class='));
  return !flag || flag === `--class=${spec.className}`;
}

const project = sampleProject('balancers', 'Balancer', { controller: { covers } });
const { operator } = project;
const abandoned = project.object('shop', { className: 'public' });
const covered = project.object('admin', { ...slowly, className: 'internal' });

/** The operator used to serve every class, and now serves one. */
export const otherClass = defineScenario({
  name: 'other-class',
  crds: project.crds,
  install: (cluster) => project.install(cluster, abandoned, covered),
  async trigger(cluster) {
    await operator.rollOut(cluster, { args: [...operator.container.args, '--class=internal'] });
    await operator.rolledOut(cluster);
    await cluster.delete(abandoned);
    await cluster.delete(covered);
    await operator.logged(cluster, 'Draining');
  },
  expected: [{ code: 'controller-ignoring', objects: [abandoned], mentions: ['public', 'internal'] }],
  twins: [covered],
  targets: [abandoned],
});
