import { groupBy } from '../model/group-by.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Effect } from './effect.ts';
import { operatorWaiters } from './ties.ts';

/** Includes the API group, since operators may share a finalizer name, as all kopf operators do. */
const controllerOf = ({ type }: { type: string }, finalizer: string): string =>
  `${splitTypeKey(type).group}|${finalizer}`;

/** The finalizers that a set of effects removes, and therefore the cleanups that do not run. */
export class Removals {
  /** A memo key, equal for removals that imply the same about other objects. */
  readonly key: string;
  readonly #stripped = new Set<string>();
  readonly #absent = new Set<string>();
  readonly #overruled = new Set<string>();

  constructor(view: View, effects: readonly Effect[]) {
    for (const effect of effects) {
      if (!('strips' in effect)) continue;
      const { strips, finalizer, controller } = effect;
      this.#stripped.add(`${strips.uid}|${finalizer}`);
      const byFinalizer = view.memo('finalizers of waiters', () =>
        groupBy(operatorWaiters(view).flatMap(operatorFinalizersOf), (name) => name),
      );
      if ((byFinalizer.get(finalizer)?.length ?? 0) < 2) continue;
      if (controller === 'absent') this.#absent.add(controllerOf(strips, finalizer));
      else this.#overruled.add(`${strips.type}|${finalizer}`);
    }
    this.key = JSON.stringify([[...this.#absent], [...this.#overruled]]);
  }

  #attended(object: KubeObject): string[] {
    // Always count a live object's finalizers. Otherwise a second terminating object would hide its cleanup.
    const isAbsent = (name: string): boolean =>
      !!object.deletionTimestamp && this.#absent.has(controllerOf(object, name));
    return operatorFinalizersOf(object).filter((name) => !isAbsent(name));
  }

  /** Returns the finalizers whose cleanup may run when the object is deleted. */
  cleanupsOf(object: KubeObject): string[] {
    return this.#attended(object).filter((name) => !this.#stripped.has(`${object.uid}|${name}`));
  }

  /** Returns false if the controllers of all the object's finalizers are absent, so no other deletion unblocks it. */
  mayWait(object: KubeObject): boolean {
    return this.#attended(object).length > 0 || operatorFinalizersOf(object).length === 0;
  }

  /** Returns true if the object may wait for a neighbour. An overruled finalizer on its type does not count. */
  mayWaitOnNeighbour(object: KubeObject): boolean {
    return this.#attended(object).some((name) => !this.#overruled.has(`${object.type}|${name}`));
  }
}
