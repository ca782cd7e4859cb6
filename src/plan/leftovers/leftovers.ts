import { kubectl } from '../../actions/command.ts';
import { script } from '../../model/command.ts';
import { groupBy } from '../../model/group-by.ts';
import { compareRefs, idOf } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { Leftover } from '../outcome.ts';
import { withoutBackend } from './backends.ts';
import type { LeftoverCandidate } from './candidate.ts';
import { isCrdInUse, leftoverChartCrds, leftoverCrds } from './crds.ts';
import { DeletedSet, type DeletedSetInput } from './deleted-set.ts';
import { strandedDependents } from './dependents.ts';
import { leftoverFinalizers } from './finalizers.ts';
import { KEPT_BY_HELM, leftoverHooksAndClaims, leftoversOfRelease } from './helm.ts';
import { leftoverLeases } from './leases.ts';
import { describeLeftoverLoss } from './losses.ts';
import { dropStillNeeded, leftoverBindings, leftoverRoles, unusedServiceAccounts } from './rbac.ts';
import { isStillNeeded } from './still-needed.ts';
import { claimsOfStatefulSets, leftoverVolumes } from './storage.ts';
import { writtenByDeleted } from './written.ts';

export type { DeletedSetInput };

/** The evidence that the delete itself destroys: owner references, RBAC and Lease holders. */
export interface LeftoverEvidence {
  deleted: DeletedSet;
  candidates: LeftoverCandidate[];
  /** The CRDs whose controller is deleted. */
  controlled: KubeObject[];
}

/** Collects the evidence. Call this on the scan before the first write. */
export function leftoverEvidenceOf(input: DeletedSetInput): LeftoverEvidence {
  const { view, kept } = input;
  const deleted = new DeletedSet(input);
  const crds = leftoverCrds(view, deleted);
  const candidates = [
    ...kept.map((object) => ({ object, reason: KEPT_BY_HELM })),
    ...strandedDependents(view, deleted, true),
    ...crds,
    ...leftoverChartCrds(view, deleted),
    ...leftoverLeases(view, deleted),
    ...unusedServiceAccounts(view, deleted),
    ...leftoverBindings(view, deleted),
    ...leftoverRoles(view, deleted),
    ...claimsOfStatefulSets(view, deleted),
    ...writtenByDeleted(view, deleted),
  ];
  return { deleted, candidates, controlled: crds.map(({ object }) => object) };
}

/** Objects come before the objects that they use, so that no command hangs or is rejected. '' is every other type. */
const ORDER: string[] = [
  ...[Types.mutatingWebhooks, Types.validatingWebhooks, Types.apiService],
  ...['finalizer', '', Types.crd, Types.lease, Types.service, Types.configMap, Types.secret],
  ...[Types.roleBinding, Types.clusterRoleBinding, Types.role, Types.clusterRole, Types.serviceAccount],
  ...[Types.claim, Types.namespace, Types.volumeSnapshotContent, Types.volume],
];

function rankOf({ object, part }: LeftoverCandidate): number {
  const rank = ORDER.indexOf(ORDER.includes(object.type) ? object.type : '');
  return part ? Math.min(rank, ORDER.indexOf('finalizer')) : rank;
}

/** Returns the target's leftovers, in an order that is safe to delete. Objects being deleted count as deleted. */
export function leftoversIn(view: View, { deleted, candidates, controlled }: LeftoverEvidence): Leftover[] {
  const found = [
    ...withoutBackend(view, deleted),
    ...candidates,
    ...strandedDependents(view, deleted, false),
    ...leftoversOfRelease(view, deleted),
    ...leftoverHooksAndClaims(view, deleted),
    ...leftoverVolumes(view, deleted),
  ].flatMap((candidate) => {
    const object = view.objects.get(candidate.object);
    const stays = object?.uid === candidate.object.uid && !deleted.has(object);
    return stays && !isStillNeeded(view, deleted, object) ? { ...candidate, object } : [];
  });
  const abandoned = controlled.filter((crd) => !isCrdInUse(view, deleted, crd));
  const withFinalizers = leftoverFinalizers(view, deleted, new Set(abandoned.map(({ name }) => name)));
  const all = [...withFinalizers, ...dropStillNeeded(view, deleted, found)].sort(
    (a, b) => rankOf(a) - rankOf(b) || compareRefs(a.object, b.object),
  );
  return [...groupBy(all, ({ object }) => object)].map(([object, similar]) => {
    const parts = similar.filter(({ part }) => part);
    const whole = similar.find(({ part }) => !part);
    const reasons = [
      whole?.reason,
      ...parts.map(({ reason }) => reason),
      (whole || object.deletionTimestamp) && describeLeftoverLoss(view, deleted, object, parts.length === 0),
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
