import { type Action, targetOf } from '../../actions/action.ts';
import type { Target } from '../../actions/definition.ts';
import { whyWriteForbidden } from '../../actions/effects.ts';
import { RESCUED_FROM } from '../../actions/rescued-from.ts';
import { isBuiltInFinalizer } from '../../snapshot/finalizers.ts';
import { compareRefs, idOf } from '../../snapshot/object-index.ts';
import { ownedBy, ownerReferenceProblem } from '../../snapshot/ownership.ts';
import type { ObjectRef } from '../../snapshot/question.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { count, listOf, sentences } from '../../text/phrases.ts';
import { plainStep } from '../step.ts';
import { checkControllers } from './controllers.ts';
import {
  isStorage,
  rescueCommand,
  whyBackupIncomplete,
  whyDeletedWithParent,
  whyDependentsUnknown,
} from './obstacles.ts';
import { pruneAdvice } from './pruning.ts';
import {
  type Advice,
  type Replacement,
  type RescueInput,
  type RescuePlan,
  refusal,
  type UnfinishedRescue,
} from './task.ts';

export const CLEANUP_MAY_HAVE_RUN =
  'The object finished deleting before stuckctl removed its finalizers, so its controller may have run the cleanup.';

/** An object that needs a rescue. It may already be deleted, if an earlier run began the rescue. */
export interface RescueTarget {
  object: KubeObject;
  exists: boolean;
  unfinished?: UnfinishedRescue;
  /** The unfinished rescue of an earlier object with the same name, which must not be overwritten. */
  supersedes?: UnfinishedRescue;
  controllerStopped?: boolean;
}

export function rescueTargetAt(
  { view, unfinished: unfinishedAt, controllerStopped }: RescueInput,
  ref: ObjectRef,
): RescueTarget | undefined {
  const [found, unfinished] = [view.fetch(ref), unfinishedAt(ref)];
  // A later deletion, of the recreated object or of another with the same name, needs a separate rescue.
  if (found?.deletionTimestamp) {
    const continues = [found.uid, found.annotations?.[RESCUED_FROM]].includes(unfinished?.was.uid ?? '');
    return {
      object: found,
      exists: true,
      controllerStopped,
      ...(continues ? { unfinished } : { supersedes: unfinished }),
    };
  }
  return unfinished && { object: unfinished.was, exists: false, unfinished };
}

/** Returns the plan for an object that is not terminating, or that no longer exists. */
export function nothingToRescuePlan(view: View, ref: ObjectRef): RescuePlan {
  const found = view.objects.get(ref);
  const parentAdvice = found && whyDeletedWithParent(view, found);
  if (parentAdvice) return refusal(ref, parentAdvice);
  if (found) return { tasks: [], verdicts: [{ ref, result: 'live', advice: [] }] };
  const sameName = view.objects.select(
    ref.type,
    undefined,
    (each) => each.name === ref.name && !!each.deletionTimestamp,
  );
  return refusal(
    ref,
    sameName.length > 0
      ? {
          text: 'The object was not found. An object with this name is Terminating in another namespace:',
          commands: sameName.map(rescueCommand),
        }
      : {
          text: 'The object was not found, and no rescue of it was started on this machine. Only a backup can restore a deleted object.',
        },
  );
}

/** The extra parts of the plan for rescuing a PVC or PV. */
export interface StorageDetails extends Pick<Replacement, 'binding'> {
  summary: string;
  before: Action[];
  after: string[];
  warnings: (string | undefined)[];
  afterwards: Advice[];
}

/** Plans to back up the object, detach its dependents, remove its finalizers, recreate it, and reattach them. */
export function replacementPlan(
  view: View,
  rescueTarget: RescueTarget,
  details?: StorageDetails,
): RescuePlan {
  const { object, exists, unfinished, supersedes } = rescueTarget;
  const parentAdvice = whyDeletedWithParent(view, object);
  if (parentAdvice) return refusal(object, parentAdvice);
  if (supersedes)
    return refusal(object, {
      text: `Run ${supersedes.run} saved a different object with this name. To restore the saved object, let the current one finish deleting (use unblock if it is stuck), then rerun this command. To discard the saved object and rescue the current one, delete ${supersedes.file}.`,
    });
  const controllers = isStorage(object)
    ? undefined
    : checkControllers(view, object, rescueTarget.controllerStopped);
  if (exists && controllers?.reasonsToRefuse.length) return refusal(object, ...controllers.reasonsToRefuse);
  // For storage this is only a warning: PVCs rarely have dependents, and a tenant can never list every type.
  const unseen = exists ? whyDependentsUnknown(view, object) : undefined;
  if (unseen && !isStorage(object))
    return refusal(object, { text: `${unseen} Rerun as a user who can list them.` });

  // Recreate a deleted object at the API version at which it was saved.
  const target = (!exists && unfinished?.target) || targetOf(view, object);
  const attached = ownedBy(view, object).filter(
    (each) => each !== object && !ownerReferenceProblem(view, each, object),
  );
  // Patching a dependent drops its hidden fields too.
  const partial =
    exists && [object, ...attached].map((each) => whyBackupIncomplete(view, each)).find(Boolean);
  if (partial)
    return refusal(object, {
      text: `${partial} Once the storage version is served, rerun as a user who can read the CRD.`,
    });
  const dependents = dependentsOf(view, attached, unfinished);
  const actions: Action[] = [
    ...attached.sort(compareRefs).map((each): Action => {
      const index = each.owners?.findIndex(({ uid }) => uid === object.uid) ?? 0;
      return { do: 'detach', target: targetOf(view, each), owner: target, index };
    }),
    ...(details?.before ?? []),
    ...(exists ? [removeFinalizersAction(target, object)] : []),
    { do: 'recreate', target },
    ...dependents.map((each): Action => ({ do: 'attach', target: each, owner: target })),
    ...(isStorage(object) ? [] : [{ do: 'restore', target, part: 'status' } as const]),
    { do: 'restore', target, part: 'managedFields' },
  ];
  const untouchable = actions.map((action) => whyWriteForbidden(view, action)).find(Boolean);
  if (untouchable) return refusal(object, { text: untouchable });

  const named = new Set(object.owners?.map(({ uid }) => uid));
  const owners = view.objects
    .select(undefined, undefined, (each) => named.has(each.uid) && each !== object && !each.deletionTimestamp)
    .map(({ uid }) => uid);
  const missingOwners = (object.owners ?? []).filter(({ uid }) => !owners.includes(uid));
  const terminating = attached
    .filter(({ deletionTimestamp }) => deletionTimestamp)
    .map((each) => view.label(each));
  const hasCleanup = !isStorage(object) && !!object.finalizers?.some((name) => !isBuiltInFinalizer(name));
  const pruning = pruneAdvice(view, object, target);
  const warnings = [
    ...(details?.warnings ?? []),
    ...((exists && controllers?.doubts) || []),
    pruning?.warning,
    unseen,
    hasCleanup && !exists && !unfinished?.released ? CLEANUP_MAY_HAVE_RUN : undefined,
    terminating.length > 0
      ? `The deletion of ${listOf(terminating)} has already started, and will continue.`
      : undefined,
    missingOwners.length > 0
      ? `The new object loses its owner reference to ${listOf(missingOwners.map(({ kind, name }) => `${kind} ${name}`))}, which ${missingOwners.length === 1 ? 'was' : 'were'} not found.`
      : undefined,
  ];
  const summary =
    details?.summary ??
    `Recreate ${view.label(object)} without running its cleanup${dependents.length > 0 ? `, and keep its ${count(dependents.length, 'dependent')}` : ''}.`;
  const step = plainStep({
    key: `replace|${idOf(object)}`,
    origin: 'rescue',
    summary: object.namespace
      ? `${summary} Custom resources in the namespace that refer to the old UID get the new one.`
      : summary,
    reason: unfinished
      ? `Run ${unfinished.run} saved the object at ${unfinished.savedAt}, but did not finish the rescue.`
      : `The object was deleted at ${object.deletionTimestamp}, and Kubernetes cannot undo a deletion.`,
    actions,
    risk: 'skip-cleanup',
    loses: isStorage(object)
      ? undefined
      : 'Resources that the controller has already cleaned up are not restored.',
    warning: sentences(warnings, 20),
    after: details?.after ?? [],
    briefing: { targets: [view.nameOf(object), ...dependents.map((each) => view.nameOf(each))] },
  });
  const afterwards = [
    ...(pruning ? [pruning.afterwards] : []),
    ...(details?.afterwards ?? controllers?.restart ?? []),
  ];
  return {
    tasks: [
      {
        step,
        serves: [object],
        replacement: { target, dependents, owners, binding: details?.binding, hasCleanup, afterwards },
      },
    ],
    verdicts: [{ ref: object, result: 'planned', advice: [] }],
  };
}

function removeFinalizersAction(target: Target, { type, finalizers = [], body }: KubeObject): Action {
  return {
    do: 'let-go',
    target,
    finalizers,
    volume: type === Types.claim ? (body?.claim?.volume ?? '') : undefined,
  };
}

/** Returns the dependents, including those that an earlier run detached, which no longer name their owner. */
function dependentsOf(
  view: View,
  attached: KubeObject[],
  unfinished: UnfinishedRescue | undefined,
): Target[] {
  const detached = (unfinished?.dependents ?? []).filter(
    (each) => view.objects.get(each)?.uid === each.uid || view.coverage(each.type, each.namespace) === 'none',
  );
  const all = [...detached, ...attached.map((each) => targetOf(view, each))];
  return [...new Map(all.map((each) => [each.uid, each])).values()].sort(compareRefs);
}
