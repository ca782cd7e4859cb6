// Works out which extra objects an operator's cleanup deletes.

import { attribute } from '../attribution/attribution.ts';
import { imageNameOf } from '../attribution/principals.ts';
import { describeSetting } from '../catalog/setting.ts';
import { rolesAllow } from '../rbac/grants.ts';
import { type Cascade, cascadeOf, type Deletion, deleteStarts, type Propagation } from '../safety/cascade.ts';
import { harmOf } from '../safety/cleanups.ts';
import { templateOf } from '../snapshot/facts.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { ObjectHazard } from './hazard.ts';
import { recreatorsOf } from './managers.ts';
import type { Stage } from './order.ts';

export const hasOperatorFinalizer = (object: KubeObject): boolean => operatorFinalizersOf(object).length > 0;

/** Returns the live objects that the cleanup of this object may delete. */
export const prunedBy = (view: View, object: KubeObject): KubeObject[] =>
  harmOf(view, object, operatorFinalizersOf(object))?.managed ?? [];

export const cascadeWithPruning = (view: View, objects: KubeObject[], propagation: Propagation): Cascade =>
  cascadeOf(view, deleteStarts(objects, propagation), {
    further: (each) => prunedBy(view, each).map((object) => ({ object, as: 'managed' })),
  });

/** Adds the objects that a delete and its cleanups remove to `taken`. Links of the kinds in `except` are skipped. */
export function withPruned(
  view: View,
  { objects, propagation }: Stage,
  except: Deletion['as'][],
  taken = new Set<KubeObject>(),
): Set<KubeObject> {
  // Each object is listed after the object that it is deleted through.
  for (const [object, { as, through }] of cascadeWithPruning(view, objects, propagation).deletions)
    if (!except.includes(as) && (!through || taken.has(through))) taken.add(object);
  return taken;
}

/** Returns why the object cannot be deleted yet, if its cleanup is known to prune something that the cleanup needs. */
export function whySelfPruning(view: View, { object, needs = [] }: ObjectHazard): string | undefined {
  const harm = object.deletionTimestamp ? undefined : harmOf(view, object, operatorFinalizersOf(object));
  const cleanup = harm?.known.find(({ does }) => does === 'prunes');
  const part =
    cleanup &&
    needs.find((each) => recreatorsOf(view, each).includes(object) && harm?.managed.includes(each));
  if (!part) return undefined;
  const [off] = cleanup.keptBy ?? [];
  return `The cleanup of ${view.label(object)} needs ${view.label(part)} but may prune it, and would then never finish. Turn off pruning${off ? ` with ${describeSetting(off.setting)}` : ''}, and rerun this command. The objects that it manages are then deleted only if your delete includes them.`;
}

/** Returns true if RBAC lets a user remove the finalizers of objects of this type in this namespace. */
export const canUpdateType = (
  view: View,
  user: string,
  { type, namespace }: Omit<ObjectRef, 'name'>,
): boolean =>
  ['update', 'patch'].some((verb) => rolesAllow(view, { ...splitTypeKey(type), namespace, user, verb }));

/**
 * Returns true if a workload or pod that can update an object could be its controller: either no controller is known,
 * or the workload runs the same image as the known one, which may be an install that watches other namespaces.
 */
export function mayControl(view: View, workload: KubeObject, object: KubeObject): boolean {
  const imagesOf = (each: KubeObject | undefined): string[] =>
    (templateOf(each)?.containers ?? []).map(({ image }) => imageNameOf(image));
  return operatorFinalizersOf(object).some((finalizer) => {
    const attribution = attribute(view, object, finalizer);
    if (attribution.state !== 'present' || attribution.confidence === 'possible') return true;
    const known = imagesOf(attribution.controller.principal.workload);
    return imagesOf(workload).some((image) => known.includes(image));
  });
}
