import { groupBy } from '../../model/group-by.ts';
import { type Grant, grantsBySubject, rbacCoverage } from '../../rbac/grants.ts';
import { accountOf, groupKey, userOf } from '../../rbac/identity.ts';
import type { Named, RoleRule } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf, qualifiedName } from '../../text/phrases.ts';
import type { Departed } from './departed.ts';
import { isAccountInUse } from './survivors.ts';
import type { Suspect } from './suspect.ts';

const ACCOUNTS_OF = groupKey('system:serviceaccounts:');

/** A role that is older than its binding by more than this was not installed with it, and others may bind it too. */
const SAME_INSTALL = 5 * 60_000;

export const writes = ({ verbs }: RoleRule): boolean =>
  verbs.some((verb) => /^(update|patch|\*)$/.test(verb));

function accountOfWorkload(workload: Partial<KubeObject>): Named | undefined {
  const name = workload.body?.workload?.template.serviceAccount;
  return name ? { namespace: workload.namespace ?? '', name } : undefined;
}

/** Returns the remaining ServiceAccounts that only deleted workloads used. */
export function idleAccounts(view: View, departed: Departed): Suspect[] {
  return view.memoFor(idleAccounts, departed, () =>
    departed.workloads.flatMap((workload) => {
      const account = accountOfWorkload(workload);
      const object = account && view.objects.get({ type: Types.serviceAccount, ...account });
      // Any pod that names no ServiceAccount uses `default`.
      if (!object || object.name === 'default' || departed.takes(object)) return [];
      return !isAccountInUse(view, departed, account)
        ? { object, reason: `Only ${view.label(workload)} ran as this ServiceAccount.` }
        : [];
    }),
  );
}

const idleAccountOf = (view: View, departed: Departed, subject: string): KubeObject[] =>
  idleAccounts(view, departed).flatMap(({ object }) =>
    userOf({ namespace: object.namespace ?? '', name: object.name }) === subject ? object : [],
  );

export function isDepartedSubject(view: View, departed: Departed, subject: string): boolean {
  if (subject.startsWith(ACCOUNTS_OF)) return departed.namespaces.has(subject.slice(ACCOUNTS_OF.length));
  const account = accountOf(subject);
  return (
    !!account &&
    (departed.took({ type: Types.serviceAccount, ...account }) ||
      idleAccountOf(view, departed, subject).length > 0)
  );
}

/** Returns the RBAC grants of the deleted or unused ServiceAccounts. */
export function departedGrants(view: View, departed: Departed): Grant[] {
  return view.memoFor(departedGrants, departed, () => {
    const hadAccounts =
      departed.namespaces.size + departed.workloads.length > 0 ||
      [...departed.refs.values()].some(({ type }) => type === Types.serviceAccount);
    return hadAccounts
      ? [...grantsBySubject(view)].flatMap(([subject, grants]) =>
          isDepartedSubject(view, departed, subject) ? grants : [],
        )
      : [];
  });
}

/** Returns true if no subject of a binding is left. A chart may also bind ServiceAccounts that it never installed. */
function servesNobody(
  view: View,
  departed: Departed,
  { body, namespace }: KubeObject,
  ours: Grant[],
): boolean {
  const homes = ours.map(({ subject }) => accountOf(subject)?.namespace);
  const subjects = body?.binding?.subjects ?? [];
  const neverThere = subjects.filter(({ kind, name, namespace: home = namespace }) => {
    const ref = { type: Types.serviceAccount, namespace: home, name };
    return kind === 'ServiceAccount' && homes.includes(home) && !departed.took(ref) && view.isAbsent(ref);
  });
  return ours.length + neverThere.length === subjects.length;
}

export function bindingsOfDeparted(view: View, departed: Departed): Suspect[] {
  return [...groupBy(departedGrants(view, departed), ({ binding }) => binding)].flatMap(([object, ours]) => {
    if (!servesNobody(view, departed, object, ours)) return [];
    const after = ours.flatMap(({ subject }) => idleAccountOf(view, departed, subject));
    const names = ours.map(({ subject }) => {
      const account = accountOf(subject);
      return account ? `ServiceAccount ${qualifiedName(account)}` : subject;
    });
    const fate =
      after.length > 0
        ? 'no workload uses any more'
        : `${names.length > 1 ? 'were' : 'was'} deleted with the target`;
    return { object, after, reason: `Binds only ${listOf(names)}, which ${fate}.` };
  });
}

/** Returns all the bindings of a role, or undefined if some could not be read. */
function bindingsOf(view: View, role: KubeObject): KubeObject[] | undefined {
  const byRole = view.memo('bindings by role', () =>
    groupBy([...grantsBySubject(view).values()].flat(), (grant) => grant.role),
  );
  const isRead =
    rbacCoverage(view, role.namespace) === 'whole' &&
    view.bodies(Types.roleBinding, role.namespace).coverage === 'whole';
  return isRead ? [...new Set(byRole.get(role)?.map(({ binding }) => binding))] : undefined;
}

export function rolesOfDeparted(view: View, departed: Departed): Suspect[] {
  return departedGrants(view, departed).flatMap(({ role, binding }) => {
    // A ClusterRole that is bound in one namespace may be meant for other namespaces too.
    if (!role || role.namespace !== binding.namespace || departed.takes(role)) return [];
    const cameTogether =
      role.name === binding.name ||
      !(view.since(role.createdAt) - view.since(binding.createdAt) > SAME_INSTALL);
    const isAggregated = Object.keys(role.labels ?? {}).some((key) => key.includes('aggregate-to'));
    return cameTogether && !isAggregated
      ? { object: role, after: [binding], reason: `Used only by the target, through ${view.label(binding)}.` }
      : [];
  });
}

/** Drops the candidates that are still needed: a kept ServiceAccount's bindings, and a kept binding's role. */
export function unneeded(view: View, departed: Departed, suspects: Suspect[]): Suspect[] {
  const listed = new Set(suspects.map(({ object }) => object.uid));
  const stays = (other: KubeObject): boolean =>
    view.objects.get(other)?.uid === other.uid && !departed.takes(other) && !listed.has(other.uid);
  const rest = suspects.filter(({ object, after = [] }) => {
    const users =
      object.type === Types.role || object.type === Types.clusterRole ? bindingsOf(view, object) : [];
    return users && ![...after, ...users].some(stays);
  });
  return rest.length < suspects.length ? unneeded(view, departed, rest) : rest;
}
