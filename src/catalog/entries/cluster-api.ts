import type { Blocker, CatalogController, CatalogEntry } from '../entry.ts';

function provider(name: string, description: string, prefix: string): CatalogController {
  return {
    description,
    runs: 'in-cluster',
    workloads: [`${prefix}-controller-manager`],
    labels: { 'cluster.x-k8s.io/provider': name },
    namespaces: [`${prefix}-system`],
  };
}

const core = provider('cluster-api', 'the Cluster API controller', 'capi');
const aws = provider('infrastructure-aws', 'the Cluster API provider for AWS', 'capa');

const paused: Blocker = {
  code: 'paused',
  setting: { annotation: 'cluster.x-k8s.io/paused' },
  note: 'Cluster API leaves a paused object alone. The pause may belong to a move to another management cluster.',
};

function hook(phase: string): Blocker {
  return {
    code: 'deletion-protected',
    setting: { annotationPrefix: `${phase}.delete.hook.machine.cluster.x-k8s.io` },
    note: `The Machine waits until the controller that set this ${phase} hook removes it.`,
  };
}

export const clusterApi: CatalogEntry[] = [
  {
    finalizer: 'cluster.cluster.x-k8s.io',
    project: 'Cluster API',
    controller: core,
    cleansUp: "the cluster's machines, control plane and infrastructure",
    loss: 'external',
    loses: "The cluster's machines and infrastructure may keep running.",
    blockers: [{ ...paused, setting: { field: 'spec.paused', value: true } }, paused],
  },
  {
    finalizer: 'machine.cluster.x-k8s.io',
    project: 'Cluster API',
    controller: core,
    cleansUp: 'the infrastructure machine, after draining its node',
    loss: 'external',
    loses: 'The node is not drained, and its instance may keep running.',
    blockers: [paused, hook('pre-drain'), hook('pre-terminate')],
    releases: [
      {
        setting: { annotation: 'machine.cluster.x-k8s.io/exclude-node-draining', value: 'true' },
        effect: 'Skips the drain, so the pods die with the instance whatever their disruption budgets say.',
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
    advice: "The Machine's nodeDrainTimeoutSeconds bounds the drain.",
  },
  {
    finalizer: 'cluster.x-k8s.io/machinedeployment',
    project: 'Cluster API',
    controller: core,
    cleansUp: 'its MachineSets',
    loss: 'unknown',
    blockers: [paused],
  },
  {
    finalizer: 'cluster.x-k8s.io/machineset',
    project: 'Cluster API',
    controller: core,
    cleansUp: 'its Machines',
    loss: 'unknown',
    blockers: [paused],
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
    loss: 'unknown',
    blockers: [paused],
  },
  {
    finalizer: 'awscluster.infrastructure.cluster.x-k8s.io',
    project: 'Cluster API AWS',
    controller: aws,
    cleansUp: "the cluster's infrastructure",
    loss: 'external',
    loses: "The cluster's infrastructure stays in AWS.",
    blockers: [paused],
  },
  {
    finalizer: 'awsmachine.infrastructure.cluster.x-k8s.io',
    project: 'Cluster API AWS',
    controller: aws,
    cleansUp: 'the instance',
    loss: 'external',
    loses: 'The instance keeps running.',
    blockers: [paused],
  },
];
