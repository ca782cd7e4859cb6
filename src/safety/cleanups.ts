// Finds what an operator's cleanup is known to destroy, besides the object that has the finalizer.
import { entriesFor } from '../catalog/catalog.ts';
import type { Cleanup } from '../catalog/entry.ts';
import { managersNamedBy, markedObjects } from '../snapshot/names.ts';
import { isSwitchedOn } from '../snapshot/releases.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';

/** A cleanup that destroys data, or deletes live objects that it manages. */
export interface HarmfulCleanup {
  object: KubeObject;
  /** The catalog's descriptions of the cleanup. Empty if the only evidence is labels or annotations on `managed`. */
  known: Cleanup[];
  managed: KubeObject[];
}

/** Uses every matching catalog entry, so that a custom entry cannot hide a built-in entry's cleanup. */
function knownCleanups(view: View, object: KubeObject, finalizer: string): Cleanup[] {
  return view.memo(`cleanups|${object.type}|${finalizer}`, () =>
    entriesFor(view.catalog, finalizer).flatMap(({ kinds, cleanup }) =>
      cleanup && (!kinds || kinds.includes(view.nameOf(object).kind)) ? cleanup : [],
    ),
  );
}

function managedBy(view: View, manager: KubeObject, prunes: boolean): KubeObject[] {
  // A chart often names a resource after its release. Such a resource is part of the release, not its installer.
  const isPart = managersNamedBy(manager).some(({ mark, name }) => mark.release && name === manager.name);
  return [view.nameOf(manager).kind, undefined]
    .flatMap((kind) => markedObjects(view, kind).get(manager.name) ?? [])
    .filter(({ mark, namespace, object }) => {
      if (object === manager || object.deletionTimestamp) return false;
      // A release may be installed in any namespace.
      if (mark.release && (prunes || isPart)) return prunes;
      return !namespace || !manager.namespace || namespace === manager.namespace;
    })
    .map(({ object }) => object);
}

/** Returns the harm that these finalizers' cleanup would do. Only a `keptBy` setting in the catalog rules any out. */
export function harmOf(view: View, object: KubeObject, finalizers: string[]): HarmfulCleanup | undefined {
  if (finalizers.length === 0) return undefined;
  const isKept = ({ keptBy = [] }: Cleanup): boolean => keptBy.some((each) => isSwitchedOn(object, each));
  const each = finalizers.map((finalizer) => knownCleanups(view, object, finalizer));
  const known = each.flat().filter((cleanup) => !isKept(cleanup));
  const isSwitchedOff = known.length === 0 && each.every(({ length }) => length > 0);
  const prunes = known.some(({ does }) => does === 'prunes');
  const managed = isSwitchedOff ? [] : [...new Set(managedBy(view, object, prunes))];
  return known.length + managed.length > 0 ? { object, known, managed } : undefined;
}
