import { ownerReference, ref } from '../api/ref.ts';
import { createNamespace, withMetadata } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { controllerRules, manage, read, rule } from '../manifests/rbac.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

export const hyperConvergedType = (prefix) =>
  customType(`${prefix}hco.kubevirt.io`, 'HyperConverged', { version: 'v1beta1' });

/** A foreground delete garbage-collects the controller that the owner's other dependents need. */
export function incidentA({ prefix = '', twin = false } = {}) {
  const namespace = `${prefix}cnv`;
  const hcoType = hyperConvergedType(prefix);
  const cdiType = customType(`${prefix}cdi.kubevirt.io`, 'CDI', { version: 'v1beta1', scope: 'Cluster' });
  const cronType = customType(`${prefix}cdi.kubevirt.io`, 'DataImportCron', { version: 'v1beta1' });
  const hyperConverged = hcoType.named('hyperconverged', namespace);
  const cdi = cdiType.named('cdi-main');
  const crons = ['centos', 'fedora'].map((os) =>
    cronType.named(`${os}-image-cron`, `${prefix}os-images`, { spec: { schedule: '0 */12 * * *' } }),
  );
  const parts = { namespace, hcoType, cdiType, cronType, cdi, crons };
  const operators = {
    hco: hcoOperator(parts),
    cdiOperator: cdiOperator(parts),
    cdiDeployment: cdiDeployment(parts),
    ssp: sspOperator(parts),
  };

  return defineScenario({
    name: `${prefix}incident-a`,
    crds: [hcoType.crd, cdiType.crd, cronType.crd],
    parts: { hyperConverged, cdi, crd: cronType.crd, crons, operators },
    async install(cluster) {
      await Promise.all(Object.values(operators).map((operator) => operator.install(cluster)));
      await createNamespace(cluster, crons[0].metadata.namespace);
      await createManaged(cluster, [hyperConverged, cdi, ...crons]);
      const owner = await cluster.get(cdi);
      const owned = { metadata: { ownerReferences: [ownerReference(owner, { controller: true })] } };
      await cluster.patch(operators.cdiDeployment.deployment, owned);
      await cluster.patch(cronType.crd, owned);
      const relatedObjects = [{ ...ref(cdi), uid: owner.metadata.uid }];
      await cluster.patch(hyperConverged, { status: { relatedObjects } }, 'status');
    },
    async trigger(cluster) {
      await cluster.delete(hyperConverged);
      await cluster.waitGone(operators.cdiDeployment.deployment);
      await operators.cdiDeployment.silent(cluster);
      await operators.cdiOperator.logged(cluster, 'has Finalizers');
      await operators.ssp.logged(cluster, 'create not allowed');
    },
    expected: [
      {
        code: 'controller-missing',
        confidence: ['confirmed', 'likely'],
        objects: [hyperConverged, cdi, cronType.crd, ...crons],
        mentions: ['cdi-deployment'],
      },
    ],
    sibling: twin ? spared(parts) : undefined,
    targets: [hyperConverged],
    clearsAt: 'skip-cleanup',
  });
}

/** In the same API group and namespaces, under a controller that the CDI does not own. */
function spared({ namespace, cronType, crons }) {
  const { crds, object, install } = sampleProject(crons[0].metadata.namespace, 'DataSource', {
    type: customType(cronType.group, 'DataSource', { version: 'v1beta1' }),
    finalizer: 'cdi.kubevirt.io/dataSourceFinalizer',
    namespace,
    name: 'datasource-controller',
    manager: 'datasource-controller',
  });
  const slow = object('rhel-image', slowly);
  return { crds, object: slow, install: (cluster) => install(cluster, slow) };
}

function hcoOperator({ namespace, hcoType, cdiType, cdi }) {
  async function cleanup(object, { api, log }) {
    const found = await api.get(cdi);
    if (!found) return true;
    if (!found.metadata.deletionTimestamp) await api.delete(cdi, { propagationPolicy: 'Foreground' });
    log({ object, message: 'Waiting for the operands to be removed' });
    return false;
  }
  return defineOperator({
    namespace,
    name: 'hco-operator',
    manager: 'hyperconverged-cluster-operator',
    extraRules: [rule(cdiType, manage)],
    controllers: [{ type: hcoType, finalizer: 'kubevirt.io/hyperconverged', namespace, cleanup }],
  });
}

function cdiOperator({ namespace, cdiType, cronType }) {
  async function cleanup(object, { api, log }) {
    const crd = await api.get(cronType.crd);
    if (!crd) return true;
    if (!crd.metadata.deletionTimestamp) await api.delete(crd);
    for (const { metadata } of await api.list(cronType)) {
      const error = `DataImportCron ${metadata.name} has Finalizers [${metadata.finalizers}]`;
      log({ object, message: 'Reconciler error', error });
    }
    return false;
  }
  return defineOperator({
    namespace,
    name: 'cdi-operator',
    manager: 'cdi-operator',
    leaseName: 'cdi-operator-leader-election-helper',
    rules: [...controllerRules(cdiType), rule(cronType.crd, manage), rule(cronType, read)],
    controllers: [{ type: cdiType, finalizer: 'operator.cdi.kubevirt.io', cleanup }],
  });
}

function cdiDeployment({ namespace, cronType, cdi }) {
  // The garbage collector deletes this pod and the CRD at once. The pod always loses that race here, so that
  // the outcome does not depend on load. A pod that starts afterwards cleans up as usual.
  async function cleanup(_, { cluster, pod }) {
    const doomedAt = (await cluster.get(cdi))?.metadata.deletionTimestamp;
    return !doomedAt || pod.metadata.creationTimestamp > doomedAt;
  }
  return defineOperator({
    namespace,
    name: 'cdi-deployment',
    manager: 'cdi-controller',
    leaseName: 'cdi-controller-leader-election-helper',
    controllers: [{ type: cronType, finalizer: 'cdi.kubevirt.io/dataImportCronFinalizer', cleanup }],
  });
}

function sspOperator({ namespace, cronType, crons }) {
  // Do nothing until the CRD is terminating, so that a teardown in the right order can finish.
  async function background({ api, cluster }) {
    if (!(await cluster.get(cronType.crd))?.metadata.deletionTimestamp) return;
    await api.create(withMetadata(crons[0], { labels: { 'app.kubernetes.io/managed-by': 'ssp-operator' } }));
  }
  return defineOperator({
    namespace,
    name: 'ssp-operator',
    rules: [rule(cronType, [...read, 'create'])],
    background,
  });
}
