import { cite } from '../cite.ts';
import { destroys } from '../cleanup.ts';
import type { CatalogController, CatalogEntry } from '../entry.ts';

const AWS = 'aws/karpenter-provider-aws';

// EKS Auto Mode and AKS run Karpenter outside the cluster.
const controller: CatalogController = {
  description: 'Karpenter',
  runs: 'maybe-outside',
  workloads: ['karpenter'],
  labels: { 'app.kubernetes.io/name': 'karpenter' },
};

export const karpenter: CatalogEntry[] = [
  {
    finalizer: 'karpenter.sh/termination',
    project: 'Karpenter',
    controller,
    cleansUp: 'the instance, after draining the node and waiting for its volumes',
    cleanup: destroys('the instance and its local disks'),
    loss: 'data',
    loses:
      'If Karpenter is running, it terminates the instance without draining it. Otherwise the instance keeps running.',
    drain: { heldBy: 'karpenter.sh/do-not-disrupt', patienceSeconds: 60 },
    advice:
      'PodDisruptionBudgets and pods annotated karpenter.sh/do-not-disrupt block the drain. Make room elsewhere for those pods, or let them finish.',
    adviceRisk: 'repair',
    sources: [
      ...cite(
        'kubernetes-sigs/karpenter',
        'pkg/controllers/nodeclaim/lifecycle/controller.go',
        'pkg/utils/pod/scheduling.go',
      ),
      ...cite(AWS, 'pkg/controllers/nodeclaim/garbagecollection/controller.go'),
    ],
  },
  {
    finalizer: 'karpenter.k8s.aws/termination',
    project: 'Karpenter',
    controller,
    cleansUp: 'the instance profile and launch templates, once no NodeClaim uses the class',
    loss: 'external',
    loses:
      'The instance profile and launch templates are orphaned in AWS, and NodeClaims are left without their class.',
    advice: 'Delete the NodeClaims of this class first, which terminates their instances.',
    adviceRisk: 'data-loss',
    sources: cite(AWS, 'pkg/controllers/nodeclass/termination/controller.go'),
  },
  {
    finalizer: 'karpenter.azure.com/termination',
    project: 'Karpenter',
    controller,
    cleansUp: 'nothing; it waits while NodeClaims use the class',
    loss: 'in-cluster',
    loses: 'NodeClaims are left without their class.',
    advice: 'Delete the NodeClaims of this class first, which terminates their instances.',
    adviceRisk: 'data-loss',
    sources: cite('Azure/karpenter-provider-azure', 'pkg/controllers/nodeclass/termination/controller.go'),
  },
];
