import { cite } from '../cite.ts';
import { destroys } from '../cleanup.ts';
import type { CatalogBlocker, CatalogController, CatalogEntry } from '../entry.ts';

function provider(name: string, description: string, prefix: string): CatalogController {
  return {
    description,
    runs: 'in-cluster',
    workloads: [`${prefix}-controller-manager`],
    labels: { 'cluster.x-k8s.io/provider': name },
    namespaces: [`${prefix}-system`],
  };
}

const CORE = 'kubernetes-sigs/cluster-api';
const AWS = 'kubernetes-sigs/cluster-api-provider-aws';

const core = provider('cluster-api', 'the Cluster API controller', 'capi');
const aws = provider('infrastructure-aws', 'the Cluster API provider for AWS', 'capa');

const paused: CatalogBlocker = {
  code: 'paused',
  setting: { annotation: 'cluster.x-k8s.io/paused' },
  note: 'Cluster API skips paused objects. The pause may be part of a move to another management cluster.',
};

/** `builtInHooks` lists the hooks that a control plane puts on all its Machines to keep etcd's quorum. */
function hook(phase: string, ...builtInHooks: string[]): CatalogBlocker {
  const annotationPrefix = `${phase}.delete.hook.machine.cluster.x-k8s.io`;
  return {
    code: 'deletion-protected',
    setting: { annotationPrefix },
    except: builtInHooks.map((name) => `${annotationPrefix}/${name}`),
    note: `The Machine waits until the controller that set this ${phase} hook removes it.`,
  };
}

const machines = destroys('its machines and their local disks');
const instance = destroys('the instance and its local disks');

export const clusterApi: CatalogEntry[] = [
  {
    finalizer: 'cluster.cluster.x-k8s.io',
    project: 'Cluster API',
    controller: core,
    cleansUp: "the cluster's machines, control plane and infrastructure",
    cleanup: destroys('the whole cluster, with its machines and their local disks'),
    loss: 'external',
    loses:
      "The cluster's objects are garbage-collected out of order, so its machines and infrastructure may keep running.",
    blockers: [{ ...paused, setting: { field: 'spec.paused', value: true } }, paused],
    sources: cite(CORE, 'internal/controllers/cluster/cluster_controller.go', 'util/paused/paused.go'),
  },
  {
    finalizer: 'machine.cluster.x-k8s.io',
    project: 'Cluster API',
    controller: core,
    cleansUp: 'the infrastructure machine, after draining its node',
    cleanup: instance,
    loss: 'data',
    loses:
      'The infrastructure machine is garbage-collected, so the instance is deleted without a drain. A control plane node is not removed from etcd.',
    blockers: [
      paused,
      hook('pre-drain', 'rke2-lb-exclusion'),
      hook('pre-terminate', 'kcp-cleanup', 'rke2-cleanup'),
    ],
    releases: [
      {
        setting: { annotation: 'machine.cluster.x-k8s.io/exclude-node-draining', value: 'true' },
        effect: 'Skips the drain. The pods are killed with the instance, bypassing PodDisruptionBudgets.',
        destroys: true,
      },
      {
        setting: {
          annotation: 'machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach',
          value: 'true',
        },
        effect: 'Deletes the instance while volumes are still attached.',
        destroys: true,
      },
    ],
    advice:
      'Set a drain timeout on the Machine to end the drain. The remaining pods are killed with the instance.',
    adviceRisk: 'data-loss',
    sources: cite(CORE, 'docs/book/src/tasks/automated-machine-management/machine_deletions.md'),
  },
  {
    finalizer: 'cluster.x-k8s.io/machinedeployment',
    project: 'Cluster API',
    controller: core,
    cleansUp: 'its MachineSets',
    cleanup: machines,
    loss: 'none',
    loses: 'The MachineDeployment is deleted before its MachineSets. Nothing else changes.',
    blockers: [paused],
    sources: cite(CORE, 'api/core/v1beta2/machinedeployment_types.go'),
  },
  {
    finalizer: 'cluster.x-k8s.io/machineset',
    project: 'Cluster API',
    controller: core,
    cleansUp: 'its Machines',
    cleanup: machines,
    loss: 'none',
    loses: 'The MachineSet is deleted before its Machines. Nothing else changes.',
    blockers: [paused],
    sources: cite(CORE, 'api/core/v1beta2/machineset_types.go'),
  },
  {
    finalizer: 'machinepool.cluster.x-k8s.io',
    project: 'Cluster API',
    controller: core,
    cleansUp: "the pool's infrastructure and its Nodes",
    cleanup: machines,
    loss: 'data',
    loses: "The pool's instances are still deleted, by garbage collection. Their Nodes may be orphaned.",
    blockers: [paused],
    sources: cite(CORE, 'api/core/v1beta2/machinepool_types.go'),
  },
  {
    finalizer: 'kubeadm.controlplane.cluster.x-k8s.io',
    project: 'Cluster API',
    controller: provider(
      'control-plane-kubeadm',
      'the kubeadm control plane provider',
      'capi-kubeadm-control-plane',
    ),
    cleansUp: 'the control plane Machines',
    cleanup: destroys("the control plane's machines, and etcd's data on them"),
    loss: 'data',
    loses: 'All control plane Machines are garbage-collected at once, without being removed from etcd.',
    blockers: [paused],
    sources: cite(CORE, 'api/controlplane/kubeadm/v1beta2/kubeadm_control_plane_types.go'),
  },
  {
    finalizer: 'awscluster.infrastructure.cluster.x-k8s.io',
    project: 'Cluster API AWS',
    controller: aws,
    cleansUp: "the cluster's infrastructure",
    cleanup: destroys("the cluster's infrastructure in AWS, with any bastion host and S3 bucket"),
    loss: 'external',
    loses: "The cluster's infrastructure is orphaned in AWS.",
    blockers: [paused],
    sources: cite(AWS, 'api/v1beta2/awscluster_types.go'),
  },
  {
    finalizer: 'awsmachine.infrastructure.cluster.x-k8s.io',
    project: 'Cluster API AWS',
    controller: aws,
    cleansUp: 'the instance',
    cleanup: instance,
    loss: 'external',
    loses: 'The instance keeps running.',
    blockers: [paused],
    sources: cite(AWS, 'api/v1beta2/awsmachine_types.go'),
  },
];
