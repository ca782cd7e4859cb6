import { groupBy } from '../model/group-by.ts';
import { appliesIn, type Grant, grantsBySubject, grantsOf, ruleAllows } from '../rbac/grants.ts';
import { accountOf, groupKey, groupsOf } from '../rbac/identity.ts';
import { specFinalizersOf } from '../snapshot/finalizers.ts';
import type { RoleRule } from '../snapshot/schema/body.ts';
import { isBuiltInGroup } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Inquiry } from './inquiry.ts';
import { allPrincipals, type Principal, principalsOf } from './principals.ts';

/** What some grants allow on the objects of an inquiry. */
export interface Permissions {
  /** `specific`: by a rule that names the API group. A wildcard says little about who the controller is. */
  update: 'specific' | 'wildcard' | 'none';
  /** The grants behind `update`, or failing that, behind `watch`. */
  through: Grant[];
  /** It may list or watch the type, by a specific rule. */
  watch: boolean;
  /** Some rule lets it open a watch. Without one it would poll, and no count of watches would show it. */
  mayWatch: boolean;
  /** It may write the status or finalizers subresource, as only the type's own controller needs to. */
  reconcile: boolean;
  /** A rule names one of those subresources. A client of the API group often has them too, by `*`. */
  namesStatus: boolean;
  /** A rule spells out the resource, where another has `*` for the whole API group. */
  spelled: boolean;
  /** A rule names this very object. */
  byName: boolean;
  /** It may update the type by a specific rule, but only in other namespaces. */
  elsewhere: boolean;
}

/** Roles for people, into which operators aggregate their types, and the documented one for unblock. */
const FOR_PEOPLE = new Set(['cluster-admin', 'admin', 'edit', 'view', 'stuckctl-unblock']);

const WRITES = ['update', 'patch'];

export function specificRules(grants: Grant[]): RoleRule[] {
  return grants.flatMap(({ role, rules }) => (FOR_PEOPLE.has(role?.name ?? '') ? [] : rules));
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

  // A finalizer in a namespace's spec is removed through a subresource of its own.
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
    spelled: writing.some(({ resources }) => resources.includes(target)),
    byName: writing.some(({ names }) => names.length > 0),
    elsewhere: updating.length === 0 && rulesFor(grants, WRITES).length > 0,
  };
}

/** The custom API groups that its own rules let it write. With `reconciled`, only those whose status it writes. */
export function groupsWrittenBy(grants: Grant[], reconciled = false): string[] {
  return specificRules(grants)
    .filter(({ verbs }) => verbs.some((verb) => verb === '*' || WRITES.includes(verb)))
    .filter(({ resources }) => !reconciled || resources.some((name) => /\/(status|finalizers)$/.test(name)))
    .flatMap(({ groups }) => groups.filter((group) => !isBuiltInGroup(group)));
}

/** The subjects that have a rule about a type, by the namespace of their binding. Cluster-wide ones have none. */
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

/** The workloads and accounts that a grant reaches. A Group may stand for many ServiceAccounts. */
export function principalsGranted(view: View, { subject }: Grant): Principal[] {
  if (!subject.startsWith(groupKey('system:'))) return principalsOf(view, subject);
  return view.memo(`members|${subject}`, () =>
    allPrincipals(view).filter(({ user }) => groupsOf(user).some((group) => groupKey(group) === subject)),
  );
}

/** A User or Group with a specific permission, or one that could only poll, is how a controller outside the cluster looks from within. */
export function outsiderOf(view: View, inquiry: Inquiry): string | undefined {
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
