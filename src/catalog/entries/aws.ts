import { cite, UNSOURCED } from '../cite.ts';
import { destroys } from '../cleanup.ts';
import type { CatalogBlocker, CatalogController, CatalogEntry, Setting } from '../entry.ts';

const loadBalancers: CatalogController = {
  description: 'the AWS Load Balancer Controller',
  runs: 'in-cluster',
  workloads: ['*aws-load-balancer-controller'],
  labels: { 'app.kubernetes.io/name': 'aws-load-balancer-controller' },
  namespaces: ['kube-system'],
};

function deletionProtection(annotation: string): CatalogBlocker {
  return {
    code: 'deletion-protected',
    setting: { annotation },
    contains: 'deletion_protection.enabled=true',
    note: 'The load balancer has deletion protection. Set deletion_protection.enabled=false and keep the other attributes.',
  };
}

const ingressProtection = deletionProtection('alb.ingress.kubernetes.io/load-balancer-attributes');

const REPOSITORY = 'kubernetes-sigs/aws-load-balancer-controller';
const finalizerNames = cite(REPOSITORY, 'pkg/shared_constants/finalizers.go');

const autoMode: CatalogController = { description: 'EKS Auto Mode', runs: 'outside' };

const ackRuntime = [
  ...cite('aws-controllers-k8s/runtime', 'pkg/runtime/reconciler.go'),
  ...cite('aws-controllers-k8s/code-generator', 'templates/pkg/resource/descriptor.go.tpl'),
];
const retain: Setting = { annotation: 'services.k8s.aws/deletion-policy', value: 'retain' };

/** The services whose resources may store data, keyed by the name in their finalizers. */
const STATEFUL_SERVICES = {
  documentdb: 'DocumentDB',
  dynamodb: 'DynamoDB',
  ecr: 'ECR',
  efs: 'EFS',
  eks: 'EKS',
  elasticache: 'ElastiCache',
  kafka: 'MSK',
  kinesis: 'Kinesis',
  kms: 'KMS',
  memorydb: 'MemoryDB',
  opensearchservice: 'OpenSearch',
  rds: 'RDS',
  secretsmanager: 'Secrets Manager',
  sqs: 'SQS',
};

function ack(service: string, kind: string, resource: string): CatalogEntry {
  return {
    finalizer: `finalizers.${service}.services.k8s.aws/${kind}`,
    project: 'AWS Controllers for Kubernetes',
    controller: {
      description: `the ACK controller for ${service}`,
      // EKS can run it outside the cluster.
      runs: 'maybe-outside',
      workloads: [`ack-${service}-controller*`],
      labels: { 'app.kubernetes.io/name': `ack-${service}-controller` },
      namespaces: ['ack-system'],
    },
    cleansUp: resource,
    cleanup: destroys(`${resource} and any data in it`, retain),
    loss: 'external',
    loses: `Orphans ${resource} in AWS.`,
    releases: [{ setting: retain, effect: `Keeps ${resource} and lets the deletion finish.` }],
    sources: ackRuntime,
  };
}

export const aws: CatalogEntry[] = [
  {
    finalizer: 'ingress.k8s.aws/resources',
    project: 'AWS Load Balancer Controller',
    controller: loadBalancers,
    cleansUp: 'the load balancer, its target groups and its security groups',
    loss: 'external',
    loses: 'The load balancer, its target groups and its security groups are orphaned in AWS.',
    blockers: [ingressProtection],
    sources: finalizerNames,
  },
  {
    finalizer: 'group.ingress.k8s.aws/*',
    project: 'AWS Load Balancer Controller',
    controller: loadBalancers,
    cleansUp: "the Ingress's part of the load balancer of the IngressGroup in the suffix",
    loss: 'external',
    loses: "The Ingress's part of the group's load balancer is orphaned in AWS.",
    blockers: [ingressProtection],
    sources: finalizerNames,
  },
  {
    finalizer: 'service.k8s.aws/resources',
    project: 'AWS Load Balancer Controller',
    controller: loadBalancers,
    cleansUp: 'the network load balancer',
    loss: 'external',
    loses: 'The network load balancer is orphaned in AWS.',
    blockers: [deletionProtection('service.beta.kubernetes.io/aws-load-balancer-attributes')],
    sources: finalizerNames,
  },
  {
    finalizer: 'elbv2.k8s.aws/resources',
    project: 'AWS Load Balancer Controller',
    controller: loadBalancers,
    cleansUp: 'the registered targets and security group rules',
    loss: 'external',
    loses: 'The targets stay registered, and the security group rules stay open.',
    sources: cite(REPOSITORY, 'controllers/elbv2/targetgroupbinding_controller.go'),
  },
  ack('s3', 'Bucket', 'the S3 bucket'),
  ack('ec2', 'Instance', 'the EC2 instance'),
  ...Object.entries(STATEFUL_SERVICES).map(([service, name]) => ack(service, '*', `the ${name} resource`)),
  {
    finalizer: 'service.eks.amazonaws.com/resources',
    project: 'EKS Auto Mode',
    controller: autoMode,
    cleansUp: 'the network load balancer',
    loss: 'external',
    loses: 'The network load balancer may be orphaned in AWS.',
    sources: UNSOURCED,
  },
  {
    finalizer: 'eks.amazonaws.com/termination',
    project: 'EKS Auto Mode',
    controller: autoMode,
    loss: 'data',
    loses: 'Nodes may be left without their NodeClass. How EKS handles such nodes is unknown.',
    sources: UNSOURCED,
  },
];
