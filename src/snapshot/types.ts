/** The types that rules know by name. */
export const Types = {
  apiService: 'apiservices.apiregistration.k8s.io',
  attachment: 'volumeattachments.storage.k8s.io',
  budget: 'poddisruptionbudgets.policy',
  claim: 'persistentvolumeclaims',
  clusterRole: 'clusterroles.rbac.authorization.k8s.io',
  clusterRoleBinding: 'clusterrolebindings.rbac.authorization.k8s.io',
  configMap: 'configmaps',
  crd: 'customresourcedefinitions.apiextensions.k8s.io',
  csiDriver: 'csidrivers.storage.k8s.io',
  csiNode: 'csinodes.storage.k8s.io',
  job: 'jobs.batch',
  cronJob: 'cronjobs.batch',
  daemonSet: 'daemonsets.apps',
  deployment: 'deployments.apps',
  endpointSlice: 'endpointslices.discovery.k8s.io',
  event: 'events',
  ingress: 'ingresses.networking.k8s.io',
  ipAddress: 'ipaddresses.networking.k8s.io',
  lease: 'leases.coordination.k8s.io',
  mutatingWebhooks: 'mutatingwebhookconfigurations.admissionregistration.k8s.io',
  namespace: 'namespaces',
  node: 'nodes',
  pod: 'pods',
  policy: 'validatingadmissionpolicies.admissionregistration.k8s.io',
  policyBinding: 'validatingadmissionpolicybindings.admissionregistration.k8s.io',
  project: 'projects.project.openshift.io',
  replicaSet: 'replicasets.apps',
  resourceClaim: 'resourceclaims.resource.k8s.io',
  role: 'roles.rbac.authorization.k8s.io',
  roleBinding: 'rolebindings.rbac.authorization.k8s.io',
  secret: 'secrets',
  service: 'services',
  serviceAccount: 'serviceaccounts',
  serviceCidr: 'servicecidrs.networking.k8s.io',
  statefulSet: 'statefulsets.apps',
  validatingWebhooks: 'validatingwebhookconfigurations.admissionregistration.k8s.io',
  volume: 'persistentvolumes',
  volumeSnapshot: 'volumesnapshots.snapshot.storage.k8s.io',
  volumeSnapshotContent: 'volumesnapshotcontents.snapshot.storage.k8s.io',
} as const;

export function typeKey({ resource, group }: { resource: string; group: string }): string {
  return group === '' ? resource : `${resource}.${group}`;
}

export function splitTypeKey(key: string): { resource: string; group: string } {
  const dot = key.indexOf('.');
  return dot < 0 ? { resource: key, group: '' } : { resource: key.slice(0, dot), group: key.slice(dot + 1) };
}

export function apiVersionOf({ group, version }: { group: string; version: string }): string {
  return group === '' ? version : `${group}/${version}`;
}

export function groupOf(apiVersion: string): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? '' : apiVersion.slice(0, slash);
}

const BUILT_IN_GROUPS = new Set(
  `admissionregistration apiextensions apiregistration authentication authorization certificates coordination
  discovery events flowcontrol.apiserver internal.apiserver networking node rbac.authorization resource
  scheduling storage storagemigration`
    .split(/\s+/)
    .map((name) => `${name}.k8s.io`),
);

/** Returns true for Kubernetes' own API groups. A group with no dot is built in, because a CRD's group needs one. */
export function isBuiltInGroup(group: string): boolean {
  return !group.includes('.') || BUILT_IN_GROUPS.has(group);
}
