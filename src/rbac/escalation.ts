import type { Access } from '../snapshot/question.ts';
import { isBuiltInGroup } from '../snapshot/types.ts';

const READS = ['get', 'list', 'watch'];
const ORDINARY_VERBS = [...READS, 'create', 'update', 'patch', 'delete'];
const RBAC = 'rbac.authorization.k8s.io';
/** Writing to these runs code, mints credentials, or changes who may do what. */
const POWERFUL_GROUPS = [
  RBAC,
  'admissionregistration.k8s.io',
  'apiextensions.k8s.io',
  'apiregistration.k8s.io',
  'apps',
  'apps.openshift.io',
  'authentication.k8s.io',
  'authorization.openshift.io',
  'batch',
  'certificates.k8s.io',
  'extensions',
  'security.openshift.io',
];
const POWERFUL_CORE = [
  'pods',
  'replicationcontrollers',
  'podtemplates',
  'secrets',
  'serviceaccounts',
  'nodes',
  'namespaces',
  'persistentvolumes',
];
const NEVER_DELETED = [
  'namespaces',
  'customresourcedefinitions',
  'nodes',
  'persistentvolumes',
  'persistentvolumeclaims',
  'volumes',
  'volumesnapshots',
  'volumesnapshotcontents',
];
/** Custom types that run code or apply manifests. */
const RUNS_CODE =
  /^(rollouts|workflows|cronworkflows|services|kustomizations|helmreleases|applications|applicationsets|taskruns|pipelineruns|virtualmachines|scaledjobs|clonesets)$/;
const BUILT_IN_ROLE = /^(system:|kubeadm:|(cluster-admin|admin|edit|view)$)/;

/** Why a right must not be granted automatically. Undefined when it may be. */
export function whyNotGranted(
  { verb, group, resource, namespace, name }: Access,
  isBuiltInRole: boolean,
): string | undefined {
  const [base = '', subresource] = resource.split('/');
  if (`${verb}${group}${resource}${name ?? ''}`.includes('*')) return 'it is a wildcard';
  if (verb === 'deletecollection') return 'it cannot be limited to one object';
  if (!ORDINARY_VERBS.includes(verb)) return `the verb ${verb} leads to more power`;
  if (subresource && !['status', 'finalizers'].includes(subresource))
    return `${resource} leads to more power`;
  // The reply to a DELETE can hold the object, but only ever that of the one named.
  if (verb === 'delete') {
    if (!name) return 'it does not name one object';
    if (NEVER_DELETED.includes(base)) return `deleting ${base} can destroy data`;
    return group === RBAC && (isBuiltInRole || BUILT_IN_ROLE.test(name))
      ? 'that role is built in'
      : undefined;
  }
  if (READS.includes(verb))
    return base === 'secrets' || base.endsWith('tokens') ? `it reveals ${base}` : undefined;
  if (namespace === 'kube-system' || (verb === 'create' ? !isBuiltInGroup(group) : !name))
    return 'nothing shows what that would let it do';
  const powerful =
    group === ''
      ? POWERFUL_CORE.includes(base)
      : POWERFUL_GROUPS.includes(group) || (!subresource && RUNS_CODE.test(base));
  return powerful || base.endsWith('tokens') ? `writing to ${base} leads to more power` : undefined;
}
