import { holderOf, isPodOf } from '../../attribution/holders.ts';
import { electionLeases, isRenewing } from '../../attribution/leases.ts';
import { repositoryOf } from '../../attribution/principals.ts';
import { templateOf } from '../../snapshot/facts.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { departedGrants } from './accounts.ts';
import type { Departed } from './departed.ts';
import { survivorsIn } from './survivors.ts';
import type { Suspect } from './suspect.ts';

/** The departed workload, or else pod, that holds a Lease or held it last. */
export function departedHolderOf(view: View, departed: Departed, lease: KubeObject): ObjectRef | undefined {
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

export function leasesOfDeparted(view: View, departed: Departed): Suspect[] {
  const rules = departedGrants(view, departed).flatMap(({ role, rules }) =>
    rules.flatMap(({ resources, verbs, names }) =>
      role?.namespace &&
      resources.includes('leases') &&
      verbs.some((verb) => /^(update|patch|\*)$/.test(verb))
        ? { role, names }
        : [],
    ),
  );
  if (departed.workloads.length + rules.length === 0) return [];
  return electionLeases(view).items.flatMap((object) => {
    if (departed.takes(object)) return [];
    const holder = departedHolderOf(view, departed, object);
    if (holder) return { object, reason: `${view.label(holder)} held it for leader election.` };
    const rule = rules.find(
      ({ role, names }) => role.namespace === object.namespace && names.includes(object.name),
    );
    return rule
      ? { object, reason: `${view.label(rule.role)} names it for the target, and nothing renews it.` }
      : [];
  });
}

/** Whether another pod holds it, or a second copy of the departed program stands by for it. */
export function isLeaseInUse(view: View, departed: Departed, listed: KubeObject): boolean {
  const lease = view.fetch(listed);
  if (!lease?.body) return true;
  const holder = departedHolderOf(view, departed, lease);
  if (!holder && (holderOf(view, lease)?.pod || isRenewing(view, lease))) return true;
  const imageOf = ({ body }: Partial<KubeObject>): string | undefined => {
    const [first] = templateOf({ ...lease, body })?.containers ?? [];
    return first && `${repositoryOf(first.image)} ${first.program}`;
  };
  const images = (holder ? [holder] : departed.workloads).map(imageOf);
  return survivorsIn(view, departed, lease.namespace)?.some((each) => images.includes(imageOf(each))) ?? true;
}
