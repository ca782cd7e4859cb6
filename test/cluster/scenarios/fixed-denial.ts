import { configMap } from '../manifests/core.ts';
import { rule } from '../manifests/rbac.ts';
import { drain } from '../operator/controller.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const rendered = configMap('dashboards', 'latency-rendered');

async function cleanup(object, context) {
  await context.api.delete(rendered);
  return drain(object, context);
}

const project = sampleProject('dashboards', 'Dashboard', { controller: { cleanup } });
const { operator } = project;
const dashboard = project.object('latency', slowly);

/** The log still has a 403, but the role has been fixed and the cleanup is running. */
export const fixedDenial = defineScenario({
  name: 'fixed-denial',
  crds: project.crds,
  async install(cluster) {
    await project.install(cluster, dashboard);
    await cluster.apply(rendered);
  },
  async trigger(cluster) {
    await cluster.delete(dashboard);
    await operator.logged(cluster, 'cannot delete resource');
    await cluster.patch(operator.role, { rules: [...operator.role.rules, rule(rendered, ['delete'])] });
    await operator.logged(cluster, 'Draining');
  },
  expected: [],
  twins: [dashboard],
  targets: [dashboard],
});
