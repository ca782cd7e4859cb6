import { groupBy } from '../model/group-by.ts';
import type { KubeObject, Owner } from './schema/object.ts';
import { groupOf, typeKey } from './types.ts';
import type { View } from './view.ts';

function ownership(view: View): {
  owned: Map<string, { object: KubeObject }[]>;
  owners: Map<string, KubeObject>;
} {
  return view.memo('ownership', () => {
    const pairs = view.objects
      .select(undefined, undefined, ({ owners }) => !!owners)
      .flatMap((object) => (object.owners ?? []).map(({ uid }) => ({ uid, object })));
    const owned = groupBy(pairs, ({ uid }) => uid);
    const owners = view.objects.select(undefined, undefined, ({ uid }) => owned.has(uid));
    return { owned, owners: new Map(owners.map((owner) => [owner.uid, owner])) };
  });
}

/** Returns an owner's dependents. Like the garbage collector, matches by UID across namespaces. */
export function ownedBy(view: View, owner: KubeObject): KubeObject[] {
  return (
    ownership(view)
      .owned.get(owner.uid)
      ?.map(({ object }) => object) ?? []
  );
}

/** Returns the object's owners that are in the snapshot. */
export function ownersOf(view: View, object: KubeObject): KubeObject[] {
  return object.owners?.flatMap(({ uid }) => ownership(view).owners.get(uid) ?? []) ?? [];
}

/** Returns the key of the type that an owner reference points to. */
export function ownerTypeOf(view: View, { apiVersion, kind }: Owner): string {
  const [type] = view.typesNamed(kind, groupOf(apiVersion));
  return typeKey(type ?? { resource: kind.toLowerCase(), group: groupOf(apiVersion) });
}

/** Returns the live objects whose owners no longer exist. The garbage collector deletes them as soon as it can. */
export function objectsWithDeletedOwners(view: View): KubeObject[] {
  const isDeleted = (owner: Owner, { namespace }: KubeObject): boolean =>
    !ownership(view).owners.has(owner.uid) && view.coverage(ownerTypeOf(view, owner), namespace) === 'whole';
  return view.objects.select(
    undefined,
    undefined,
    (each) =>
      !each.deletionTimestamp &&
      !!each.owners?.every((owner) => isDeleted(owner, each)) &&
      !ownerReferenceProblem(view, each, each),
  );
}

/** Mirrors blockingDependents in the garbage collector. */
export function blocks(dependent: KubeObject, owner: KubeObject): boolean {
  return !!dependent.owners?.some(({ uid, blockOwnerDeletion }) => uid === owner.uid && blockOwnerDeletion);
}

/** Returns why the garbage collector will never delete this owner's dependent; undefined if it will. */
export function ownerReferenceProblem(
  view: View,
  dependent: KubeObject,
  owner: KubeObject,
): { short: string; long: string } | undefined {
  if (owner.namespace && dependent.namespace && owner.namespace !== dependent.namespace) {
    return { short: 'is in another namespace', long: 'An owner reference cannot cross namespaces.' };
  }
  // A terminating dependent does not need the garbage collector.
  if (dependent.deletionTimestamp) return undefined;
  for (const { apiVersion, kind } of dependent.owners ?? []) {
    const group = groupOf(apiVersion);
    const [type] = view.typesNamed(kind, group);
    if (type?.namespaced && !dependent.namespace) {
      return {
        short: 'can never be garbage collected',
        long: `A cluster-scoped object cannot have a namespaced ${kind} as an owner, so the garbage collector skips it.`,
      };
    }
    // The garbage collector also resolves a reference by its version.
    const version = apiVersion.split('/').at(-1) ?? '';
    const unserved = type
      ? type.versions?.includes(version) === false
      : view.coverage(`${kind.toLowerCase()}.${group}`) === 'whole';
    if (unserved) {
      return {
        short: 'can never be garbage collected',
        long: `The dependent also has an owner of kind ${kind} (${apiVersion}), which is no longer served, so the garbage collector cannot process it.`,
      };
    }
  }
  return undefined;
}
