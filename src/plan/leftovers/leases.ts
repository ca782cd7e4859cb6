import { isPodOf, leaseHolderOf } from '../../attribution/lease-holders.ts';
import { electionLeases, isRenewing } from '../../attribution/leases.ts';
import { groupsWrittenBy } from '../../attribution/permissions.ts';
import { repositoryOf } from '../../attribution/principals.ts';
import { accountOf } from '../../rbac/identity.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { LeftoverCandidate } from './candidate.ts';
import type { DeletedRef, DeletedSet } from './deleted-set.ts';
import { allowsUpdate, grantsOfDeleted } from './rbac.ts';
import { anyRemainingWorkload } from './remaining-workloads.ts';

/** Returns the deleted workload, or else the deleted pod, that is or was last the Lease holder. */
export function deletedLeaseHolderOf(
  view: View,
  deleted: DeletedSet,
  lease: KubeObject,
): DeletedRef | undefined {
  const holder = leaseHolderOf(view, lease);
  if (!holder || (holder.pod && !deleted.has(holder.pod))) return undefined;
  const pod =
    holder.pod ??
    [...deleted.objects.values()].find(({ type, name }) => type === Types.pod && name === holder.name);
  const home = pod?.namespace ?? holder.namespace;
  return (
    deleted.workloads.find(({ name, namespace }) => namespace === home && isPodOf(holder.name, name)) ?? pod
  );
}

/** Returns the API group in a Lease's name. Operator scaffolds name a Lease `<hash>.<API group>`. */
export const groupOfLease = ({ name }: KubeObject): string => name.slice(name.indexOf('.') + 1);

export function leftoverLeases(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  const grants = grantsOfDeleted(view, deleted);
  const electing = grants.flatMap(({ role, rules }) =>
    rules.flatMap((rule) =>
      role?.namespace && rule.resources.includes('leases') && allowsUpdate(rule) ? { role, rule } : [],
    ),
  );
  const ranPods = [...deleted.objects.values()].some(({ type }) => type === Types.pod);
  if (!ranPods && deleted.workloads.length + grants.length === 0) return [];
  return electionLeases(view).items.flatMap((object) => {
    if (deleted.has(object)) return [];
    const holder = deletedLeaseHolderOf(view, deleted, object);
    if (holder) return { object, reason: `${view.label(holder)} held this Lease for leader election.` };
    // A leader that shuts down cleanly clears holderIdentity, so also match by RBAC and by name.
    const named = electing.find(
      ({ role, rule }) => role.namespace === object.namespace && rule.names.includes(object.name),
    );
    if (named)
      return {
        object,
        reason: `The target had access to this Lease through ${view.label(named.role)}, and nothing renews it.`,
      };
    const near = grants.filter(({ subject }) => accountOf(subject)?.namespace === object.namespace);
    return groupsWrittenBy(near, true).includes(groupOfLease(object))
      ? { object, reason: "Named after the deleted controller's API group, and no longer renewed." }
      : [];
  });
}

function programOf(body: KubeObject['body']): string | undefined {
  const [first] = (body?.workload ?? body?.pod)?.template.containers ?? [];
  return first && `${repositoryOf(first.image)} ${first.program}`;
}

/** Returns true if another pod holds the Lease, or another copy of the deleted program is on standby for it. */
export function isLeaseInUse(view: View, deleted: DeletedSet, listed: KubeObject): boolean {
  const lease = view.fetch(listed);
  if (!lease?.body) return true;
  const holder = deletedLeaseHolderOf(view, deleted, lease);
  if (!holder && (leaseHolderOf(view, lease)?.pod || isRenewing(view, lease))) return true;
  const programs = (holder ? [holder] : deleted.workloads).flatMap(({ body }) => programOf(body) ?? []);
  return anyRemainingWorkload(view, deleted, lease.namespace, ({ body }) =>
    programs.includes(programOf(body) ?? ''),
  );
}
