import { groupBy } from '../model/group-by.ts';
import { keysOf } from '../snapshot/distil/values.ts';
import { groupDistance, wordSuffixesOf } from '../snapshot/kinds.ts';
import type { ObjectRef } from '../snapshot/question.ts';
import type { FieldValue, Reference } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { ObjectType } from '../snapshot/schema/snapshot.ts';
import { isBuiltInGroup, Types, typeKey } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

// Resolves fields such as `poolRef` or `gatewayClassName` against the types that the API server has.

/** Returns the types that a reference can mean. If several kinds match, prefers those of the same project. */
function typesMeant(view: View, fromType: string, { kind, typed, group }: Reference): ObjectType[] {
  return view.memo(`types meant|${fromType}|${kind}|${typed}|${group}`, () => {
    const nearest = (types: ObjectType[]): ObjectType[] => {
      const fitting = types.filter((type) => group === undefined || type.group === group);
      const byDistance = groupBy(fitting, (type) => groupDistance(fromType, type.group));
      return byDistance.get(Math.min(...byDistance.keys()) as 0) ?? [];
    };
    if (typed) return nearest(view.typesNamed(kind));
    // In `adminPasswordSecretRef` only the end is the kind, and `poolRef` may mean a project's StoragePool.
    const endings = wordSuffixesOf(kind);
    const spelled = endings.map((word) =>
      view.typesNamed(word).filter((type) => type.kind.toLowerCase() === word),
    );
    const shortened = view.snapshot.types.filter(
      (type) =>
        groupDistance(fromType, type.group) <= 1 && wordSuffixesOf(type.kind).includes(endings[0] ?? ''),
    );
    const [longest = []] = spelled.filter((types) => types.length > 0);
    const own = longest.filter((type) => groupDistance(fromType, type.group) <= 1);
    const builtIn = longest.filter((type) => isBuiltInGroup(type.group));
    return nearest(own.length > 0 ? own : shortened.length > 0 ? shortened : longest).concat(
      own.length + shortened.length > 0 ? builtIn : [],
    );
  });
}

/** Returns the objects that a reference could point to. An undefined namespace on a namespaced type means any. */
export function targetsOf(view: View, from: KubeObject, reference: Reference): ObjectRef[] {
  return typesMeant(view, from.type, reference).map((type) => ({
    type: typeKey(type),
    namespace: type.namespaced ? (reference.namespace ?? from.namespace) : undefined,
    name: reference.name,
  }));
}

/** Returns the fields that are known to be references by their name or their type. */
export function referencesOf({ body }: KubeObject): Reference[] {
  const node = body?.attachment?.node;
  return node
    ? [{ path: 'spec.nodeName', kind: 'Node', typed: true, group: '', name: node }]
    : (body?.references ?? []);
}

/** Infers the kind from the field's key, as in `flavors[].name`, or from its map's key, as in `flavors.cpu`. */
export function asReference(
  view: View,
  { type }: KubeObject,
  { path, namespace, name = '' }: FieldValue,
): Reference {
  const reference = { path, typed: false, namespace, name };
  const kind = view.memo(`kind by path|${type}|${path}`, () =>
    keysOf(path)
      .slice(0, 2)
      .flatMap((key) => [key, key.replace(/s$/, ''), key.replace(/es$/, ''), key.replace(/ies$/, 'y')])
      .find((word) => typesMeant(view, type, { ...reference, kind: word }).length > 0),
  );
  return { ...reference, kind: kind ?? '' };
}

/** Returns true if `other` is the object or its namespace, CRD or owner. An object never waits for one of those. */
export function isContainerOrOwner(other: KubeObject, object: KubeObject): boolean {
  return (
    other === object ||
    (other.type === Types.namespace && other.name === object.namespace) ||
    (other.type === Types.crd && other.name === object.type) ||
    !!object.owners?.some(({ uid }) => uid === other.uid)
  );
}
