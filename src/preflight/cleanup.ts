// What an operator's cleanup adds to a delete.
import { type Cascade, cascadeOf, deleting, type Propagation } from '../safety/cascade.ts';
import { harmOf } from '../safety/cleanups.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';

export const hasOperatorFinalizer = (object: KubeObject): boolean => operatorFinalizersOf(object).length > 0;

/** The live objects that its operator's cleanup may delete. */
export const prunedBy = (view: View, object: KubeObject): KubeObject[] =>
  harmOf(view, object, operatorFinalizersOf(object))?.managed ?? [];

export const cascadeWithPruning = (view: View, objects: KubeObject[], propagation: Propagation): Cascade =>
  cascadeOf(view, deleting(objects, propagation), {
    further: (each) => prunedBy(view, each).map((object) => ({ object, as: 'managed' })),
  });
