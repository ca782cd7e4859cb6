import type { Access } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { isBuiltInGroup, splitTypeKey, Types, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { rolesAllow } from './grants.ts';

const READS = ['get', 'list', 'watch'];
const UPDATES = ['update', 'patch'];
/** RBAC ignores a name on `create`, and an informer's list or watch sends none. */
const NAMELESS = ['list', 'watch', 'create', 'deletecollection'];
/** A DELETE response would reveal a Secret. Deleting any of the other types also deletes more than the object. */
const NEVER_DELETED = [
  'secrets',
  'namespaces',
  'customresourcedefinitions',
  'nodes',
  'persistentvolumes',
  'persistentvolumeclaims',
  'volumes',
  'volumesnapshots',
  'volumesnapshotcontents',
];
const ADMISSION = 'admissionregistration.k8s.io';
const WRITABLE_TYPES: string[] = ['configmaps', Types.event, 'events.events.k8s.io'];

/** Returns the resourceName that a rule for this access can be limited to, if any. */
export function nameInRule({ verb, name }: Access): string | undefined {
  return name && !NAMELESS.includes(verb) ? name : undefined;
}

/** Returns true if the grant must be cluster-wide, because a terminating namespace accepts no new RoleBinding. */
export function needsClusterWideGrant(view: View, { namespace }: Access): boolean {
  return !!namespace && !!view.objects.get({ type: Types.namespace, name: namespace })?.deletionTimestamp;
}

export const isRead = ({ verb }: Access): boolean => READS.includes(verb);

/** Returns true if the permission allows escalation: a wildcard, another identity, or changes to RBAC or admission. */
export function mayEscalate({ verb, group, resource }: Omit<Access, 'user'>): boolean {
  return (
    [verb, group, resource].some((part) => part.includes('*')) ||
    ['bind', 'escalate', 'impersonate', 'approve', 'sign'].includes(verb) ||
    /\/(token|exec|attach|proxy|ephemeralcontainers)$/.test(resource) ||
    (['create', ...UPDATES].includes(verb) && ['rbac.authorization.k8s.io', ADMISSION].includes(group))
  );
}

/** The rule that would be created. `namespace` is the requested namespace, even if `widened`. */
interface Rule extends Access {
  type: string;
  subresource: string;
  widened: boolean;
}

/**
 * Returns why a permission is not granted automatically for `stuck`; undefined if it may be. A denial in a log can be
 * forged, so this is a short allowlist and everything else is refused.
 *
 * A permanent RBAC fix is rated by the same list: `repair` if every right that it adds is allowed here, or updates the
 * controller's own custom type, and otherwise `data-loss`.
 */
export function whyNotGranted(view: View, stuck: KubeObject, access: Access): string | undefined {
  if (Object.values(access).some((part) => part?.includes('*'))) return 'the permission has a wildcard';
  const [, resource, subresource = ''] = /^([a-z0-9-]+)(?:\/([a-z]+))?$/.exec(access.resource) ?? [];
  const type = resource && typeKey({ resource, group: access.group });
  if (!type || !view.type(type)) return 'the resource type is unknown';
  const rule = {
    ...access,
    type,
    subresource,
    name: nameInRule(access),
    widened: needsClusterWideGrant(view, access),
  };
  if (updatesItself(stuck, rule)) return whyNotWidened(view, stuck, rule);
  if (subresource) return `the permission is for the ${subresource} subresource`;
  if (isRead(rule)) return whyNotRead(view, stuck, rule);
  const refusal = rule.verb === 'delete' ? whyNotDeleted(view, stuck, rule) : whyNotWritten(stuck, rule);
  if (refusal) return refusal;
  if (rule.namespace?.startsWith('kube-')) return `the permission allows writes in ${rule.namespace}`;
  return rule.widened ? 'the permission would apply in every namespace' : undefined;
}

function updatesItself(stuck: KubeObject, { verb, type, subresource, namespace, name }: Rule): boolean {
  // The authorizer treats a Namespace as inside itself, and its spec finalizers have their own subresource.
  const isNamespace = stuck.type === Types.namespace;
  return (
    UPDATES.includes(verb) &&
    type === stuck.type &&
    name === stuck.name &&
    (namespace === stuck.namespace || (isNamespace && namespace === stuck.name)) &&
    ['', 'status', 'finalizers', ...(isNamespace ? ['finalize'] : [])].includes(subresource)
  );
}

/** Anyone can name their own ConfigMap after one that the cluster depends on, so look for objects of the same name. */
function whyNotWidened(view: View, stuck: KubeObject, { widened, group, type }: Rule): string | undefined {
  if (!widened || !isBuiltInGroup(group)) return undefined;
  if (view.coverage(type) !== 'whole')
    return 'the permission would apply in namespaces that could not be read';
  const [sameNamed] = view.objects.select(
    type,
    undefined,
    ({ name, namespace }) => name === stuck.name && namespace !== stuck.namespace,
  );
  return sameNamed && `the permission would also apply to ${view.label(sameNamed)}`;
}

function whyNotRead(view: View, stuck: KubeObject, rule: Rule): string | undefined {
  if (rule.type === 'secrets') return 'the permission reveals Secrets';
  if (rule.namespace && rule.namespace !== stuck.namespace)
    return "the permission allows reads outside the object's namespace";
  if ((rule.namespace && !rule.widened) || rule.type === stuck.type) return undefined;
  return rolesAllow(view, { user: rule.user, verb: 'list', ...splitTypeKey(stuck.type) })
    ? undefined
    : 'the permission allows reads in every namespace, which the controller does not have now';
}

function whyNotDeleted(view: View, stuck: KubeObject, rule: Rule): string | undefined {
  const { type, group, resource, namespace, name } = rule;
  if (NEVER_DELETED.includes(resource) || group === ADMISSION)
    return `deleting ${resource} is never granted automatically`;
  if (!name) return 'the permission is not limited to one object';
  if (stuck.namespace && namespace !== stuck.namespace)
    return "the permission allows deletes outside the object's namespace";
  const target = view.objects.get({ type, namespace, name });
  if (!target) return 'the object to delete was not found';
  const owned = target.owners?.some(({ uid }) => uid === stuck.uid);
  // The target must be the newer object. Otherwise a user could get an existing object deleted by copying its name.
  const namedAfter = name === stuck.name && view.since(target.createdAt) <= view.since(stuck.createdAt);
  return owned || namedAfter
    ? undefined
    : 'nothing shows that the object to delete belongs to the stuck object';
}

function whyNotWritten(stuck: KubeObject, { verb, type, namespace }: Rule): string | undefined {
  if (!['create', ...UPDATES].includes(verb)) return `${verb} is never granted automatically`;
  if (!WRITABLE_TYPES.includes(type))
    return 'only writes to the stuck object, ConfigMaps and Events are granted';
  return namespace && namespace === stuck.namespace
    ? undefined
    : "the permission allows writes outside the object's namespace";
}
