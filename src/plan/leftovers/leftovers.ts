import { kubectl } from '../../actions/command.ts';
import { script } from '../../model/command.ts';
import { groupBy } from '../../model/group-by.ts';
import { compareRefs, idOf } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { Leftover } from '../outcome.ts';
import { bindingsOfDeparted, idleAccounts, rolesOfDeparted, unneeded } from './accounts.ts';
import { withoutBackend } from './backends.ts';
import { crdsOfCharts, crdsOfDeparted, isCrdInUse } from './crds.ts';
import { Departed, type Departure } from './departed.ts';
import { strandedDependents } from './dependents.ts';
import { finalizerHolders } from './finalizers.ts';
import { installedByDeparted, KEPT, labelledForDeparted } from './helm.ts';
import { leasesOfDeparted } from './leases.ts';
import { lossOf } from './losses.ts';
import { isSpared } from './spared.ts';
import { claimsOfStatefulSets, releasedVolumes } from './storage.ts';
import type { Suspect } from './suspect.ts';
import { writtenByDeparted } from './written.ts';

export type { Departure };

/** The evidence that the delete itself destroys: owner references, RBAC and Lease holders. */
export interface Traces {
  departed: Departed;
  suspects: Suspect[];
  /** The CRDs whose controller is deleted. */
  controlled: KubeObject[];
}

/** Collects the evidence. Call this on the scan before the first write. */
export function tracesOf(departure: Departure): Traces {
  const { view, kept } = departure;
  const departed = new Departed(departure);
  const crds = crdsOfDeparted(view, departed);
  const suspects = [
    ...kept.map((object) => ({ object, reason: KEPT })),
    ...strandedDependents(view, departed, true),
    ...crds,
    ...crdsOfCharts(view, departed),
    ...leasesOfDeparted(view, departed),
    ...idleAccounts(view, departed),
    ...bindingsOfDeparted(view, departed),
    ...rolesOfDeparted(view, departed),
    ...claimsOfStatefulSets(view, departed),
    ...writtenByDeparted(view, departed),
  ];
  return { departed, suspects, controlled: crds.map(({ object }) => object) };
}

/** Objects come before the objects that they use, so that no command hangs or is rejected. '' is every other type. */
const ORDER: string[] = [
  ...[Types.mutatingWebhooks, Types.validatingWebhooks, Types.apiService],
  ...['finalizer', '', Types.crd, Types.lease, Types.service, Types.configMap, Types.secret],
  ...[Types.roleBinding, Types.clusterRoleBinding, Types.role, Types.clusterRole, Types.serviceAccount],
  ...[Types.claim, Types.namespace, Types.volumeSnapshotContent, Types.volume],
];

function rankOf({ object, part }: Suspect): number {
  const rank = ORDER.indexOf(ORDER.includes(object.type) ? object.type : '');
  return part ? Math.min(rank, ORDER.indexOf('finalizer')) : rank;
}

/** Returns the target's leftovers, in an order that is safe to delete. Objects being deleted count as deleted. */
export function leftoversIn(view: View, { departed, suspects, controlled }: Traces): Leftover[] {
  const found = [
    ...withoutBackend(view, departed),
    ...suspects,
    ...strandedDependents(view, departed, false),
    ...installedByDeparted(view, departed),
    ...labelledForDeparted(view, departed),
    ...releasedVolumes(view, departed),
  ].flatMap((suspect) => {
    const object = view.objects.get(suspect.object);
    const stays = object?.uid === suspect.object.uid && !departed.takes(object);
    return stays && !isSpared(view, departed, object) ? { ...suspect, object } : [];
  });
  const abandoned = controlled.filter((crd) => !isCrdInUse(view, departed, crd));
  const holders = finalizerHolders(view, departed, new Set(abandoned.map(({ name }) => name)));
  const all = [...holders, ...unneeded(view, departed, found)].sort(
    (a, b) => rankOf(a) - rankOf(b) || compareRefs(a.object, b.object),
  );
  return [...groupBy(all, ({ object }) => object)].map(([object, alike]) => {
    const parts = alike.filter(({ part }) => part);
    const whole = alike.find(({ part }) => !part);
    const reasons = [
      whole?.reason,
      ...parts.map(({ reason }) => reason),
      (whole || object.deletionTimestamp) && lossOf(view, departed, object, parts.length === 0),
    ];
    const commands = [
      ...parts.flatMap(({ part }) => part ?? []),
      ...(whole ? [kubectl('delete', object)] : []),
    ];
    return {
      id: idOf(object),
      ...view.nameOf(object),
      reason: reasons.filter(Boolean).join(' '),
      command: script(commands) ?? kubectl('delete', object),
    };
  });
}
