import type { CatalogController, CatalogEntry } from '../entry.ts';

const rancher: CatalogController = {
  description: 'the Rancher server, which is outside every downstream cluster',
  runs: 'maybe-outside',
  workloads: ['rancher'],
  namespaces: ['cattle-system'],
};

export const platforms: CatalogEntry[] = [
  {
    finalizer: 'controller.cattle.io/namespace-auth',
    project: 'Rancher',
    controller: rancher,
    cleansUp: "the namespace's name in the project's ClusterRoles",
    loss: 'in-cluster',
    loses: "The project's ClusterRoles keep naming the namespace.",
  },
  {
    finalizer: 'controller.cattle.io/*',
    project: 'Rancher',
    controller: rancher,
    cleansUp: 'whatever the handler named in the suffix manages',
    loss: 'unknown',
  },
  {
    finalizer: 'clusterscoped.controller.cattle.io/*',
    project: 'Rancher',
    controller: rancher,
    cleansUp: 'the per-cluster state of the handler named in the suffix',
    loss: 'unknown',
  },
  {
    finalizer: 'wrangler.cattle.io/*',
    project: 'wrangler',
    controller: { description: "any controller built on Rancher's wrangler library", runs: 'unknown' },
    cleansUp: 'whatever the handler named in the suffix manages',
    loss: 'unknown',
  },
  {
    finalizer: 'kopf.zalando.org/KopfFinalizerMarker',
    project: 'kopf',
    controller: { description: 'any operator built on kopf; the name does not say which', runs: 'unknown' },
    cleansUp: "whatever the operator's delete handlers do",
    loss: 'unknown',
  },
  {
    finalizer: 'operators.coreos.com/csv-cleanup',
    project: 'Operator Lifecycle Manager',
    controller: {
      description: 'olm-operator, which a hosted control plane runs outside the cluster',
      runs: 'maybe-outside',
      workloads: ['olm-operator'],
      labels: { app: 'olm-operator' },
      namespaces: ['olm', 'openshift-operator-lifecycle-manager'],
    },
    cleansUp: "the operator's ClusterRoles, their bindings and its webhook configurations",
    loss: 'in-cluster',
    loses: 'RBAC objects and webhooks stay behind, and a dead webhook can block other deletions.',
  },
  {
    finalizer: 'monitoring.coreos.com/status-cleanup',
    project: 'Prometheus Operator',
    controller: {
      description: 'Prometheus Operator',
      runs: 'in-cluster',
      workloads: ['*prometheus-operator', '*kube-prometheus*-operator'],
    },
    cleansUp: 'its entries in the status of configuration resources',
    loss: 'in-cluster',
    loses: 'Configuration resources keep outdated status entries.',
  },
];
