import { groupBy } from '../model/group-by.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Effect } from './effect.ts';
import { operatorWaiters } from './ties.ts';

/** Several operators may use one name for their finalizer, as all those built on kopf do. */
const controllerOf = ({ type }: { type: string }, finalizer: string): string =>
  `${splitTypeKey(type).group}|${finalizer}`;

/** The finalizers that some effects remove, and so the cleanups that do not run. */
export class Removals {
  /** Equal for removals that say the same of other objects. */
  readonly key: string;
  readonly #stripped = new Set<string>();
  readonly #absent = new Set<string>();
  readonly #overruled = new Set<string>();

  constructor(view: View, effects: readonly Effect[]) {
    for (const effect of effects) {
      if (!('strips' in effect)) continue;
      const { strips, finalizer, controller } = effect;
      this.#stripped.add(`${strips.uid}|${finalizer}`);
      const carriers = view.memo('finalizers of waiters', () =>
        groupBy(operatorWaiters(view).flatMap(operatorFinalizersOf), (name) => name),
      );
      if ((carriers.get(finalizer)?.length ?? 0) < 2) continue;
      if (controller === 'absent') this.#absent.add(controllerOf(strips, finalizer));
      else this.#overruled.add(`${strips.type}|${finalizer}`);
    }
    this.key = JSON.stringify([[...this.#absent], [...this.#overruled]]);
  }

  #attended(object: KubeObject): string[] {
    // A live object always counts, or a second terminating one would take its cleanup out of a footprint.
    const isAbsent = (name: string): boolean =>
      !!object.deletionTimestamp && this.#absent.has(controllerOf(object, name));
    return operatorFinalizersOf(object).filter((name) => !isAbsent(name));
  }

  /** The finalizers whose cleanup may run when the object goes. */
  cleanupsOf(object: KubeObject): string[] {
    return this.#attended(object).filter((name) => !this.#stripped.has(`${object.uid}|${name}`));
  }

  /** A finalizer whose controller is absent keeps its object, whatever else goes. */
  mayWait(object: KubeObject): boolean {
    return this.#attended(object).length > 0 || operatorFinalizersOf(object).length === 0;
  }

  /** Objects of one type with the overruled finalizer are stuck side by side, unless something links them. */
  mayWaitOnNeighbour(object: KubeObject): boolean {
    return this.#attended(object).some((name) => !this.#overruled.has(`${object.type}|${name}`));
  }
}
