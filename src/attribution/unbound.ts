import { groupBy } from '../model/group-by.ts';
import { grantsOf } from '../rbac/grants.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { hintFor } from './candidate-search.ts';
import { isLeaseNamedAfterOtherGroup, otherProjectOf } from './identity.ts';
import { isDistinctive } from './names.ts';
import { permissionsOf } from './permissions.ts';
import { allPrincipals, type Principal, usesName } from './principals.ts';
import type { CandidateContext } from './signs-of-life.ts';
import type { Trace } from './traces.ts';

/**
 * Returns stopped workloads that may be a controller that lost its RBAC: they use the finalizer's field manager or
 * share a namespace with an unused controller ServiceAccount. Being stopped, they log no denials to identify them.
 */
export function stoppedWorkloadsWithoutRbac(
  { view, inquiry, candidates, traces }: Pick<CandidateContext, 'view' | 'inquiry' | 'candidates' | 'traces'>,
  namespaces: Set<string | undefined>,
): Principal[] {
  const down = view.memo('workloads with no ready pod', () =>
    allPrincipals(view).filter(
      ({ workload }) =>
        (workload?.body?.workload?.ready === 0 || workload?.type === Types.cronJob) &&
        !workload.deletionTimestamp,
    ),
  );
  // A CronJob, or a DaemonSet that matches no node, normally has no pod.
  const lacksPod = ({ workload }: Principal): boolean =>
    workload?.type !== Types.cronJob && workload?.body?.workload?.nodes !== 0;
  const near = view.memo('the same by namespace', () =>
    groupBy(down.filter(lacksPod), ({ account }) => account.namespace),
  );
  const { manager = '' } = inquiry;
  const mayUseManagerName = (each: Principal): boolean => {
    const { account, workload, managers } = each;
    if (isDistinctive(manager)) return usesName(each, manager);
    if (!lacksPod(each)) return managers.includes(manager);
    // The pod spec does not show an image's entrypoint, so a standalone operator could use any field manager name.
    const isUnnamed = managers.length === 0 && account.name !== 'default' && !workload?.owners;
    return (
      usesName(each, manager) ||
      (isUnnamed && !!hintFor(inquiry, { account: { ...account, namespace: '' }, workload }))
    );
  };
  const named = view.memo(`down namesakes|${inquiry.typeKey}|${inquiry.finalizer}|${manager}`, () =>
    down.filter(mayUseManagerName),
  );
  return [...new Set([...named, ...[...namespaces].flatMap((home) => near.get(home ?? '') ?? [])])]
    .filter((principal) => !candidates.some((each) => each.principal === principal))
    .filter((principal) => {
      const { update, elsewhere } = permissionsOf(grantsOf(view, principal.user), inquiry);
      const isOthers =
        otherProjectOf(view, inquiry, principal, true) ||
        otherProjectOf(view, inquiry, principal, false, groupsWithFinalizers(view)) ||
        principal.leases.some((lease) => isLeaseNamedAfterOtherGroup(view, lease, inquiry));
      return update === 'none' && !elsewhere && !isOthers;
    })
    .filter((principal) => !traces.some((trace) => isTraceOfAnotherWorkload(view, trace, principal)));
}

/** Returns the API groups that use finalizers. RBAC for other groups, like ServiceMonitors, marks no controller. */
function groupsWithFinalizers(view: View): Set<string> {
  return view.memo('groups with finalizers', () => {
    const objects = view.objects.select(undefined, undefined, ({ finalizers }) => !!finalizers?.length);
    return new Set(objects.map(({ type }) => splitTypeKey(type).group));
  });
}

/** Returns true if the trace is another workload's. A released Lease may be this one's, and it may be a reinstall. */
function isTraceOfAnotherWorkload(
  view: View,
  { firm, name, namespace, until }: Trace,
  { account, workload }: Principal,
): boolean {
  const cameLater = view.since(workload?.createdAt) < view.since(until);
  return firm && (!!name || namespace !== account.namespace) && !cameLater;
}
