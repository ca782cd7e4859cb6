import type { Diagnosis } from '../../diagnosis/diagnose.ts';
import { pendingFinalizerOf } from '../../diagnosis/operator.ts';
import { mentionsIn, resolve } from '../../messages/mentions.ts';
import { matchesTopic } from '../../messages/topics.ts';
import { reachable } from '../../model/traversal.ts';
import { canUpdateType, hasOperatorFinalizer, mayControl } from '../../preflight/cleanup.ts';
import { deletionRank, isNamespaceOrCrd } from '../../preflight/layers.ts';
import { recreatorsOf, withAllOwners } from '../../preflight/managers.ts';
import { objectHazardsOf } from '../../preflight/object-hazards.ts';
import { userOf } from '../../rbac/identity.ts';
import { cascadeOf, deleteStarts } from '../../safety/cascade.ts';
import { templateOf } from '../../snapshot/facts.ts';
import { operatorFinalizersOf } from '../../snapshot/finalizers.ts';
import { ownedBy, ownersOf } from '../../snapshot/ownership.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import { SAMPLE_SIZE, type View } from '../../snapshot/view.ts';
import type { Progress } from './progress.ts';

export interface EarlyDelete {
  /** The objects of the target that are deleted ahead of their stage. */
  objects: KubeObject[];
  /** The recreated objects that are then deleted a second time. */
  again: KubeObject[];
  reason: string;
}

/** Returns `objects` and whatever must be deleted before them, unless a cleanup or webhook is seen to need them. */
export function deletableEarly(
  { request: { view, own }, inTarget, order, denials }: Progress,
  objects: KubeObject[],
): KubeObject[] {
  const isDeletable = (each: KubeObject): boolean =>
    inTarget.has(each) && !each.deletionTimestamp && !isNamespaceOrCrd(each) && !denials.has(each);
  const withFinalizer = [...inTarget].filter((each) => hasOperatorFinalizer(each) && !isNamespaceOrCrd(each));
  const withPrerequisites = (some: KubeObject[]): KubeObject[] => {
    const all = [
      ...reachable(some, (each) =>
        [...recreatorsOf(view, each), ...(order?.before(each) ?? [])].filter(isDeletable),
      ),
    ];
    const deletions = cascadeOf(view, deleteStarts(all, own.propagation)).deletions;
    const isNeeded =
      all.some((each) => deletionRank(each) > 0) ||
      objectHazardsOf(view, deleteStarts([...withFinalizer, ...all], own.propagation)).some(({ needs }) =>
        needs?.some((each) => deletions.has(each)),
      );
    // Omit dependents, which are deleted with their owner.
    return isNeeded ? [] : all.filter((each) => !ownersOf(view, each).some((owner) => all.includes(owner)));
  };
  const live = [...new Set(objects)].filter(isDeletable);
  const together = live.length > 0 ? withPrerequisites(live) : [];
  if (together.length > 0 || live.length < 2) return together;
  return [...new Set(live.slice(0, SAMPLE_SIZE).flatMap((each) => withPrerequisites([each])))];
}

/** Returns the objects that must be deleted first, according to a message about `waiter`. */
function blockersNamedIn(view: View, waiter: KubeObject, text: string): KubeObject[] {
  return mentionsIn(view, text, [waiter.namespace]).flatMap((mention) => {
    const named = resolve(view, mention);
    // Trust only words next to the name. Others may be about something else, and the cleanup may need this object.
    const isDemanded = matchesTopic('usedBy', mention.before) || matchesTopic('awaitedToGo', mention.after);
    return named && named !== waiter && isDemanded ? named : [];
  });
}

/** Returns the pods that use a Secret or ConfigMap, which its finalizer usually waits for. Omits its controller. */
function podsUsing(view: View, withFinalizer: KubeObject): KubeObject[] {
  const { type, name, namespace = '' } = withFinalizer;
  const pods =
    type === Types.secret || type === Types.configMap ? view.bodies(Types.pod, namespace).items : [];
  return pods.filter((pod) => {
    const { uses, serviceAccount = 'default' } = templateOf(pod) ?? {};
    return (
      uses?.includes(`${type}/${name}`) &&
      !(
        canUpdateType(view, userOf({ namespace, name: serviceAccount }), withFinalizer) &&
        mayControl(view, pod, withFinalizer)
      )
    );
  });
}

/** Returns later-stage objects that the current stage is seen to wait for. A silent wait is not evidence. */
export function awaitedInLaterStage(
  { view, graph, stuckAfter }: Diagnosis,
  progress: Progress,
): EarlyDelete | undefined {
  const [stage, ...later] = progress.stages;
  if (!stage || later.length === 0) return undefined;
  const examined = stage.objects.filter((each) => each.deletionTimestamp && graph.waits.has(each));
  const chain = reachable(examined, (each) => graph.waits.get(each)?.map(({ on }) => on) ?? []);
  const waiters = [...chain].filter(({ deletionTimestamp }) => deletionTimestamp);
  const ownersAbove = (object: KubeObject): KubeObject[] =>
    [...withAllOwners(view, object)].filter(
      (owner) => owner.deletionTimestamp && hasOperatorFinalizer(owner),
    );
  const isDeletingDependents = (owner: KubeObject): boolean =>
    [...reachable([owner], (each) => ownedBy(view, each))].some(
      (each) => each !== owner && each.deletionTimestamp,
    );
  const referring = waiters.flatMap((waiter) =>
    (graph.waits.get(waiter) ?? []).flatMap(({ on, messageOnly }) =>
      messageOnly || ownersAbove(on).length > 0 ? [] : { waiter, on },
    ),
  );
  const mounting = examined
    .filter((waiter) => view.waited(waiter) >= stuckAfter)
    .flatMap((waiter) => podsUsing(view, waiter).map((on) => ({ waiter, on })));
  const messages = [
    ...waiters.slice(0, SAMPLE_SIZE).flatMap((object) =>
      operatorFinalizersOf(object).flatMap((finalizer) => {
        const { wait, error } = pendingFinalizerOf({ view, object, finalizer, sampled: true });
        return [wait, error].flatMap((statement) =>
          statement ? { waiter: object, text: statement.text } : [],
        );
      }),
    ),
    ...[...progress.denials]
      .slice(0, SAMPLE_SIZE)
      .map(([waiter, { detail = '' }]) => ({ waiter, text: detail })),
  ];
  const demanded = messages.flatMap(({ waiter, text }) =>
    // An operator that is already deleting its dependents chooses its own order.
    blockersNamedIn(view, waiter, text).flatMap((on) =>
      ownersAbove(on).some(isDeletingDependents) ? [] : { waiter, on },
    ),
  );
  // An object created since the deletion is part of the cleanup, so let it finish.
  const seen = [...referring, ...mounting, ...demanded].filter(
    ({ waiter, on }) =>
      !on.deletionTimestamp && !(view.since(on.createdAt) < view.since(waiter.deletionTimestamp)),
  );
  const [waiting, awaited] = [seen.map(({ waiter }) => waiter), seen.map(({ on }) => on)];
  const objects = deletableEarly(progress, awaited);
  const reason = `The deletion of ${view.labels(waiting)} waits for ${view.labels(awaited)}.`;
  return objects.length > 0 ? { objects, again: [], reason } : undefined;
}
