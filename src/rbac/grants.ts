import { groupBy } from '../model/group-by.ts';
import type { Access } from '../snapshot/question.ts';
import type { RoleRule } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import { type Coverage, type View, weakest } from '../snapshot/view.ts';
import { groupKey, groupsOf, subjectKey } from './identity.ts';

/** One role, given to one subject by one binding. */
export interface Grant {
  subject: string;
  binding: KubeObject;
  /** The role; undefined if it does not exist or was not read. */
  role: KubeObject | undefined;
  rules: RoleRule[];
}

export function grantsBySubject(view: View): Map<string, Grant[]> {
  return view.memo('grants', () => {
    view.bodies(Types.clusterRole);
    view.bodies(Types.role);
    const bindings = [
      ...view.bodies(Types.clusterRoleBinding).items,
      ...view.bodies(Types.roleBinding).items,
    ];
    const grants = bindings.flatMap((binding) => {
      const { roleKind, roleName: name = '', subjects = [] } = binding.body?.binding ?? {};
      const role = view.objects.get(
        roleKind === 'Role'
          ? { type: Types.role, namespace: binding.namespace, name }
          : { type: Types.clusterRole, name },
      );
      const rules = role?.body?.role?.rules ?? [];
      return subjects.map((subject) => ({
        subject: subjectKey(subject, binding.namespace),
        binding,
        role,
        rules,
      }));
    });
    return groupBy(grants, (grant) => grant.subject);
  });
}

/** Returns how completely the roles and bindings for a namespace, or for the cluster scope, were read. */
export function rbacCoverage(view: View, namespace: string | undefined): Coverage {
  const inNamespace = (type: string): Coverage =>
    view.bodies(type).coverage === 'whole' ? 'whole' : view.bodies(type, namespace).coverage;
  return weakest(
    view.bodies(Types.clusterRole).coverage,
    view.bodies(Types.clusterRoleBinding).coverage,
    ...(namespace ? [inNamespace(Types.role), inNamespace(Types.roleBinding)] : []),
  );
}

/** Returns the grants of a user and its groups, in every namespace. */
export function grantsOf(view: View, user: string): Grant[] {
  const known = view.memo('grants by user', () => new Map<string, Grant[]>());
  const grants =
    known.get(user) ??
    [user, ...groupsOf(user).map(groupKey)].flatMap((subject) => grantsBySubject(view).get(subject) ?? []);
  known.set(user, grants);
  return grants;
}

export function appliesIn(grant: Grant, namespace: string | undefined): boolean {
  return grant.binding.namespace === undefined || grant.binding.namespace === namespace;
}

/** Mirrors RuleAllows in the RBAC authorizer. */
export function ruleAllows(rule: RoleRule, { verb, group, resource, name }: Omit<Access, 'user'>): boolean {
  const subresource = resource.includes('/') && resource.split('/')[1];
  return (
    rule.verbs.some((item) => item === '*' || item === verb) &&
    rule.groups.some((item) => item === '*' || item === group) &&
    rule.resources.some(
      (item) => item === '*' || item === resource || (!!subresource && item === `*/${subresource}`),
    ) &&
    (rule.names.length === 0 || rule.names.includes(name ?? ''))
  );
}

export function rolesAllow(view: View, access: Access): boolean {
  return grantsOf(view, access.user).some(
    (grant) => appliesIn(grant, access.namespace) && grant.rules.some((rule) => ruleAllows(rule, access)),
  );
}
