import type { Attempt } from '../admission/dry-run.ts';
import type { FinalizerSubject } from '../causes/subjects.ts';
import type { Wait } from '../graph/wait.ts';
import type { EdgeType } from '../model/report.ts';
import { userOf } from '../rbac/identity.ts';
import { Finalizers, similarityKeyOf } from '../snapshot/finalizers.ts';
import { refOf } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { applyRules, type Blockage } from './outcome.ts';

/** Returns the user of a built-in controller; undefined if the controllers have no separate ServiceAccounts. */
export function builtInUser(view: View, name: string): string | undefined {
  const account = { namespace: 'kube-system', name };
  return view.objects.get({ type: Types.serviceAccount, ...account }) && userOf(account);
}

/** Finds a cause for each live blocker. Terminating blockers are examined separately. */
export function examineBlockers(
  { view, object: waiter, finalizer }: FinalizerSubject,
  waits: Wait[],
): Blockage[] {
  return waits.flatMap(({ on: object, type: edge }) => {
    if (object.deletionTimestamp && finalizer !== Finalizers.orphan) return [];
    const sampled = view.isSample(similarityKeyOf(object), object);
    // Fetching the object also shows whether it was deleted after the metadata scan.
    if (object.type !== 'secrets') view.ask({ ask: 'object', ...refOf(object) }, sampled);
    const attempt = attemptOn(view, object, waiter, edge);
    return applyRules('blocker', { view, object, sampled, attempt, waiter, edge }).blockages;
  });
}

/** Returns the request that Kubernetes would send to remove the blocker. CRD cleanup skips admission. */
export function attemptOn(
  view: View,
  object: KubeObject,
  waiter: KubeObject,
  edge: EdgeType,
): Attempt | undefined {
  if (edge === 'contains') return { object, as: builtInUser(view, 'namespace-controller') };
  if (edge !== 'owns') return undefined;
  // A dependent that is orphaned, or that has another owner, is updated rather than deleted.
  const updated = waiter.finalizers?.includes(Finalizers.orphan) || (object.owners?.length ?? 0) > 1;
  return {
    object,
    as: builtInUser(view, 'generic-garbage-collector'),
    ownerUid: updated ? waiter.uid : undefined,
  };
}
