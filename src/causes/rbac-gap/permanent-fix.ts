import { kubectl } from '../../actions/command.ts';
import type { Fix } from '../../actions/fix.ts';
import { revertWarning, rollbackOf } from '../../actions/workload.ts';
import { type Command, invoke, script } from '../../model/command.ts';
import { groupBy } from '../../model/group-by.ts';
import { mayEscalate, needsClusterWideGrant } from '../../rbac/escalation.ts';
import { appliesIn, type Grant, grantsBySubject, rbacCoverage, ruleAllows } from '../../rbac/grants.ts';
import { accountOf } from '../../rbac/identity.ts';
import { objectOfAccess } from '../../rbac/review.ts';
import { describeManager, managedBy } from '../../snapshot/managed-by.ts';
import type { Access } from '../../snapshot/question.ts';
import type { Named, RoleRule } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf, qualifiedName } from '../../text/phrases.ts';
import type { PendingFinalizer } from '../subjects.ts';

/** Why a ServiceAccount lacks a permission, judging by its roles and bindings, and the permanent fix. */
export interface MissingPermission {
  /** The same for all permissions that are missing for the same reason. */
  key: string;
  seen?: string;
  fix: Pick<Fix, 'summary' | 'command' | 'warning' | 'loses'>;
  /** Every permission that the command grants, which is more than was denied. */
  rights: Permission[];
  /** The missing part: one permission, a whole role, or access to so many objects that no single grant helps. */
  extent: 'right' | 'role' | 'many';
}

type Permission = Omit<Access, 'user'>;

const rulesOf = (role: KubeObject | undefined): RoleRule[] => role?.body?.role?.rules ?? [];
const allows = (role: KubeObject | undefined, access: Permission): boolean =>
  rulesOf(role).some((rule) => ruleAllows(rule, access));
const grantsOfRole = (view: View, role: KubeObject | undefined): Grant[] =>
  view
    .memoFor(grantsOfRole, '', () => groupBy([...grantsBySubject(view).values()].flat(), (each) => each.role))
    .get(role) ?? [];

function permissionsIn(role: KubeObject): Permission[] {
  return rulesOf(role).flatMap(({ groups, resources, verbs, names }) =>
    groups.flatMap((group) =>
      resources.flatMap((resource) =>
        (names.length > 0 ? names : [undefined]).flatMap((name) =>
          verbs.map((verb) => ({ verb, group, resource, name, namespace: role.namespace })),
        ),
      ),
    ),
  );
}

/** Returns the permissions that a rule without resourceNames grants through these bindings. */
function permissionsOn(
  { group, resource }: Pick<Access, 'group' | 'resource'>,
  verbs: string[],
  bindings: { namespace?: string }[],
): Permission[] {
  return bindings.flatMap(({ namespace }) => verbs.map((verb) => ({ verb, group, resource, namespace })));
}

/** Kubernetes overwrites changes to its default roles and to aggregated roles. */
const isRewritten = ({ labels, managers }: KubeObject): boolean =>
  !!labels?.['kubernetes.io/bootstrapping'] ||
  !!managers?.some(({ name }) => name === 'clusterrole-aggregation-controller');

export function explainDenial(pending: PendingFinalizer, access: Access): MissingPermission | undefined {
  const { view, object, finalizer } = pending;
  const account = accountOf(access.user);
  const { type } = objectOfAccess(access);
  if (!account || !view.type(type) || access.verb === '*' || rbacCoverage(view, access.namespace) !== 'whole')
    return undefined;
  const own = (grantsBySubject(view).get(access.user) ?? []).filter(
    (grant) =>
      appliesIn(grant, access.namespace) &&
      !(grant.role && grant.rules.every(({ names }) => names.length > 0)),
  );
  const rolesOn = (key: string): KubeObject[] =>
    own.flatMap(({ role }) =>
      role && ['get', 'watch'].some((verb) => allows(role, { verb, ...splitTypeKey(key) })) ? role : [],
    );
  const [role] = [...rolesOn(type), ...rolesOn(object.type)];
  const isPruned =
    type !== object.type &&
    !!access.name &&
    ['get', 'delete'].includes(access.verb) &&
    view.catalogEntry(object, finalizer)?.cleanup?.does === 'prunes';
  // Charts often bind roles that they do not ship, so several dangling bindings prove nothing.
  const [dangling, another] = role ? [] : own.filter((grant) => !grant.role);
  // A cleanup reads an object in order to delete it, so granting only get leads to the next denial.
  const isFirstOfMany = isPruned || (own.length === 0 && access.verb === 'get' && type !== object.type);
  const further = type === object.type ? ['update', 'patch'] : isFirstOfMany ? ['delete'] : [];
  const verbs = [...new Set(['get', 'list', 'watch', access.verb, ...further])];
  const gap =
    missingBinding(pending, access, account) ??
    (dangling && !another ? missingRole(view, dangling.binding, type, verbs) : undefined) ??
    (role && !isPruned
      ? missingRule(view, access, account, role)
      : noRole(view, access, account, own, verbs));
  return gap && isFirstOfMany ? { ...gap, extent: 'many' } : gap;
}

function create(kind: string, name: string, namespace: string | undefined, ...flags: string[]): Command {
  const where = namespace ? [kind, name, '-n', namespace] : [`cluster${kind}`, name];
  return invoke('kubectl', 'create', ...where, ...flags);
}

function bind(
  role: { name: string; namespace?: string },
  account: Named,
  namespace: string | undefined,
): Command {
  const ref = `--${role.namespace ? 'role' : 'clusterrole'}=${role.name}`;
  const name = role.name.startsWith(account.name)
    ? role.name
    : `${account.namespace}-${account.name}-${role.name}`;
  return create('rolebinding', name, namespace, ref, `--serviceaccount=${account.namespace}:${account.name}`);
}

function missingRole(view: View, binding: KubeObject, type: string, verbs: string[]): MissingPermission {
  const { roleKind, roleName = '' } = binding.body?.binding ?? {};
  const namespace = roleKind === 'Role' ? binding.namespace : undefined;
  const role = `${roleKind} ${qualifiedName({ namespace, name: roleName })}`;
  const release = managedBy(view, binding);
  const rollback = rollbackOf(view, release);
  return {
    key: role,
    extent: 'role',
    seen: `${view.label(binding)} refers to ${role}, which does not exist.`,
    // Any binding can refer to a ClusterRole. A rollback restores the release's own rules, not ones from a denial.
    rights: rollback ? [] : permissionsOn(splitTypeKey(type), verbs, [{ namespace }]),
    fix:
      release && rollback
        ? { ...rollback, summary: `Restore ${role} from ${describeManager(release)}: ${rollback.summary}` }
        : {
            summary: `Restore ${role} from its manifest, or else create it with permissions on ${type} only.`,
            command: create('role', roleName, namespace, `--verb=${verbs}`, `--resource=${type}`),
          },
  };
}

/** Finds the controller's unbound role. Skips roles for people, which write no status and cover one API group. */
function missingBinding(
  { view, object, controller }: PendingFinalizer,
  access: Access,
  account: Named,
): MissingPermission | undefined {
  const { group, resource } = splitTypeKey(object.type);
  const isForController = (role: KubeObject): boolean =>
    allows(role, { verb: 'watch', group, resource }) &&
    (new Set(rulesOf(role).flatMap(({ groups }) => groups)).size > 1 ||
      ['status', 'finalizers'].some((part) =>
        allows(role, { verb: 'update', group, resource: `${resource}/${part}` }),
      ));
  const unbound = view.memoFor(missingBinding, `${object.type}|${account.namespace}`, () =>
    [
      ...view.objects.select(Types.role, account.namespace),
      ...view.objects.select(Types.clusterRole).filter(isForController),
    ].filter(
      (role) =>
        !isRewritten(role) &&
        !Object.keys(role.labels ?? {}).some((key) => key.includes('aggregate-to-')) &&
        grantsOfRole(view, role).length === 0 &&
        !permissionsIn(role).some(mayEscalate),
    ),
  );
  const roles = unbound.filter(
    (role) =>
      allows(role, access) &&
      (role.namespace
        ? role.namespace === access.namespace && !needsClusterWideGrant(view, access)
        : access.user === controller?.principal.user),
  );
  const [role] = roles.sort((a, b) => permissionsIn(a).length - permissionsIn(b).length);
  return (
    role && {
      key: 'binding',
      extent: 'role',
      seen: `${view.label(role)} has the permission, but no binding uses it.`,
      rights: permissionsIn(role),
      fix: {
        summary: `Bind ServiceAccount ${qualifiedName(account)} to ${view.label(role)}, if that is the controller's role.`,
        command: bind(role, account, role.namespace),
      },
    }
  );
}

function missingRule(
  view: View,
  access: Access,
  account: Named,
  role: KubeObject,
): MissingPermission | undefined {
  const grants = grantsOfRole(view, role);
  const isShared = grants.some(({ subject }) => subject !== access.user);
  if (isShared || isRewritten(role)) return ownRole(view, access, account, [access.verb]);
  const value = { apiGroups: [access.group], resources: [access.resource], verbs: [access.verb] };
  return {
    key: view.label(role),
    extent: 'right',
    rights: permissionsOn(
      access,
      [access.verb],
      grants.map(({ binding }) => binding),
    ),
    fix: {
      summary: `Add the missing permission to ${view.label(role)} permanently.`,
      command: kubectl(
        'patch',
        role,
        '--type=json',
        '-p',
        JSON.stringify([{ op: 'add', path: '/rules/-', value }]),
      ),
      warning: revertWarning(view, role),
    },
  };
}

/** Returns undefined in a terminating namespace: it accepts no RoleBinding, and permanent grants are not widened. */
function ownRole(view: View, access: Access, account: Named, verbs: string[]): MissingPermission | undefined {
  if (needsClusterWideGrant(view, access)) return undefined;
  const { namespace, verb, resource } = access;
  const what = objectOfAccess(access).type + resource.replace(/^[^/]*/, '');
  const name = `${account.name}-${verb}-${what.replace('/', '-')}`;
  return {
    key: `${verb}|${what}`,
    extent: 'right',
    rights: permissionsOn(access, verbs, [{ namespace }]),
    fix: {
      summary: `Give ServiceAccount ${qualifiedName(account)} a permanent role with the missing permission.`,
      command: script([
        create('role', name, namespace, `--verb=${verbs}`, `--resource=${what}`),
        bind({ name, namespace }, account, namespace),
      ]),
    },
  };
}

/** A deleted binding to a shared role leaves no trace. Never suggest a default role: even `edit` can impersonate. */
function noRole(
  view: View,
  access: Access,
  account: Named,
  own: Grant[],
  verbs: string[],
): MissingPermission | undefined {
  const { namespace } = access;
  const who = `ServiceAccount ${qualifiedName(account)}`;
  const where = namespace ? `in namespace ${namespace}` : 'cluster-wide';
  const seen =
    own.length > 0
      ? `${who} is bound ${where} only by ${listOf(own.map(({ binding }) => view.label(binding)))}.`
      : `No binding gives ${who} a role ${where}.`;
  const fallback = ownRole(view, access, account, verbs);
  const restore = `Restore the RoleBinding or ClusterRoleBinding of ${who}.`;
  return {
    key: 'binding',
    extent: 'role',
    seen,
    rights: fallback?.rights ?? [],
    fix: {
      summary: `${restore} ${fallback ? 'If the manifest is lost, create a role for each denied type.' : 'A terminating namespace accepts no new RoleBinding.'}`,
      command: fallback?.fix.command,
    },
  };
}
