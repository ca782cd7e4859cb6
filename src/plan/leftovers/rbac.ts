import { groupBy } from '../../model/group-by.ts';
import { type Grant, grantsBySubject, rbacCoverage } from '../../rbac/grants.ts';
import { accountOf, groupKey, userOf } from '../../rbac/identity.ts';
import type { Named, RoleRule } from '../../snapshot/schema/body.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { listOf, qualifiedName } from '../../text/phrases.ts';
import type { LeftoverCandidate } from './candidate.ts';
import type { DeletedSet } from './deleted-set.ts';
import { isAccountInUse } from './remaining-workloads.ts';

const ACCOUNTS_OF = groupKey('system:serviceaccounts:');

/** A role that is older than its binding by more than this was not installed with it, and others may bind it too. */
const SAME_INSTALL_MS = 5 * 60_000;

export const allowsUpdate = ({ verbs }: RoleRule): boolean =>
  verbs.some((verb) => /^(update|patch|\*)$/.test(verb));

function accountOfWorkload(workload: Partial<KubeObject>): Named | undefined {
  const name = workload.body?.workload?.template.serviceAccount;
  return name ? { namespace: workload.namespace ?? '', name } : undefined;
}

/** Returns the remaining ServiceAccounts that only deleted workloads used. */
export function unusedServiceAccounts(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  return view.memoFor(unusedServiceAccounts, deleted, () =>
    deleted.workloads.flatMap((workload) => {
      const account = accountOfWorkload(workload);
      const object = account && view.objects.get({ type: Types.serviceAccount, ...account });
      // Any pod that names no ServiceAccount uses `default`.
      if (!object || object.name === 'default' || deleted.has(object)) return [];
      return !isAccountInUse(view, deleted, account)
        ? { object, reason: `Only ${view.label(workload)} ran as this ServiceAccount.` }
        : [];
    }),
  );
}

const unusedServiceAccountOf = (view: View, deleted: DeletedSet, subject: string): KubeObject[] =>
  unusedServiceAccounts(view, deleted).flatMap(({ object }) =>
    userOf({ namespace: object.namespace ?? '', name: object.name }) === subject ? object : [],
  );

export function isDeletedSubject(view: View, deleted: DeletedSet, subject: string): boolean {
  if (subject.startsWith(ACCOUNTS_OF)) return deleted.namespaces.has(subject.slice(ACCOUNTS_OF.length));
  const account = accountOf(subject);
  return (
    !!account &&
    (deleted.hasRef({ type: Types.serviceAccount, ...account }) ||
      unusedServiceAccountOf(view, deleted, subject).length > 0)
  );
}

/** Returns the RBAC grants of the deleted or unused ServiceAccounts. */
export function grantsOfDeleted(view: View, deleted: DeletedSet): Grant[] {
  return view.memoFor(grantsOfDeleted, deleted, () => {
    const hadAccounts =
      deleted.namespaces.size + deleted.workloads.length > 0 ||
      [...deleted.refs.values()].some(({ type }) => type === Types.serviceAccount);
    return hadAccounts
      ? [...grantsBySubject(view)].flatMap(([subject, grants]) =>
          isDeletedSubject(view, deleted, subject) ? grants : [],
        )
      : [];
  });
}

/** Returns true if no subject of a binding is left. A chart may also bind ServiceAccounts that it never installed. */
function hasNoSubjectLeft(
  view: View,
  deleted: DeletedSet,
  { body, namespace }: KubeObject,
  ours: Grant[],
): boolean {
  const namespaces = ours.map(({ subject }) => accountOf(subject)?.namespace);
  const subjects = body?.binding?.subjects ?? [];
  const neverInstalled = subjects.filter(({ kind, name, namespace: home = namespace }) => {
    const ref = { type: Types.serviceAccount, namespace: home, name };
    return (
      kind === 'ServiceAccount' && namespaces.includes(home) && !deleted.hasRef(ref) && view.isAbsent(ref)
    );
  });
  return ours.length + neverInstalled.length === subjects.length;
}

export function leftoverBindings(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  return [...groupBy(grantsOfDeleted(view, deleted), ({ binding }) => binding)].flatMap(([object, ours]) => {
    if (!hasNoSubjectLeft(view, deleted, object, ours)) return [];
    const after = ours.flatMap(({ subject }) => unusedServiceAccountOf(view, deleted, subject));
    const names = ours.map(({ subject }) => {
      const account = accountOf(subject);
      return account ? `ServiceAccount ${qualifiedName(account)}` : subject;
    });
    const state =
      after.length > 0
        ? 'no workload uses any more'
        : `${names.length > 1 ? 'are' : 'is'} deleted with the target`;
    return { object, after, reason: `Binds only ${listOf(names)}, which ${state}.` };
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

export function leftoverRoles(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  return grantsOfDeleted(view, deleted).flatMap(({ role, binding }) => {
    // A ClusterRole that is bound in one namespace may be meant for other namespaces too.
    if (!role || role.namespace !== binding.namespace || deleted.has(role)) return [];
    const cameTogether =
      role.name === binding.name ||
      !(view.since(role.createdAt) - view.since(binding.createdAt) > SAME_INSTALL_MS);
    const isAggregated = Object.keys(role.labels ?? {}).some((key) => key.includes('aggregate-to'));
    return cameTogether && !isAggregated
      ? { object: role, after: [binding], reason: `Used only by the target, through ${view.label(binding)}.` }
      : [];
  });
}

/** Drops the candidates that are still needed: a kept ServiceAccount's bindings, and a kept binding's role. */
export function dropStillNeeded(
  view: View,
  deleted: DeletedSet,
  candidates: LeftoverCandidate[],
): LeftoverCandidate[] {
  const listed = new Set(candidates.map(({ object }) => object.uid));
  const stays = (other: KubeObject): boolean =>
    view.objects.get(other)?.uid === other.uid && !deleted.has(other) && !listed.has(other.uid);
  const rest = candidates.filter(({ object, after = [] }) => {
    const users =
      object.type === Types.role || object.type === Types.clusterRole ? bindingsOf(view, object) : [];
    return users && ![...after, ...users].some(stays);
  });
  return rest.length < candidates.length ? dropStillNeeded(view, deleted, rest) : rest;
}
