import { serviceAccount } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { binding, read, role, rule } from '../manifests/rbac.ts';
import { drain } from '../operator/controller.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const FIXED_NAME = 'hostpath-provisioner';

/** An operator's role allows deletes for only one resource name, and this instance's objects have another. */
export function incidentB({ prefix = '', logShape = 'zap-json', twin = false } = {}) {
  const namespace = `${prefix}hostpath-provisioner`;
  const scope = 'Cluster';
  const type = customType(`${prefix}hostpathprovisioner.kubevirt.io`, 'HostPathProvisioner', {
    scope,
    version: 'v1beta1',
  });
  const constraintsType = customType('security.openshift.io', 'SecurityContextConstraints', { scope });
  const name = `${prefix}example-hostpath`;
  const provisioner = type.named(name, undefined, { spec: { pathConfig: { path: '/var/hpvolumes' } } });
  const operandsOf = (instance) => {
    const clusterRole = role(undefined, instance, [
      rule({ apiVersion: 'v1', kind: 'PersistentVolume' }, read),
    ]);
    return [
      constraintsType.named(instance),
      binding(instance, clusterRole, serviceAccount(namespace, instance)),
      clusterRole,
    ];
  };
  const operands = operandsOf(name);

  // The twin has the name that the role allows, which is also a word in every denial of the other.
  const permitted = type.named(FIXED_NAME, undefined, { spec: slowly });
  async function installPermitted(cluster) {
    await cluster.apply(operandsOf(FIXED_NAME));
    await createManaged(cluster, [permitted]);
  }

  async function cleanup(object, context) {
    if (!drain(object, context)) return false;
    const { api } = context;
    for (const operand of operandsOf(object.metadata.name))
      if (await api.exists(operand)) await api.delete(operand);
  }
  const operator = defineOperator({
    namespace,
    name: 'hostpath-provisioner-operator',
    manager: 'hostpath-provisioner-operator',
    logShape,
    extraRules: operands.flatMap((operand) => [
      rule(operand, [...read, 'create']),
      rule(operand, ['update', 'delete'], { resourceNames: [FIXED_NAME] }),
    ]),
    controllers: [{ type, finalizer: 'finalizer.delete.hostpath-provisioner', cleanup }],
  });

  return defineScenario({
    name: `${prefix}incident-b`,
    crds: [type.crd, constraintsType.crd],
    parts: { provisioner, operands, operator },
    async install(cluster) {
      await operator.install(cluster);
      await createManaged(cluster, [provisioner]);
      await cluster.apply(operands);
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
    sibling: twin ? { object: permitted, install: installPermitted } : undefined,
    targets: [provisioner],
    clearsAt: 'repair',
    unblockFlags: ['--allow-grants'],
  });
}
