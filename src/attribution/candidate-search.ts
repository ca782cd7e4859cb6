import { groupBy } from '../model/group-by.ts';
import { templateOf } from '../snapshot/facts.ts';
import type { View } from '../snapshot/view.ts';
import { isLeaseNamedAfterGroup, matchesCatalogEntry } from './identity.ts';
import type { Inquiry } from './inquiry.ts';
import { isDistinctive, sharedWord } from './names.ts';
import { permissionsOf, principalsGranted, subjectsWithRules } from './permissions.ts';
import { allPrincipals, type Principal, principalsNamed, usesName } from './principals.ts';
import type { Search } from './search.ts';

/** A per-tenant operator has a copy in every namespace. A few of the other tenants' copies are enough to examine. */
const MAX_FROM_OTHER_NAMESPACES = 5;
/** The limit on fallback candidates that have no RBAC for the type, no Lease and no word in common with the type. */
const MAX_UNRELATED = 100;

/** Returns the namespaces that the workload is configured to watch; empty if it has no such setting. */
export function watchedNamespacesOf({ workload }: Principal): string[] {
  const limits = templateOf(workload)?.limits ?? [];
  return limits.flatMap(({ on, setting, values }) =>
    on === 'namespace' && /watch/i.test(setting) ? values : [],
  );
}

/**
 * Returns the principals that have an RBAC rule for the type, or that the field manager, the catalog or a Lease
 * points to. Uses indexes, so that the cost does not grow with namespaces times workloads.
 */
export function principalsFor(view: View, inquiry: Inquiry, search: Search): Principal[] {
  const { typeKey, finalizer, manager, entry, builtIn, namespace } = inquiry;
  const rules = subjectsWithRules(view, inquiry);
  const grantedIn = (space: string | undefined): Principal[] =>
    (rules.get(space) ?? []).flatMap((grant) => principalsGranted(view, grant));
  const { everywhere, lists, byNamespace } = view.memo(
    `admitted|${typeKey}|${finalizer}|${manager}|${inquiry.driver}`,
    () => {
      const permissions = permissionsOf([], inquiry);
      const workloads = allPrincipals(view).filter(({ workload }) => workload);
      const isLimited = (each: Principal): boolean => !!namespace && watchedNamespacesOf(each).length > 0;
      const lists = [
        grantedIn(undefined).filter(isLimited),
        manager && isDistinctive(manager) ? principalsNamed(view, manager) : [],
        entry
          ? workloads.filter((principal) => matchesCatalogEntry(view, inquiry, { principal, permissions }))
          : [],
        workloads.filter(({ leases }) => leases.some((lease) => isLeaseNamedAfterGroup(lease, inquiry))),
        builtIn
          ? []
          : [...rules.keys()]
              .flatMap((space) => (space ? grantedIn(space) : []))
              .filter(({ workload }) => workload),
      ];
      const placements = lists
        .flat()
        .flatMap((each) =>
          [each.account.namespace, ...watchedNamespacesOf(each)].map((home) => ({ home, each })),
        );
      return {
        everywhere: grantedIn(undefined).filter((each) => !isLimited(each)),
        lists,
        byNamespace: groupBy(placements, ({ home }) => home),
      };
    },
  );
  const local = namespace
    ? [...grantedIn(namespace), ...(byNamespace.get(namespace) ?? []).map(({ each }) => each)]
    : [];
  const elsewhere = lists.flatMap((list) => search.take('workloads', list, MAX_FROM_OTHER_NAMESPACES));
  return [...new Set([...local, ...everywhere, ...elsewhere])];
}

export function hintFor(
  { finalizer, type }: Inquiry,
  { account, workload }: Pick<Principal, 'account'> & Partial<Principal>,
): string | undefined {
  const project = type.group.split('.').slice(0, -1).join();
  return sharedWord(
    `${account.namespace} ${workload?.name ?? account.name}`,
    `${type.kind} ${project} ${finalizer}`,
  );
}

/** Returns the workloads that look most like controllers, for use when RBAC points to none. */
export function fallbackPrincipalsFor(view: View, inquiry: Inquiry): Principal[] {
  return view.memo(`suspects|${inquiry.typeKey}|${inquiry.finalizer}|${inquiry.manager}`, () => {
    const workloads = allPrincipals(view).filter(({ workload }) => workload);
    const related = new Set([
      ...workloads.filter((each) => hintFor(inquiry, each)),
      ...workloads.filter((each) => usesName(each, inquiry.manager) || each.leases.length > 0),
    ]);
    const others = workloads.filter(
      (each) =>
        !related.has(each) && each.account.name !== 'default' && each.account.namespace !== 'kube-system',
    );
    return [...related, ...others.slice(0, MAX_UNRELATED)];
  });
}
