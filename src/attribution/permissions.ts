import { groupBy } from '../model/group-by.ts';
import { appliesIn, type Grant, grantsBySubject, grantsOf, ruleAllows } from '../rbac/grants.ts';
import { accountOf, groupKey, groupsOf } from '../rbac/identity.ts';
import { specFinalizersOf } from '../snapshot/finalizers.ts';
import type { RoleRule } from '../snapshot/schema/body.ts';
import { isBuiltInGroup } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Inquiry } from './inquiry.ts';
import { allPrincipals, type Principal, principalsOf } from './principals.ts';

/** The access that a set of grants gives to the objects of an inquiry. */
export interface Permissions {
  /** `specific`: allowed by a rule that names the API group. A wildcard is weak evidence of being the controller. */
  update: 'specific' | 'wildcard' | 'none';
  /** The grants that allow `update`, or else the grants that allow `watch`. */
  through: Grant[];
  /** True if a specific rule allows list or watch on the type. */
  watch: boolean;
  /** True if any rule allows watch. Otherwise the controller would poll, and watch counts would not show it. */
  mayWatch: boolean;
  /** True if the status or finalizers subresource is writable, which only the type's own controller needs. */
  reconcile: boolean;
  /** True if a rule lists one of those subresources explicitly. Clients often get them through `*`. */
  namesStatus: boolean;
  /** True if a rule lists the resource explicitly, rather than `*` for the whole API group. */
  namesResource: boolean;
  /** True if a rule lists this object in resourceNames. */
  byName: boolean;
  /** True if a specific rule allows updating the type, but only in other namespaces. */
  elsewhere: boolean;
}

/** The user-facing roles, into which operators aggregate their types, and the documented role for unblock. */
const USER_FACING_ROLES = new Set(['cluster-admin', 'admin', 'edit', 'view', 'stuckctl-unblock']);

const WRITES = ['update', 'patch'];

export function specificRules(grants: Grant[]): RoleRule[] {
  return grants.flatMap(({ role, rules }) => (USER_FACING_ROLES.has(role?.name ?? '') ? [] : rules));
}

export function permissionsOf(
  grants: Grant[],
  { type, namespace, objects, finalizer }: Inquiry,
): Permissions {
  const { group, resource } = type;
  const [object] = objects;
  const here = grants.filter((grant) => appliesIn(grant, namespace));
  const allows = (rule: RoleRule, verbs: string[], what = resource): boolean =>
    verbs.some((verb) => ruleAllows(rule, { verb, group, resource: what, name: object?.name }));
  const rulesFor = (among: Grant[], verbs: string[], what?: string): RoleRule[] =>
    specificRules(among).filter((rule) => rule.groups.includes(group) && allows(rule, verbs, what));

  // A finalizer in a namespace's spec is removed through the finalize subresource.
  const inSpec = !!object && specFinalizersOf(object).includes(finalizer);
  const target = inSpec ? `${resource}/finalize` : resource;
  const updating = here.filter((grant) => rulesFor([grant], WRITES, target).length > 0);
  const wildcard = here.filter(({ rules }) => rules.some((rule) => allows(rule, WRITES, target)));
  const watching = here.filter((grant) => rulesFor([grant], ['watch', 'list']).length > 0);
  const writing = rulesFor(updating, WRITES, target);
  const subresources = inSpec ? [target] : [`${resource}/status`, `${resource}/finalizers`];
  return {
    update: updating.length > 0 ? 'specific' : wildcard.length > 0 ? 'wildcard' : 'none',
    through: [updating, wildcard, watching].find((found) => found.length > 0) ?? [],
    watch: watching.length > 0,
    mayWatch: here.some(({ rules }) => rules.some((rule) => allows(rule, ['watch']))),
    reconcile: subresources.some((what) => rulesFor(here, WRITES, what).length > 0),
    namesStatus: subresources.some((what) =>
      rulesFor(here, WRITES, what).some(({ resources }) => resources.some((name) => name.includes('/'))),
    ),
    namesResource: writing.some(({ resources }) => resources.includes(target)),
    byName: writing.some(({ names }) => names.length > 0),
    elsewhere: updating.length === 0 && rulesFor(grants, WRITES).length > 0,
  };
}

/** Returns the custom API groups that specific rules make writable; with `reconciled`, only with writable status. */
export function groupsWrittenBy(grants: Grant[], reconciled = false): string[] {
  return specificRules(grants)
    .filter(({ verbs }) => verbs.some((verb) => verb === '*' || WRITES.includes(verb)))
    .filter(({ resources }) => !reconciled || resources.some((name) => /\/(status|finalizers)$/.test(name)))
    .flatMap(({ groups }) => groups.filter((group) => !isBuiltInGroup(group)));
}

/** Returns the grants that have a rule for the type, keyed by the binding's namespace (undefined if cluster-wide). */
export function subjectsWithRules(view: View, { type, typeKey }: Inquiry): Map<string | undefined, Grant[]> {
  return view.memo(`subjects with rules|${typeKey}`, () => {
    const isAbout = ({ groups, resources }: RoleRule): boolean =>
      (groups.includes(type.group) || groups.includes('*')) &&
      resources.some((name) => name === '*' || name.split('/')[0] === type.resource);
    const grants = [...grantsBySubject(view).values()].flat().filter(({ rules }) => rules.some(isAbout));
    return groupBy(grants, ({ binding }) => binding.namespace);
  });
}

export function grantsAbout(view: View, inquiry: Inquiry): Grant[] {
  const byNamespace = subjectsWithRules(view, inquiry);
  return [...new Set([undefined, inquiry.namespace])].flatMap(
    (namespace) => byNamespace.get(namespace) ?? [],
  );
}

/** Returns the principals that a grant applies to. A Group may contain many ServiceAccounts. */
export function principalsGranted(view: View, { subject }: Grant): Principal[] {
  if (!subject.startsWith(groupKey('system:'))) return principalsOf(view, subject);
  return view.memo(`members|${subject}`, () =>
    allPrincipals(view).filter(({ user }) => groupsOf(user).some((group) => groupKey(group) === subject)),
  );
}

/** Returns a User or Group that may be a controller outside the cluster: it has specific RBAC, or can only poll. */
export function externalSubjectOf(view: View, inquiry: Inquiry): string | undefined {
  const couldBe = (grant: Grant): boolean => {
    const { update } = permissionsOf([grant], inquiry);
    return (
      update === 'specific' ||
      (update === 'wildcard' && !permissionsOf(grantsOf(view, grant.subject), inquiry).mayWatch)
    );
  };
  const subject = grantsAbout(view, inquiry).find(
    (grant) =>
      !accountOf(grant.subject) &&
      !/^(Group )?system:(kube-|node|masters|serviceaccounts:)/.test(grant.subject) &&
      !(inquiry.builtIn && grant.binding.name.startsWith('system:')) &&
      couldBe(grant),
  )?.subject;
  return subject && (subject.startsWith('Group ') ? subject : `User ${subject}`);
}
