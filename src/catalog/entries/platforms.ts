import { cite } from '../cite.ts';
import { prunes } from '../cleanup.ts';
import type { CatalogController, CatalogEntry } from '../entry.ts';

const rancher: CatalogController = {
  description: 'the Rancher server, which is outside every downstream cluster',
  runs: 'maybe-outside',
  workloads: ['rancher'],
  namespaces: ['cattle-system'],
};

const norman = cite('rancher/norman', 'lifecycle/object.go');

const OPENSHIFT = 'openshift/openshift-controller-manager';
// This controller uses ServiceAccounts in openshift-infra that have no pods. A hosted control plane hides it.
const openShift: CatalogController = {
  description: 'openshift-controller-manager',
  runs: 'maybe-outside',
  namespaces: ['openshift-controller-manager'],
};

// Do not treat keepResources as a switch: the agent reads it from the installed release, which may predate the spec.
function fleet(name: string, workload: string): CatalogEntry {
  return {
    finalizer: `fleet.cattle.io/${name}-finalizer`,
    project: 'Fleet',
    controller: {
      description: `Fleet's ${workload}`,
      runs: 'in-cluster',
      workloads: [workload],
      namespaces: ['cattle-fleet-system'],
    },
    cleansUp: 'the resources that it deployed to its target clusters',
    cleanup: prunes('the resources that it deployed to its target clusters'),
    loss: 'unknown',
    sources: cite(
      'rancher/fleet',
      'internal/cmd/controller/finalize/finalize.go',
      'internal/helmdeployer/delete.go',
    ),
  };
}

const helmOperator: Omit<CatalogEntry, 'finalizer'> = {
  project: 'Operator SDK',
  controller: {
    description: 'a Helm-based operator (the finalizer name does not say which)',
    runs: 'unknown',
  },
  cleansUp: 'the Helm release',
  cleanup: prunes('the objects of its Helm release'),
  loss: 'in-cluster',
  loses: 'The Helm release is not uninstalled. Resources that this object does not own are orphaned.',
  sources: cite('operator-framework/operator-sdk', 'internal/helm/controller/reconcile.go'),
};

export const platforms: CatalogEntry[] = [
  {
    finalizer: 'controller.cattle.io/namespace-auth',
    project: 'Rancher',
    controller: rancher,
    cleansUp: "the namespace's name in the project's ClusterRoles",
    loss: 'in-cluster',
    loses: "The project's ClusterRoles still list the namespace.",
    sources: cite('rancher/rancher', 'pkg/controllers/managementuser/rbac/namespace_handler.go'),
  },
  {
    finalizer: 'controller.cattle.io/*',
    project: 'Rancher',
    controller: rancher,
    cleansUp: 'whatever the handler named in the suffix manages',
    loss: 'unknown',
    sources: norman,
  },
  {
    finalizer: 'clusterscoped.controller.cattle.io/*',
    project: 'Rancher',
    controller: rancher,
    cleansUp: 'the per-cluster state of the handler named in the suffix',
    loss: 'unknown',
    sources: norman,
  },
  {
    finalizer: 'wrangler.cattle.io/*',
    project: 'wrangler',
    controller: { description: "a controller built on Rancher's wrangler library", runs: 'unknown' },
    cleansUp: 'whatever the handler named in the suffix manages',
    loss: 'unknown',
    sources: cite('rancher/wrangler', 'pkg/generic/remove.go'),
  },
  {
    finalizer: 'kopf.zalando.org/KopfFinalizerMarker',
    project: 'kopf',
    controller: {
      description: 'an operator built on kopf (the finalizer name does not say which)',
      runs: 'unknown',
      skipsTerminatingCrd: true,
    },
    cleansUp: "whatever the operator's delete handlers do",
    loss: 'unknown',
    sources: cite('nolar/kopf', 'docs/troubleshooting.rst'),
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
    cleanup: prunes("the operator's ClusterRoles, their bindings and its webhook configurations"),
    loss: 'in-cluster',
    loses: 'RBAC objects and webhooks are orphaned. An orphaned webhook can block other deletions.',
    sources: cite(
      'operator-framework/operator-lifecycle-manager',
      'pkg/controller/operators/olm/operator.go',
    ),
  },
  {
    finalizer: 'wrangler.cattle.io/on-helm-chart-remove',
    project: 'k3s',
    controller: {
      description: 'the Helm controller inside the k3s or RKE2 server',
      runs: 'maybe-outside',
    },
    cleansUp: 'the Helm release, through an uninstall Job',
    cleanup: prunes('the objects of its Helm release', { annotation: 'helmcharts.helm.cattle.io/unmanaged' }),
    loss: 'in-cluster',
    loses: 'The Helm release stays installed.',
    sources: cite('k3s-io/helm-controller', 'pkg/controllers/chart/chart.go'),
  },
  fleet('gitrepo', 'gitjob'),
  fleet('helmop', 'helmops'),
  fleet('bundle', 'fleet-controller'),
  fleet('bundle-deployment', 'fleet-controller'),
  { finalizer: 'helm.sdk.operatorframework.io/uninstall-release', ...helmOperator },
  { finalizer: 'uninstall-helm-release', ...helmOperator },
  {
    finalizer: 'template.openshift.io/finalizer',
    project: 'OpenShift',
    controller: openShift,
    cleansUp: 'the objects that the TemplateInstance created',
    cleanup: prunes('the objects that it created'),
    loss: 'in-cluster',
    loses: 'The objects that the TemplateInstance created are orphaned in the cluster.',
    sources: cite(OPENSHIFT, 'pkg/template/controller/templateinstance_finalizer.go'),
  },
  {
    finalizer: 'openshift.io/legacy-token',
    project: 'OpenShift',
    controller: openShift,
    cleansUp: 'the token Secret behind an image pull Secret',
    loss: 'in-cluster',
    loses: 'The token Secret is orphaned, and its token remains valid.',
    sources: cite(OPENSHIFT, 'pkg/internalregistry/controllers/legacy_image_pull_secret_controller.go'),
  },
];
