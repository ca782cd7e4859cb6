import type { CatalogController, CatalogEntry } from '../entry.ts';

function controllerManager(part: string): CatalogController {
  return {
    description: `the ${part} in kube-controller-manager`,
    runs: 'control-plane',
    workloads: ['kube-controller-manager*'],
    namespaces: ['kube-system'],
  };
}

export const kubernetes: CatalogEntry[] = [
  {
    finalizer: 'kubernetes',
    project: 'Kubernetes',
    controller: controllerManager('namespace controller'),
    cleansUp: 'everything in the namespace',
    loss: 'in-cluster',
    loses: 'The remaining objects stay in etcd, and return when the namespace name is used again.',
    advice: 'Fix what holds the content. The namespace then finishes by itself.',
  },
  {
    finalizer: 'foregroundDeletion',
    project: 'Kubernetes',
    controller: controllerManager('garbage collector'),
    cleansUp: 'the dependents that block their owner, before the owner goes',
    loss: 'none',
    loses: 'Only the order is lost: the owner goes before its dependents.',
    advice: 'Fix what holds the blocking dependent.',
  },
  {
    finalizer: 'orphan',
    project: 'Kubernetes',
    controller: controllerManager('garbage collector'),
    cleansUp: 'the owner references on its dependents',
    loss: 'data',
    loses: 'Dependents that were meant to survive are garbage-collected.',
    advice: 'Fix what rejects updates of the dependents, so that their references can be removed.',
  },
  {
    finalizer: 'kubernetes.io/pvc-protection',
    project: 'Kubernetes',
    controller: controllerManager('claim protection controller'),
    cleansUp: 'nothing; it waits while a pod uses the claim',
    loss: 'data',
    loses: 'The volume is released while in use, and under reclaim policy Delete its disk is destroyed.',
    advice: 'Delete the pods that name the claim, finished ones included.',
  },
  {
    finalizer: 'kubernetes.io/pv-protection',
    project: 'Kubernetes',
    controller: controllerManager('volume protection controller'),
    cleansUp: 'nothing; it waits while the volume is bound',
    loss: 'data',
    loses: 'The bound claim loses its volume.',
    advice: 'Delete the claim first, if it is no longer needed.',
  },
  {
    finalizer: 'kubernetes.io/pv-controller',
    project: 'Kubernetes',
    controller: controllerManager('persistent volume controller'),
    cleansUp: 'the disk behind an in-tree volume',
    loss: 'external',
    loses: 'The disk stays at the storage provider.',
    releases: [
      {
        setting: { field: 'spec.persistentVolumeReclaimPolicy', value: 'Retain' },
        effect: 'Keeps the disk and releases the volume.',
      },
    ],
  },
  {
    finalizer: 'batch.kubernetes.io/job-tracking',
    project: 'Kubernetes',
    controller: controllerManager('Job controller'),
    cleansUp: "nothing; it waits until the pod is counted in its Job's status",
    loss: 'none',
    loses: 'Nothing if the Job is gone; otherwise the Job may miscount its pods.',
  },
  {
    finalizer: 'customresourcecleanup.apiextensions.k8s.io',
    project: 'Kubernetes',
    controller: { description: 'the CRD finalizer in kube-apiserver', runs: 'control-plane' },
    cleansUp: 'every instance of the CRD',
    loss: 'in-cluster',
    loses: 'The instances stay in etcd, out of reach, and return when the CRD is installed again.',
    advice: 'Fix what holds the instances. The CRD then finishes by itself.',
  },
  {
    finalizer: 'resource.kubernetes.io/delete-protection',
    project: 'Kubernetes',
    controller: controllerManager('resource claim controller'),
    cleansUp: 'nothing; it waits while the ResourceClaim is allocated',
    loss: 'unknown',
  },
  {
    finalizer: 'networking.k8s.io/service-cidr-finalizer',
    project: 'Kubernetes',
    controller: controllerManager('ServiceCIDR controller'),
    cleansUp: 'nothing; it waits while Services have addresses in the range',
    loss: 'in-cluster',
    loses: 'Services keep addresses that belong to no range.',
    advice: 'Delete the Services that use the range first.',
  },
  {
    finalizer: 'service.kubernetes.io/load-balancer-cleanup',
    project: 'Kubernetes',
    controller: {
      description: 'cloud-controller-manager',
      runs: 'maybe-outside',
      workloads: ['*cloud-controller-manager*'],
    },
    cleansUp: 'the cloud load balancer',
    loss: 'external',
    loses: 'The load balancer stays at the cloud provider.',
  },
  {
    finalizer: 'gateway-exists-finalizer.gateway.networking.k8s.io',
    project: 'Gateway API',
    // Cloud providers implement the Gateway API from outside the cluster.
    controller: { description: 'the implementation named in spec.controllerName', runs: 'maybe-outside' },
    cleansUp: 'nothing; it waits while Gateways use the class',
    loss: 'in-cluster',
    loses: 'The Gateways that use the class are left without one.',
    advice: 'Delete the Gateways of this class first.',
  },
];
