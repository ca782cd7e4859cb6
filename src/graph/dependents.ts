import { groupBy } from '../model/group-by.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';

function byOwner(
  objects: KubeObject[],
  wanted: ReadonlySet<string>,
): Map<string, { dependent: KubeObject }[]> {
  const pairs = objects.flatMap((dependent) =>
    [...new Set(dependent.owners?.map(({ uid }) => uid))].flatMap((uid) =>
      wanted.has(uid) ? { uid, dependent } : [],
    ),
  );
  return groupBy(pairs, ({ uid }) => uid);
}

function terminatingUids(view: View): Set<string> {
  return view.memo('terminating uids', () => new Set(view.terminating().map(({ uid }) => uid)));
}

/** Returns the dependents of a terminating object. Like the garbage collector, matches by UID across namespaces. */
export function dependentsOf(view: View, owner: KubeObject): KubeObject[] {
  const index = view.memo('dependents', () => {
    const wanted = terminatingUids(view);
    return byOwner(
      view.objects.select(undefined, undefined, (o) => !!o.owners?.some(({ uid }) => wanted.has(uid))),
      wanted,
    );
  });
  return index.get(owner.uid)?.map(({ dependent }) => dependent) ?? [];
}

/** Returns the owner's dependents that finished deleting during the scan. */
export function vanishedDependentsOf(view: View, owner: KubeObject): KubeObject[] {
  const index = view.memo('vanished dependents', () =>
    byOwner(view.snapshot.vanished ?? [], terminatingUids(view)),
  );
  return index.get(owner.uid)?.map(({ dependent }) => dependent) ?? [];
}
