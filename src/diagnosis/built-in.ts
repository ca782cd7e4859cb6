import type { FinalizerSubject, PendingBuiltInFinalizer } from '../causes/subjects.ts';
import { dependentsOf, vanishedDependentsOf } from '../graph/dependents.ts';
import { guardOf } from '../graph/guards.ts';
import { recreatedDependentsOf } from '../graph/recreated.ts';
import { type Wait, waitsOn } from '../graph/wait.ts';
import { awaitedContentOf, instancesOf } from '../snapshot/content.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import { blocks } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { claimsBlockedBy } from '../snapshot/storage.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { builtInUser, examineBlockers } from './blockers.ts';
import { applyRules, type Outcome } from './outcome.ts';

/** The component and ServiceAccount that remove each built-in finalizer. `actor` is hashed into cause keys. */
const ACTORS = new Map<string, [actor: string, account: string]>([
  [Finalizers.namespace, ['namespace controller', 'namespace-controller']],
  [Finalizers.foreground, ['garbage collector', 'generic-garbage-collector']],
  [Finalizers.orphan, ['garbage collector', 'generic-garbage-collector']],
  [Finalizers.crd, ['API server', '']],
  [Finalizers.claim, ['PVC protection controller', 'pvc-protection-controller']],
  [Finalizers.volume, ['volume protection controller', 'pv-protection-controller']],
  [Finalizers.reclaim, ['volume controller', 'persistent-volume-binder']],
  [Finalizers.attributesClass, ['controller manager', 'volumeattributesclass-protection-controller']],
  [Finalizers.job, ['Job controller', 'job-controller']],
  [Finalizers.serviceCidr, ['controller manager', 'service-cidrs-controller']],
  [Finalizers.podGroup, ['controller manager', 'podgroup-protection-controller']],
  [Finalizers.resourceClaim, ['controller manager', 'resource-claim-controller']],
]);

function waitsOf(view: View, object: KubeObject, finalizer: string): Wait[] {
  switch (finalizer) {
    case Finalizers.namespace:
      return object.type === Types.namespace ? waitsOn(awaitedContentOf(view, object), 'contains') : [];
    case Finalizers.crd:
      return waitsOn(instancesOf(view, object), 'defines');
    case Finalizers.foreground:
      return waitsOn(
        dependentsOf(view, object).filter((dependent) => blocks(dependent, object)),
        'owns',
      );
    case Finalizers.orphan:
      return waitsOn(dependentsOf(view, object), 'owns');
    default:
      return waitsOn(guardOf(finalizer)?.users(view, object) ?? [], 'used-by');
  }
}

export function pendingBuiltInFinalizerOf(subject: FinalizerSubject, waits: Wait[]): PendingBuiltInFinalizer {
  const { view, object, finalizer } = subject;
  const [actor = '', account = ''] = ACTORS.get(finalizer) ?? [];
  // The API server's own writes skip admission.
  const attempt = account ? { object, finalizer, as: builtInUser(view, account) } : undefined;
  return { ...subject, actor, attempt, waits };
}

/** Examines a built-in finalizer. `storage` lists what it waits for, if it is a storage finalizer. */
export function examineBuiltIn(subject: FinalizerSubject, storage: Wait[] | undefined): Outcome {
  const { view, object, finalizer } = subject;
  const misplaced = applyRules('placement', subject);
  if (misplaced.decided) return misplaced;
  // Dependents that keep being recreated are one cause. Do not report each one as a blocker.
  const isRecreating = finalizer === Finalizers.foreground && recreatedDependentsOf(view, object).length > 0;
  const waits = (storage ?? waitsOf(view, object, finalizer)).filter(
    ({ on }) => !isRecreating || view.since(on.createdAt) >= view.since(object.deletionTimestamp),
  );
  const own = applyRules(
    'builtIn',
    pendingBuiltInFinalizerOf(subject, waits),
    waits.length > 0 || isMakingProgress(view, object),
  );
  return { blockages: [...own.blockages, ...examineBlockers(subject, waits)], waits };
}

/** Returns true if one of the object's blockers finished deleting during the scan. */
function isMakingProgress(view: View, object: KubeObject): boolean {
  const claims = (gone: KubeObject): boolean =>
    gone.namespace === object.namespace &&
    object.type === Types.claim &&
    claimsBlockedBy(gone).includes(object.name);
  const inside = (gone: KubeObject): boolean =>
    (object.type === Types.namespace && gone.namespace === object.name) ||
    (object.type === Types.crd && gone.type === object.name);
  return (
    vanishedDependentsOf(view, object).length > 0 ||
    !!view.snapshot.vanished?.some((gone) => inside(gone) || claims(gone))
  );
}
