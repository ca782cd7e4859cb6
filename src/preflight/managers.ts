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

/** Returns the objects whose controller may recreate this one: its owners, and those named in its GitOps labels. */
export function recreatorsOf(view: View, object: KubeObject): KubeObject[] {
  // Helm itself recreates nothing, and a tool that drives Helm adds its own labels or annotations.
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

/** Returns the object and all its direct and indirect owners. */
export const withAllOwners = (view: View, object: KubeObject): Set<KubeObject> =>
  reachable([object], (each) => ownersOf(view, each));
