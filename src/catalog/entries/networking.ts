import { cite } from '../cite.ts';
import { prunes } from '../cleanup.ts';
import type { CatalogController, CatalogEntry } from '../entry.ts';

const tigera: CatalogController = {
  description: 'the Tigera operator',
  runs: 'in-cluster',
  workloads: ['tigera-operator'],
  namespaces: ['tigera-operator'],
};

export const networking: CatalogEntry[] = [
  {
    finalizer: 'istio-finalizer.install.istio.io',
    project: 'Istio',
    controller: {
      description: 'the in-cluster operator of older Istio releases',
      runs: 'in-cluster',
      workloads: ['istio-operator*'],
      namespaces: ['istio-operator'],
    },
    cleansUp: 'the installed mesh components',
    cleanup: prunes('the mesh components that it installed'),
    loss: 'in-cluster',
    loses: 'The mesh components stay installed.',
    blockers: [
      {
        code: 'paused',
        setting: { annotation: 'install.istio.io/ignoreReconcile', value: 'true' },
        note: 'The Istio operator skips this object, including its deletion.',
      },
    ],
    advice:
      "Run an Istio operator whose revision matches the object's spec.revision. An operator with another revision skips the object.",
    adviceRisk: 'repair',
    sources: cite('istio/istio', 'operator/pkg/controller/istiocontrolplane/istiocontrolplane_controller.go'),
  },
  {
    finalizer: 'tigera.io/operator-cleanup',
    project: 'Calico',
    controller: tigera,
    cleansUp: "Calico's components, in order",
    cleanup: prunes("Calico's components, which run the pod network"),
    loss: 'in-cluster',
    loses: 'Calico is removed out of order, and some components may be orphaned.',
    sources: cite('tigera/operator', 'pkg/render/finalizers.go'),
  },
  {
    finalizer: 'tigera.io/cni-protector',
    project: 'Calico',
    controller: tigera,
    cleansUp: "nothing; it keeps the CNI plugin's access until the plugin is removed",
    loss: 'in-cluster',
    loses: 'The CNI plugin loses its access, and pod teardown starts to fail.',
    sources: cite('tigera/operator', 'pkg/render/node.go'),
  },
];
