import type { KubeObject } from '../snapshot/schema/object.ts';
import type { ObjectType, Read } from '../snapshot/schema/snapshot.ts';
import { isBuiltInGroup, splitTypeKey, Types, typeKey } from '../snapshot/types.ts';
import type { Contents } from './contents.ts';
import { CUSTOM_RESOURCES } from './layouts/support-bundle.ts';

const CLUSTER = '';

/** For each type and namespace that was read, true if the list is only assumed to be complete. */
type Scopes = Map<string, Map<string, boolean>>;

/** Returns the lists that the dump covers, where a missing object does not exist. `loose` objects have no layout. */
export function readsOf(
  contents: Contents,
  types: ObjectType[],
  objects: KubeObject[],
  loose: KubeObject[],
): Read[] {
  const scopes: Scopes = new Map();
  for (const { layout, type, namespace, assumed = false } of contents.reads) {
    if (contents.layouts.has(layout)) addScope(scopes, type, namespace, assumed);
  }
  const spansNamespaces = new Set(loose.flatMap(({ namespace }) => namespace ?? [])).size > 1;
  for (const { type, namespace } of loose) {
    // A layout covers selected namespaces, so its extra files do not imply `-A`.
    addScope(scopes, type, spansNamespaces && contents.layouts.size === 0 ? undefined : namespace, true);
  }

  if (scopes.get(Types.namespace)?.get(CLUSTER) === false) {
    const namespaces = objects.filter(({ type }) => type === Types.namespace).map(({ name }) => name);
    for (const [type, read] of scopes) {
      if (namespaces.length === 0 || !namespaces.every((name) => read.has(name))) continue;
      addScope(
        scopes,
        type,
        undefined,
        namespaces.some((name) => read.get(name)),
      );
    }
    if (hasAllCustomResources(contents)) {
      for (const type of contents.definedTypes) addScope(scopes, typeKey(type), undefined, true);
    }
  }
  return types.map(typeKey).flatMap((type) => readsForType(type, scopes.get(type) ?? new Map()));
}

function addScope(scopes: Scopes, type: string, namespace: string | undefined, assumed: boolean): void {
  const read = scopes.get(type) ?? new Map<string, boolean>();
  read.set(namespace ?? CLUSTER, assumed && read.get(namespace ?? CLUSTER) !== false);
  scopes.set(type, read);
}

/** Returns true if a support bundle listed every CRD's objects. It writes no file for a CRD that has none. */
function hasAllCustomResources({ reads, gaps }: Contents): boolean {
  return (
    reads.some(
      ({ layout, type }) => layout === 'support-bundle' && !isBuiltInGroup(splitTypeKey(type).group),
    ) &&
    !gaps.some((gap) => gap.resource === CUSTOM_RESOURCES || (gap.reason === 'unreadable' && !gap.foreign))
  );
}

function readsForType(type: string, read: Map<string, boolean>): Read[] {
  const cluster = read.get(CLUSTER);
  return [...read]
    .filter(([scope, assumed]) => scope === CLUSTER || cluster === undefined || (cluster && !assumed))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([namespace, assumed]) => ({
      type,
      ...(namespace !== CLUSTER && { namespace }),
      bodies: true,
      ...(assumed && { assumed }),
    }));
}
