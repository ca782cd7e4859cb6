import { holderOf, isPodOf } from '../../attribution/holders.ts';
import { electionLeases, isRenewing } from '../../attribution/leases.ts';
import { groupsWrittenBy } from '../../attribution/permissions.ts';
import { repositoryOf } from '../../attribution/principals.ts';
import { accountOf } from '../../rbac/identity.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { departedGrants, writes } from './accounts.ts';
import type { Departed, Gone } from './departed.ts';
import { anySurvivor } from './survivors.ts';
import type { Suspect } from './suspect.ts';

/** Returns the deleted workload, or else the deleted pod, that is or was last the Lease holder. */
export function departedHolderOf(view: View, departed: Departed, lease: KubeObject): Gone | undefined {
  const holder = holderOf(view, lease);
  if (!holder || (holder.pod && !departed.takes(holder.pod))) return undefined;
  const pod =
    holder.pod ??
    [...departed.objects.values()].find(({ type, name }) => type === Types.pod && name === holder.name);
  const home = pod?.namespace ?? holder.namespace;
  return (
    departed.workloads.find(({ name, namespace }) => namespace === home && isPodOf(holder.name, name)) ?? pod
  );
}

/** Returns the API group in a Lease's name. Operator scaffolds name a Lease `<hash>.<API group>`. */
export const groupOfLease = ({ name }: KubeObject): string => name.slice(name.indexOf('.') + 1);

export function leasesOfDeparted(view: View, departed: Departed): Suspect[] {
  const grants = departedGrants(view, departed);
  const electing = grants.flatMap(({ role, rules }) =>
    rules.flatMap((rule) =>
      role?.namespace && rule.resources.includes('leases') && writes(rule) ? { role, rule } : [],
    ),
  );
  const ranPods = [...departed.objects.values()].some(({ type }) => type === Types.pod);
  if (!ranPods && departed.workloads.length + grants.length === 0) return [];
  return electionLeases(view).items.flatMap((object) => {
    if (departed.takes(object)) return [];
    const holder = departedHolderOf(view, departed, object);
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
export function isLeaseInUse(view: View, departed: Departed, listed: KubeObject): boolean {
  const lease = view.fetch(listed);
  if (!lease?.body) return true;
  const holder = departedHolderOf(view, departed, lease);
  if (!holder && (holderOf(view, lease)?.pod || isRenewing(view, lease))) return true;
  const programs = (holder ? [holder] : departed.workloads).flatMap(({ body }) => programOf(body) ?? []);
  return anySurvivor(view, departed, lease.namespace, ({ body }) => programs.includes(programOf(body) ?? ''));
}
