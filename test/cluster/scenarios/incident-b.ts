import { serviceAccount } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { binding, read, role, rule } from '../manifests/rbac.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { defineScenario } from '../scenario.ts';

/** An operator may delete only objects with one fixed name, and this instance's have another. */
export function incidentB({ prefix = '', logShape = 'zap-json' } = {}) {
  const namespace = `${prefix}hostpath-provisioner`;
  const scope = 'Cluster';
  const type = customType(`${prefix}hostpathprovisioner.kubevirt.io`, 'HostPathProvisioner', {
    scope,
    version: 'v1beta1',
  });
  const constraintsType = customType('security.openshift.io', 'SecurityContextConstraints', { scope });
  const name = `${prefix}example-hostpath`;
  const provisioner = type.named(name, undefined, { spec: { pathConfig: { path: '/var/hpvolumes' } } });
  const clusterRole = role(undefined, name, [rule({ apiVersion: 'v1', kind: 'PersistentVolume' }, read)]);
  const operands = [
    constraintsType.named(name),
    binding(name, clusterRole, serviceAccount(namespace, name)),
    clusterRole,
  ];

  async function cleanup(_, { api }) {
    for (const operand of operands) if (await api.exists(operand)) await api.delete(operand);
  }
  const operator = defineOperator({
    namespace,
    name: 'hostpath-provisioner-operator',
    manager: 'hostpath-provisioner-operator',
    logShape,
    extraRules: operands.flatMap((operand) => [
      rule(operand, [...read, 'create']),
      rule(operand, ['update', 'delete'], { resourceNames: ['hostpath-provisioner'] }),
    ]),
    controllers: [{ type, finalizer: 'finalizer.delete.hostpath-provisioner', cleanup }],
  });

  return defineScenario({
    name: `${prefix}incident-b`,
    crds: [type.crd, constraintsType.crd],
    parts: { provisioner, operands, operator },
    async install(cluster) {
      await operator.install(cluster);
      await cluster.apply(operands);
      await createManaged(cluster, [provisioner]);
    },
    async trigger(cluster) {
      await cluster.delete(provisioner);
      await operator.logged(cluster, 'cannot delete resource');
    },
    expected: [
      {
        code: 'rbac-gap',
        confidence: 'confirmed',
        objects: [provisioner],
        mentions: [operator.name, 'delete', 'securitycontextconstraints', name],
      },
    ],
    targets: [provisioner],
    clearsAt: 'repair',
    unblockFlags: ['--allow-grants'],
  });
}
