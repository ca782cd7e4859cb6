import { read, rule } from '../manifests/rbac.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

/** `rank` is the index of the permanent fix in `remedies`, and `advice` is a part of its summary. */
function lost(name, stem, kind, rank, advice, takeAway) {
  const project = sampleProject(stem, kind, { elects: false });
  const { operator, type } = project;
  const object = project.object('main');
  return defineScenario({
    name,
    crds: project.crds,
    parts: { object, rank, advice },
    install: (cluster) => project.install(cluster, object),
    async trigger(cluster) {
      await takeAway(cluster, project);
      const as = `--as=system:serviceaccount:${operator.namespace}:${operator.name}`;
      await until('the right to be gone', async () =>
        (await cluster.kubectl('auth', 'can-i', 'update', type.crd.metadata.name, as)).stdout.startsWith(
          'no',
        ),
      );
      await cluster.delete(object);
      await operator.logged(cluster, 'is forbidden');
    },
    expected: [{ code: 'rbac-gap', objects: [object] }],
    targets: [object],
  });
}

/** Three ways to lose the permission to remove a finalizer, each with a different object to restore. */
export const lostRights = [
  lost(
    'a lost binding',
    'kilns',
    'Kiln',
    0,
    'to ClusterRole kilns-controller-manager-role',
    (cluster, { operator }) => cluster.delete(operator.binding),
  ),
  lost(
    'a lost role',
    'looms',
    'Loom',
    0,
    'Restore ClusterRole looms-controller-manager-role',
    (cluster, { operator }) => cluster.delete(operator.role),
  ),
  lost('a lost rule', 'mints', 'Mint', 1, 'Add the missing permission', (cluster, { operator, type }) =>
    cluster.patch(operator.role, { rules: [rule(type, read), ...operator.role.rules.slice(1)] }),
  ),
];
