import type { Access } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { isBuiltInGroup, splitTypeKey, Types, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { rolesAllow } from './grants.ts';

const READS = ['get', 'list', 'watch'];
const UPDATES = ['update', 'patch'];
/** RBAC ignores a name on `create`, and an informer's list or watch sends none. */
const NAMELESS = ['list', 'watch', 'create', 'deletecollection'];
/** The reply to a DELETE holds the object, and the others take more than themselves with them. */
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
const SCRATCH: string[] = ['configmaps', Types.event, 'events.events.k8s.io'];

/** The one name that a rule for this access is limited to, if it can be. */
export function nameInRule({ verb, name }: Access): string | undefined {
  return name && !NAMELESS.includes(verb) ? name : undefined;
}

/** A terminating namespace takes no new RoleBinding, so a grant for it applies in every namespace. */
export function isWidened(view: View, { namespace }: Access): boolean {
  return !!namespace && !!view.objects.get({ type: Types.namespace, name: namespace })?.deletionTimestamp;
}

export const isRead = ({ verb }: Access): boolean => READS.includes(verb);

/** With this right an account can take others: it is a wildcard, lends an identity, or changes who may do what. */
export function mayEscalate({ verb, group, resource }: Omit<Access, 'user'>): boolean {
  return (
    [verb, group, resource].some((part) => part.includes('*')) ||
    ['bind', 'escalate', 'impersonate', 'approve', 'sign'].includes(verb) ||
    /\/(token|exec|attach|proxy|ephemeralcontainers)$/.test(resource) ||
    (['create', ...UPDATES].includes(verb) && ['rbac.authorization.k8s.io', ADMISSION].includes(group))
  );
}

/** The rule that would really be created. `namespace` is the one that was asked for, even if `widened`. */
interface Rule extends Access {
  type: string;
  subresource: string;
  widened: boolean;
}

/**
 * Why a permission is not granted automatically for the sake of `stuck`. Undefined when it may be. A denial in a
 * log is only a claim, so this is a short list of what is allowed, and all else is refused.
 */
export function whyNotGranted(view: View, stuck: KubeObject, access: Access): string | undefined {
  if (Object.values(access).some((part) => part?.includes('*'))) return 'it holds a wildcard';
  const [, resource, subresource = ''] = /^([a-z0-9-]+)(?:\/([a-z]+))?$/.exec(access.resource) ?? [];
  const type = resource && typeKey({ resource, group: access.group });
  if (!type || !view.type(type)) return 'it knows no such type';
  const rule = { ...access, type, subresource, name: nameInRule(access), widened: isWidened(view, access) };
  if (updatesItself(stuck, rule)) return whyNotWidened(view, stuck, rule);
  if (subresource) return `it is for the subresource ${subresource}`;
  if (isRead(rule)) return whyNotRead(view, stuck, rule);
  const refusal = rule.verb === 'delete' ? whyNotDeleted(view, stuck, rule) : whyNotWritten(stuck, rule);
  if (refusal) return refusal;
  if (rule.namespace?.startsWith('kube-')) return `it writes in ${rule.namespace}`;
  return rule.widened ? 'it would apply in every namespace' : undefined;
}

function updatesItself(stuck: KubeObject, { verb, type, subresource, namespace, name }: Rule): boolean {
  // To the authorizer a Namespace lies in itself, and the finalizers of its spec have their own subresource.
  const isNamespace = stuck.type === Types.namespace;
  return (
    UPDATES.includes(verb) &&
    type === stuck.type &&
    name === stuck.name &&
    (namespace === stuck.namespace || (isNamespace && namespace === stuck.name)) &&
    ['', 'status', 'finalizers', ...(isNamespace ? ['finalize'] : [])].includes(subresource)
  );
}

/** Anyone can give a ConfigMap of their own the name of one that the cluster depends on. */
function whyNotWidened(view: View, stuck: KubeObject, { widened, group, type }: Rule): string | undefined {
  if (!widened || !isBuiltInGroup(group)) return undefined;
  if (view.coverage(type) !== 'whole') return 'it would apply in namespaces that could not be read';
  const [namesake] = view.objects.select(
    type,
    undefined,
    ({ name, namespace }) => name === stuck.name && namespace !== stuck.namespace,
  );
  return namesake && `it would also apply to ${view.label(namesake)}`;
}

function whyNotRead(view: View, stuck: KubeObject, rule: Rule): string | undefined {
  if (rule.type === 'secrets') return 'it reveals Secrets';
  if (rule.namespace && rule.namespace !== stuck.namespace) return "it reads outside the object's namespace";
  if ((rule.namespace && !rule.widened) || rule.type === stuck.type) return undefined;
  return rolesAllow(view, { user: rule.user, verb: 'list', ...splitTypeKey(stuck.type) })
    ? undefined
    : 'it would read in every namespace, which the controller does not do now';
}

function whyNotDeleted(view: View, stuck: KubeObject, rule: Rule): string | undefined {
  const { type, group, resource, namespace, name } = rule;
  if (NEVER_DELETED.includes(resource) || group === ADMISSION)
    return `it never lets a controller delete ${resource}`;
  if (!name) return 'it does not name one object';
  if (stuck.namespace && namespace !== stuck.namespace) return "it deletes outside the object's namespace";
  const target = view.objects.get({ type, namespace, name });
  if (!target) return 'no such object was seen';
  const owned = target.owners?.some(({ uid }) => uid === stuck.uid);
  // Whoever names an object after something that is already there gains nothing by it.
  const namedAfter = name === stuck.name && view.since(target.createdAt) <= view.since(stuck.createdAt);
  return owned || namedAfter ? undefined : 'nothing shows that it belongs to the stuck object';
}

function whyNotWritten(stuck: KubeObject, { verb, type, namespace }: Rule): string | undefined {
  if (!['create', ...UPDATES].includes(verb)) return `it never grants ${verb}`;
  if (!SCRATCH.includes(type)) return 'it writes to more than the stuck object, ConfigMaps and Events';
  return namespace && namespace === stuck.namespace ? undefined : "it writes outside the object's namespace";
}
