import { cite, UNSOURCED } from '../cite.ts';
import { destroys, prunes } from '../cleanup.ts';
import type { CatalogController, CatalogEntry } from '../entry.ts';

const knativeServing: CatalogController = {
  description: "Knative Serving's controller",
  runs: 'in-cluster',
  // Do not match on the Deployment name `controller`, which many other projects use too.
  labels: { app: 'controller', 'app.kubernetes.io/name': 'knative-serving' },
  namespaces: ['knative-serving'],
};

const kueue: CatalogController = {
  description: 'Kueue',
  runs: 'in-cluster',
  workloads: ['*kueue-controller-manager'],
  namespaces: ['kueue-system'],
};

const tektonChainsEntry: Omit<CatalogEntry, 'finalizer'> = {
  project: 'Tekton Chains',
  controller: {
    description: 'the Tekton Chains controller',
    runs: 'in-cluster',
    workloads: ['tekton-chains-controller'],
    namespaces: ['tekton-chains'],
  },
  cleansUp: 'nothing; it keeps the run until it is signed',
  loss: 'data',
  loses: 'A run that is not yet signed never gets its provenance.',
  sources: cite(
    'tektoncd/chains',
    'pkg/reconciler/taskrun/taskrun.go',
    'pkg/reconciler/pipelinerun/pipelinerun.go',
  ),
};

const virtualMachineEntry: Omit<CatalogEntry, 'finalizer'> = {
  project: 'KubeVirt',
  controller: {
    description: "KubeVirt's virt-controller",
    runs: 'in-cluster',
    workloads: ['virt-controller'],
    namespaces: ['kubevirt', 'openshift-cnv'],
  },
  cleansUp: 'the pod that runs the virtual machine',
  loss: 'data',
  loses: 'The guest may still be running when its disks are released or given to a second instance.',
  sources: cite('kubevirt/kubevirt', 'staging/src/kubevirt.io/api/core/v1/types.go'),
};

const installation: Omit<CatalogEntry, 'finalizer'> = {
  project: 'KubeVirt',
  controller: {
    ...virtualMachineEntry.controller,
    description: "KubeVirt's virt-operator",
    workloads: ['virt-operator'],
  },
  cleansUp: "KubeVirt's CRDs, and then its components",
  cleanup: prunes('all of KubeVirt, including its CRDs and so every virtual machine'),
  loss: 'in-cluster',
  loses: "KubeVirt's CRDs, webhooks and components stay installed.",
  sources: cite(
    'kubevirt/kubevirt',
    'pkg/virt-operator/util/client.go',
    'pkg/virt-operator/resource/apply/delete.go',
  ),
};

export const workloads: CatalogEntry[] = [
  {
    finalizer: 'routes.serving.knative.dev',
    project: 'Knative',
    controller: knativeServing,
    cleansUp: 'the routing metadata on its targets',
    loss: 'in-cluster',
    loses: "The Route's targets stay marked as routed.",
    sources: cite('knative/serving', 'pkg/reconciler/labeler/labeler.go'),
  },
  {
    finalizer: 'domainmappings.serving.knative.dev',
    project: 'Knative',
    controller: knativeServing,
    cleansUp: 'a ClusterDomainClaim that was created automatically',
    loss: 'in-cluster',
    loses: 'The ClusterDomainClaim is orphaned, so the domain remains claimed.',
    sources: cite('knative/serving', 'pkg/reconciler/domainmapping/reconciler.go'),
  },
  {
    finalizer: 'ingresses.networking.internal.knative.dev',
    project: 'Knative',
    controller: { description: 'the controller of the installed networking layer', runs: 'unknown' },
    loss: 'unknown',
    sources: UNSOURCED,
  },
  {
    finalizer: 'brokers.eventing.knative.dev',
    project: 'Knative',
    controller: {
      description: 'the controller of the broker class; for Kafka, kafka-controller',
      runs: 'unknown',
      workloads: ['kafka-controller'],
      namespaces: ['knative-eventing'],
    },
    cleansUp: "the broker's backing resources; for Kafka, its topic",
    cleanup: destroys("the broker's undelivered events; for Kafka, its topic"),
    loss: 'external',
    loses: "A Kafka broker's topic is orphaned in Kafka.",
    sources: cite(
      'knative-extensions/eventing-kafka-broker',
      'control-plane/pkg/reconciler/broker/broker.go',
    ),
  },
  {
    finalizer: 'finalizer.keda.sh',
    project: 'KEDA',
    controller: {
      description: 'the KEDA operator',
      runs: 'in-cluster',
      workloads: ['keda-operator'],
      labels: { app: 'keda-operator' },
      namespaces: ['keda'],
    },
    cleansUp: 'the scaling loop; with restoreToOriginalReplicaCount, it also restores the replicas',
    loss: 'none',
    loses: 'Nothing is lost, but the scale target keeps its last replica count.',
    harmless: [{ annotationPrefix: 'autoscaling.keda.sh/paused' }],
    sources: cite('kedacore/keda', 'controllers/keda/scaledobject_finalizer.go'),
  },
  { finalizer: 'chains.tekton.dev', ...tektonChainsEntry },
  { finalizer: 'chains.tekton.dev/taskrun', ...tektonChainsEntry },
  { finalizer: 'chains.tekton.dev/pipelinerun', ...tektonChainsEntry },
  {
    finalizer: 'results.tekton.dev/*',
    project: 'Tekton Results',
    controller: {
      description: 'the Tekton Results watcher',
      runs: 'maybe-outside',
      workloads: ['tekton-results-watcher'],
      labels: { 'app.kubernetes.io/name': 'tekton-results-watcher' },
      namespaces: ['tekton-pipelines'],
    },
    cleansUp: 'nothing; it keeps the run until it is stored',
    loss: 'data',
    loses: 'The record of a run that is not yet stored is lost.',
    sources: UNSOURCED,
  },
  {
    finalizer: 'kueue.x-k8s.io/resource-in-use',
    project: 'Kueue',
    controller: kueue,
    cleansUp: 'nothing; it waits while the object is in use',
    loss: 'in-cluster',
    loses: 'Queues and workloads are left referring to a deleted object.',
    sources: cite('kubernetes-sigs/kueue', 'apis/kueue/v1beta2/constants.go'),
  },
  {
    finalizer: 'kueue.x-k8s.io/managed',
    project: 'Kueue',
    controller: kueue,
    loss: 'unknown',
    sources: cite('kubernetes-sigs/kueue', 'pkg/controller/jobs/pod/constants/constants.go'),
  },
  { finalizer: 'kubevirt.io/foregroundDeleteVirtualMachine', ...virtualMachineEntry },
  // The finalizer's name before KubeVirt 1.7.
  { finalizer: 'foregroundDeleteVirtualMachine', ...virtualMachineEntry },
  { finalizer: 'kubevirt.io/foregroundDeleteKubeVirt', ...installation },
  { finalizer: 'foregroundDeleteKubeVirt', ...installation },
];
