import { read, rule } from '../manifests/rbac.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

const project = sampleProject('routing', 'Tunnel', { logShape: 'zap-console' });
const { operator, type } = project;
const tunnel = project.object('office');

/** A tightened role keeps only `tunnels/finalizers`, which sounds right and grants nothing of use. */
export const finalizerUpdateDenied = defineScenario({
  name: 'finalizer-update-denied',
  crds: project.crds,
  sibling: project.sibling('Peer'),
  install: (cluster) => project.install(cluster, tunnel),
  async trigger(cluster) {
    await cluster.patch(operator.role, { rules: [rule(type, read), ...operator.role.rules.slice(1)] });
    // The authorizer learns of a changed role a moment later.
    await until('the role to take effect', async () => {
      const as = `--as=system:serviceaccount:${operator.namespace}:${operator.name}`;
      return (await cluster.kubectl('auth', 'can-i', 'update', type.crd.metadata.name, as)).stdout.startsWith(
        'no',
      );
    });
    await cluster.delete(tunnel);
    await operator.logged(cluster, 'cannot update resource');
  },
  expected: [
    { code: 'rbac-gap', confidence: 'confirmed', objects: [tunnel], mentions: ['routing-system', 'tunnels'] },
  ],
  targets: [tunnel],
  clearsAt: 'repair',
  unblockFlags: ['--allow-grants'],
});
