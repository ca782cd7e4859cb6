import { groupBy } from '../model/group-by.ts';
import { reachable } from '../model/traversal.ts';
import { isCustomType, managersNamedBy } from '../snapshot/names.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';

function customObjectsNamed(view: View, name: string): KubeObject[] {
  const byName = view.memoFor(customObjectsNamed, undefined, () =>
    groupBy(
      view.objects.select(undefined, undefined, ({ type }) => isCustomType(type)),
      (each) => each.name,
    ),
  );
  return byName.get(name) ?? [];
}

/** The objects whose controller may create this one again: its owners, and those that its Argo CD, Flux or like marks name. */
export function managersOf(view: View, object: KubeObject): KubeObject[] {
  // Helm itself creates nothing again, and a tool that drives it leaves marks of its own.
  const marked = managersNamedBy(object).flatMap(({ mark, name, namespace }) =>
    (mark.release ? [] : customObjectsNamed(view, name)).filter(
      (each) =>
        each !== object &&
        (!mark.kind || view.nameOf(each).kind === mark.kind) &&
        (!namespace || !each.namespace || each.namespace === namespace),
    ),
  );
  return [...new Set([...ownersOf(view, object), ...marked])];
}

/** The object, its owners, and theirs. */
export const lineOf = (view: View, object: KubeObject): Set<KubeObject> =>
  reachable([object], (each) => ownersOf(view, each));
