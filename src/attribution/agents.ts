import { groupBy } from '../model/group-by.ts';
import { lastWriteOf } from '../snapshot/facts.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import type { Candidate } from './candidates.ts';
import type { Inquiry } from './inquiry.ts';
import { electionLeases, isRenewing } from './leases.ts';
import { isDistinctive, sharedWord } from './names.ts';
import { leaseManagersOf, principalsNamed } from './principals.ts';
import { ageOf } from './timeline.ts';

/**
 * Returns a remote agent whose Lease has expired and that has not written to the object since. A hub controller can
 * add a finalizer that such an agent removes. The agent shows up as a second field manager with its own Lease.
 */
export function stoppedAgentOf(
  view: View,
  { manager, native }: Inquiry,
  object: KubeObject,
  hub: Candidate | undefined,
): { name: string; lease: KubeObject } | undefined {
  const writers = groupBy(native ? (object.managers ?? []) : [], ({ name }) => name);
  for (const [name, writes] of writers) {
    // Skip the author of the spec and the controllers of other finalizers.
    if (
      name === manager ||
      !isDistinctive(name) ||
      writes.some((each) => each.author || each.finalizers?.length)
    )
      continue;
    const leases = leasesFor(view, name, object);
    if (principalsNamed(view, name).length > 0 || leases.some((each) => isRenewing(view, each))) continue;
    const lease = leases.find((each) => {
      const silence = view.since(lastWriteOf(each));
      const expired = silence - (each.body?.lease?.seconds ?? 0) * 1000;
      // An agent that stopped before the controller was installed is only the controller's predecessor.
      return writes.every(({ time }) => view.since(time) >= expired) && !(hub && ageOf(view, hub) < silence);
    });
    if (lease) return { name, lease };
  }
  return undefined;
}

/** Returns the Leases of the object's agent. Agents share a field manager, so match by namespace and by name. */
function leasesFor(view: View, manager: string, { namespace, name }: KubeObject): KubeObject[] {
  const all = view.memoFor(leasesFor, manager, () =>
    electionLeases(view).items.filter((lease) => leaseManagersOf(lease).includes(manager)),
  );
  const local = all.filter((lease) => lease.namespace === namespace);
  const near = local.length > 0 ? local : all;
  const named = near.filter((lease) => sharedWord(lease.name.replace(manager, ''), name));
  return named.length > 0 ? named : near;
}
