// What an operator's cleanup adds to a delete.

import { attribute } from '../attribution/attribution.ts';
import { imageNameOf } from '../attribution/principals.ts';
import { describeSetting } from '../catalog/setting.ts';
import { rolesAllow } from '../rbac/grants.ts';
import { type Cascade, cascadeOf, type Deletion, deleting, type Propagation } from '../safety/cascade.ts';
import { harmOf } from '../safety/cleanups.ts';
import { templateOf } from '../snapshot/facts.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Threat } from './hazard.ts';
import { managersOf } from './managers.ts';
import type { Stage } from './order.ts';

export const hasOperatorFinalizer = (object: KubeObject): boolean => operatorFinalizersOf(object).length > 0;

/** The live objects that its operator's cleanup may delete. */
export const prunedBy = (view: View, object: KubeObject): KubeObject[] =>
  harmOf(view, object, operatorFinalizersOf(object))?.managed ?? [];

export const cascadeWithPruning = (view: View, objects: KubeObject[], propagation: Propagation): Cascade =>
  cascadeOf(view, deleting(objects, propagation), {
    further: (each) => prunedBy(view, each).map((object) => ({ object, as: 'managed' })),
  });

/** Adds to `taken` what a delete takes, with what its cleanups prune. It follows no link of the kinds in `except`. */
export function withPruned(
  view: View,
  { objects, propagation }: Stage,
  except: Deletion['as'][],
  taken = new Set<KubeObject>(),
): Set<KubeObject> {
  // An object is entered after the one through which it goes.
  for (const [object, { as, through }] of cascadeWithPruning(view, objects, propagation).deletions)
    if (!except.includes(as) && (!through || taken.has(through))) taken.add(object);
  return taken;
}

/** Why an object may not be deleted as it is, if its cleanup is known to prune what that same cleanup needs. */
export function selfPruning(view: View, { object, needs = [] }: Threat): string | undefined {
  const harm = object.deletionTimestamp ? undefined : harmOf(view, object, operatorFinalizersOf(object));
  const cleanup = harm?.known.find(({ does }) => does === 'prunes');
  const part =
    cleanup && needs.find((each) => managersOf(view, each).includes(object) && harm?.managed.includes(each));
  if (!part) return undefined;
  const [off] = cleanup.keptBy ?? [];
  return `The cleanup of ${view.label(object)} may prune ${view.label(part)}, which that cleanup needs, and would then never end. Stop it from pruning${off ? ` with ${describeSetting(off.setting)}` : ''}, and run the same command again. What it manages is then deleted only if the target has it.`;
}

/** Whether RBAC lets a user remove the finalizers of such objects. */
export const mayUpdate = (view: View, user: string, { type, namespace }: Omit<ObjectRef, 'name'>): boolean =>
  ['update', 'patch'].some((verb) => rolesAllow(view, { ...splitTypeKey(type), namespace, user, verb }));

/**
 * Whether a workload or pod that may update an object could be its controller. It could if none is known, or if it runs
 * the same image as the known one, which may be an install that watches other namespaces.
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
