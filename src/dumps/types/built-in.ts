import type { ObjectType } from '../../snapshot/schema/snapshot.ts';
import { groupOf, typeKey } from '../../snapshot/types.ts';
import { guessPlural } from './plural.ts';

/** Kinds by API version. A star marks a cluster-scoped kind, and short names follow a colon. */
const KINDS: Record<string, string> = {
  v1: `ConfigMap:cm Endpoints:ep Event:ev LimitRange:limits *Namespace:ns *Node:no *PersistentVolume:pv
    PersistentVolumeClaim:pvc Pod:po PodTemplate ReplicationController:rc ResourceQuota:quota Secret
    Service:svc ServiceAccount:sa`,
  'admissionregistration.k8s.io/v1': `*MutatingWebhookConfiguration *ValidatingAdmissionPolicy
    *ValidatingAdmissionPolicyBinding *ValidatingWebhookConfiguration`,
  'apiextensions.k8s.io/v1': '*CustomResourceDefinition:crd:crds',
  'apiregistration.k8s.io/v1': '*APIService',
  'apps/v1': 'ControllerRevision DaemonSet:ds Deployment:deploy ReplicaSet:rs StatefulSet:sts',
  'autoscaling/v2': 'HorizontalPodAutoscaler:hpa',
  'batch/v1': 'CronJob:cj Job',
  'certificates.k8s.io/v1': '*CertificateSigningRequest:csr',
  'coordination.k8s.io/v1': 'Lease',
  'discovery.k8s.io/v1': 'EndpointSlice',
  'networking.k8s.io/v1': 'Ingress:ing *IngressClass NetworkPolicy:netpol',
  'node.k8s.io/v1': '*RuntimeClass',
  'policy/v1': 'PodDisruptionBudget:pdb',
  'rbac.authorization.k8s.io/v1': '*ClusterRole *ClusterRoleBinding Role RoleBinding',
  'scheduling.k8s.io/v1': '*PriorityClass:pc',
  'storage.k8s.io/v1': '*CSIDriver *CSINode CSIStorageCapacity *StorageClass:sc *VolumeAttachment',
};

export const BUILT_IN_TYPES: readonly ObjectType[] = Object.entries(KINDS).flatMap(([apiVersion, kinds]) =>
  kinds.split(/\s+/).map((entry) => {
    const [kind = '', ...shortNames] = entry.replace('*', '').split(':');
    return {
      group: groupOf(apiVersion),
      version: versionOf(apiVersion),
      resource: guessPlural(kind),
      singular: kind.toLowerCase(),
      kind,
      namespaced: !entry.startsWith('*'),
      shortNames,
    };
  }),
);

const BY_KEY = new Map(BUILT_IN_TYPES.map((type) => [typeKey(type), type]));

export function builtInType(key: string): ObjectType | undefined {
  return BY_KEY.get(key);
}

export function versionOf(apiVersion: string): string {
  return apiVersion.slice(apiVersion.indexOf('/') + 1);
}

/** Returns the group that the rules use for a kind. Some kinds are, or once were, served by a second group. */
export function canonicalGroup(group: string, kind: string): string {
  if (group === 'events.k8s.io') return '';
  if (group !== 'extensions') return group;
  return BUILT_IN_TYPES.find((type) => type.kind === kind)?.group ?? group;
}
