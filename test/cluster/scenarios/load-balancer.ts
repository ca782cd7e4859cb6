import { createNamespace, service } from '../manifests/core.ts';
import { defineScenario } from '../scenario.ts';

const finalizer = 'service.kubernetes.io/load-balancer-cleanup';
const [doomed, kept] = ['public', 'partners'].map((name) =>
  service('frontend', name, { type: 'LoadBalancer', ports: [{ port: 443 }] }),
);

/** On a managed control plane the cloud controller has no pod to find, so its absence proves nothing. */
export const loadBalancer = defineScenario({
  name: 'load-balancer',
  parts: { object: doomed, finalizer },
  async install(cluster) {
    await createNamespace(cluster, 'frontend');
    const cloud = cluster.connect({
      token: cluster.apiServer.tokens.harness,
      manager: 'cloud-controller-manager',
    });
    for (const balanced of [doomed, kept]) {
      await cluster.apply(balanced);
      await cloud.patch(balanced, { metadata: { finalizers: [finalizer] } });
      const ingress = [{ hostname: `${balanced.metadata.name}.lb.example` }];
      await cloud.patch(balanced, { status: { loadBalancer: { ingress } } }, 'status');
    }
    cloud.close();
  },
  trigger: (cluster) => cluster.delete(doomed),
  expected: [
    { code: 'controller-missing', confidence: 'possible', objects: [doomed], mentions: [finalizer] },
  ],
  twins: [kept],
  targets: [doomed],
});
