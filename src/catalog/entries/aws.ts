import type { Blocker, CatalogController, CatalogEntry } from '../entry.ts';

const loadBalancers: CatalogController = {
  description: 'the AWS Load Balancer Controller',
  runs: 'in-cluster',
  workloads: ['*aws-load-balancer-controller'],
  labels: { 'app.kubernetes.io/name': 'aws-load-balancer-controller' },
  namespaces: ['kube-system'],
};

const karpenter: CatalogController = {
  description: 'Karpenter',
  runs: 'in-cluster',
  workloads: ['karpenter'],
  labels: { 'app.kubernetes.io/name': 'karpenter' },
};

function deletionProtection(annotation: string): Blocker {
  return {
    code: 'deletion-protected',
    setting: { annotation },
    contains: 'deletion_protection.enabled=true',
    note: 'The load balancer has deletion protection. Set deletion_protection.enabled=false and keep the other attributes.',
  };
}

const ingressProtection = deletionProtection('alb.ingress.kubernetes.io/load-balancer-attributes');

export const aws: CatalogEntry[] = [
  {
    finalizer: 'karpenter.sh/termination',
    project: 'Karpenter',
    controller: {
      ...karpenter,
      description: 'Karpenter, which EKS Auto Mode runs outside the cluster',
      runs: 'maybe-outside',
    },
    cleansUp: 'the instance, after draining the node and waiting for its volumes',
    loss: 'external',
    loses: 'The instance keeps running.',
    advice:
      'Disruption budgets and pods annotated karpenter.sh/do-not-disrupt hold the drain. spec.terminationGracePeriod on the NodeClaim bounds it.',
  },
  {
    finalizer: 'karpenter.k8s.aws/termination',
    project: 'Karpenter',
    controller: karpenter,
    cleansUp: 'the instance profiles, once no NodeClaim uses the class',
    loss: 'external',
    loses: 'The instance profiles stay in AWS.',
    advice: 'Delete the NodeClaims of this class first.',
  },
  {
    finalizer: 'ingress.k8s.aws/resources',
    project: 'AWS Load Balancer Controller',
    controller: loadBalancers,
    cleansUp: 'the load balancer, its target groups and its security groups',
    loss: 'external',
    loses: 'The load balancer, its target groups and its security groups stay in AWS.',
    blockers: [ingressProtection],
  },
  {
    finalizer: 'group.ingress.k8s.aws/*',
    project: 'AWS Load Balancer Controller',
    controller: loadBalancers,
    cleansUp: 'its share of the load balancer of the group that the suffix names',
    loss: 'external',
    loses: "Its share of the group's load balancer stays in AWS.",
    blockers: [ingressProtection],
  },
  {
    finalizer: 'service.k8s.aws/resources',
    project: 'AWS Load Balancer Controller',
    controller: loadBalancers,
    cleansUp: 'the network load balancer',
    loss: 'external',
    loses: 'The network load balancer stays in AWS.',
    blockers: [deletionProtection('service.beta.kubernetes.io/aws-load-balancer-attributes')],
  },
  {
    finalizer: 'elbv2.k8s.aws/resources',
    project: 'AWS Load Balancer Controller',
    controller: loadBalancers,
    cleansUp: 'the registered targets and security group rules',
    loss: 'external',
    loses: 'The targets stay registered, and the security group rules stay open.',
  },
  {
    finalizer: 'finalizers.s3.services.k8s.aws/Bucket',
    project: 'AWS Controllers for Kubernetes',
    controller: {
      description: 'the ACK controller for S3',
      runs: 'in-cluster',
      workloads: ['ack-s3-controller*'],
      labels: { 'app.kubernetes.io/name': 'ack-s3-controller' },
      namespaces: ['ack-system'],
    },
    cleansUp: 'the S3 bucket',
    loss: 'external',
    loses: 'The bucket stays in AWS.',
    releases: [
      {
        setting: { annotation: 'services.k8s.aws/deletion-policy', value: 'retain' },
        effect: 'Keeps the bucket and releases the object.',
      },
    ],
  },
];
