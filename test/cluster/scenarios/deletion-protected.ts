import { manifest } from '../manifests/core.ts';
import { drain } from '../operator/controller.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

function dropTable(object, context) {
  if (!object.spec.deletionProtection) return drain(object, context);
  context.log({ object, message: 'Not deleting a protected table' });
  return false;
}

const project = sampleProject('tables', 'Table', { elects: false, controller: { cleanup: dropTable } });
const table = project.object('accounts', { deletionProtection: true });
const unprotected = project.object('scratch', { ...slowly, deletionProtection: false });

const attributes = 'alb.ingress.kubernetes.io/load-balancer-attributes';
const protection = 'deletion_protection.enabled=true';
const ingress = manifest('networking.k8s.io/v1', 'Ingress', 'tables', 'console', {
  metadata: { annotations: { [attributes]: `idle_timeout.timeout_seconds=120,${protection}` } },
  spec: { ingressClassName: 'alb', defaultBackend: { service: { name: 'console', port: { number: 80 } } } },
});

function deleteLoadBalancer({ metadata }) {
  if (!metadata.annotations?.[attributes]?.includes(protection)) return;
  throw new Error(`deletion_protection is enabled, cannot delete the ingress: ${metadata.name}`);
}

const loadBalancers = defineOperator({
  namespace: 'load-balancing',
  name: 'aws-load-balancer-controller',
  manager: 'controller',
  args: ['--ingress-class=alb'],
  controllers: [
    {
      type: ingress,
      finalizer: 'ingress.k8s.aws/resources',
      namespace: 'tables',
      cleanup: deleteLoadBalancer,
    },
  ],
});

/** Protection was asked for, by a field and by an annotation, and the controllers honour it. */
export const deletionProtected = defineScenario({
  name: 'deletion-protected',
  crds: project.crds,
  async install(cluster) {
    await Promise.all([project.install(cluster, table, unprotected), loadBalancers.install(cluster)]);
    await createManaged(cluster, [ingress]);
  },
  async trigger(cluster) {
    for (const object of [table, unprotected, ingress]) await cluster.delete(object);
    await project.operator.logged(cluster, 'protected table');
    await loadBalancers.logged(cluster, 'deletion_protection');
  },
  expected: [
    { code: 'deletion-protected', objects: [table], mentions: ['deletionProtection'] },
    { code: 'deletion-protected', objects: [ingress], mentions: ['deletion_protection'] },
  ],
  twins: [unprotected],
  targets: [table, ingress],
  clearsAt: 'data-loss',
});
