// The index of all links between objects, except those found in messages.
import { groupBy } from '../model/group-by.ts';
import { WITHHELD } from '../snapshot/distil/annotations.ts';
import type { Reference } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { dependentsOf } from './dependents.ts';
import { asReference, referencesOf, targetsOf } from './references.ts';

export interface Link {
  from: KubeObject;
  to: KubeObject;
  /**
   * Most certain first. `owner`: an owner reference. `mark`: a label or annotation that names an owner.
   * `field`: a field with the name, whose key or sibling field gives the kind. `value`: a field with only the name.
   * `word`: the name appears somewhere in the object, and may mean something else.
   */
  by: 'owner' | 'mark' | 'field' | 'value' | 'word';
  /** The field's path, or the label or annotation key. */
  path: string;
}

/** A name found in an object. `targetNamespace` is the namespace that it refers to; undefined for any. */
interface Pointer extends Omit<Link, 'to'> {
  name: string;
  targetNamespace: string | undefined;
  reference?: Reference;
}

function pointersOf(view: View, from: KubeObject): Pointer[] {
  const { values = [] } = from.body ?? {};
  const pointer = (by: Link['by'], reference: Reference): Pointer => {
    const { path, name, namespace: targetNamespace = from.namespace } = reference;
    return { from, by, path, name, targetNamespace, reference };
  };
  return [
    ...referencesOf(from).map((reference) => pointer('field', reference)),
    ...values.flatMap((value) => (value.name ? pointer('value', asReference(view, from, value)) : [])),
    ...(from.deletionTimestamp ? marksOf(from) : []),
  ];
}

/** A bare name may refer to the object's own namespace, to a namespace that it also names, or to the cluster scope. */
function wordsOf(view: View, from: KubeObject): Pointer[] {
  const names = from.body?.names ?? [];
  const namespaces = [
    from.namespace,
    ...names.filter((name) => view.objects.get({ type: Types.namespace, name })),
  ];
  return names.flatMap((name) =>
    namespaces.map((targetNamespace): Pointer => ({ from, by: 'word', path: '', name, targetNamespace })),
  );
}

/** Returns the owners named in labels and annotations, which replace owner references across namespaces. */
function marksOf(from: KubeObject): Pointer[] {
  return [...Object.entries(from.annotations ?? {}), ...Object.entries(from.labels ?? {})]
    .filter(([key]) => /owner|primary-resource$|tracking-id$|toolkit\.fluxcd\.io\/name$/i.test(key))
    .flatMap(([path, value]) => {
      const name = (value.split(':')[0] ?? '').split('/').at(-1) ?? '';
      return namespacesOfOwner(from, path, value).map(
        (targetNamespace): Pointer => ({ from, by: 'mark', path, name, targetNamespace }),
      );
    });
}

/** An `owner` is often a team. Unless the key clearly means an object, the namespace must be given too. */
function namespacesOfOwner(from: KubeObject, key: string, value: string): (string | undefined)[] {
  if (value.includes(':')) return [undefined];
  if (value.includes('/')) return value.split('/');
  const beside = key.endsWith('name') && from.labels?.[`${key}space`];
  if (beside) return [beside];
  const all = Object.entries({ ...from.labels, ...from.annotations });
  const isAnywhere =
    /(owner[-._]?(name|ref|reference)s?|primary-resource)$/i.test(key) ||
    all.some(([each, named]) => named === WITHHELD && /(namespace|\bns)$/i.test(each));
  return isAnywhere ? [undefined] : [from.namespace, ...all.map(([, named]) => named)];
}

/** Looks up by name and namespace. Tenants reuse names, so a lookup by name alone would be quadratic. */
function pointersAt(view: View, { namespace, name }: KubeObject, findPointers = pointersOf): Pointer[] {
  const byName = view.memoFor(pointersAt, findPointers, () => {
    const read = view.objects.select(
      undefined,
      undefined,
      ({ body, deletionTimestamp }) =>
        !!(deletionTimestamp || body?.references || body?.values || body?.names || body?.attachment),
    );
    return groupBy(
      read.flatMap((from) => findPointers(view, from)),
      (pointer) => pointer.name,
    );
  });
  const all = byName.get(name) ?? [];
  if (!namespace) return all;
  const byNamespace = view.memoFor(findPointers, name, () =>
    groupBy(all, ({ targetNamespace }) => targetNamespace),
  );
  return [namespace, undefined].flatMap((targetNamespace) => byNamespace.get(targetNamespace) ?? []);
}

function strengthOf(
  view: View,
  { from, by, targetNamespace, reference }: Pointer,
  to: KubeObject,
): Link['by'] {
  if (!reference) return by;
  const types = targetsOf(view, from, reference);
  if (types.some(({ type }) => type === to.type)) return 'field';
  // `siloRef` means a Silo and nothing else, but a key such as `source` may be a kind by chance.
  const meansAnother = by === 'field' && (reference.typed || types.length > 0);
  const isPlaced = to.namespace ? targetNamespace === to.namespace : !reference.namespace;
  return isPlaced && !meansAnother && to.name !== from.name ? 'value' : 'word';
}

/** Returns the links to an object from objects whose bodies were read and, if terminating, from its dependents. */
export function linksTo(view: View, to: KubeObject): Link[] {
  return view.memoFor(linksTo, to, () =>
    [
      ...dependentsOf(view, to).map((from): Link => ({ from, to, by: 'owner', path: '' })),
      ...pointersAt(view, to).map((pointer) => ({
        from: pointer.from,
        to,
        by: strengthOf(view, pointer, to),
        path: pointer.path,
      })),
    ].filter(({ from }) => from !== to),
  );
}

/** Returns the `field` links from an object. A bare name in a cluster-scoped object must be unique in the cluster. */
export function linksFrom(view: View, from: KubeObject): Link[] {
  const sameNamed = (type: string, name: string): KubeObject[] =>
    view.memoFor(linksFrom, type, () => groupBy(view.objects.select(type), (each) => each.name)).get(name) ??
    [];
  return pointersOf(view, from).flatMap(({ reference, path }) =>
    (reference ? targetsOf(view, from, reference) : [])
      .flatMap((ref) =>
        ref.namespace || !view.type(ref.type)?.namespaced
          ? (view.objects.get(ref) ?? [])
          : sameNamed(ref.type, ref.name).filter((_, __, all) => all.length === 1),
      )
      .flatMap((to): Link[] => (to === from ? [] : [{ from, to, by: 'field', path }])),
  );
}

/** Returns the objects of the given types that refer to this object in a field. */
export function referrersOf(view: View, object: KubeObject, ...types: string[]): KubeObject[] {
  const links = linksTo(view, object).filter(({ from, by }) => by === 'field' && types.includes(from.type));
  return [...new Set(links.map(({ from }) => from))];
}

/** Returns the objects that contain this object's name in any field. This is an upper bound on its users. */
export function objectsContainingName(view: View, object: KubeObject): KubeObject[] {
  return [...pointersAt(view, object), ...pointersAt(view, object, wordsOf)].flatMap(({ from, by }) =>
    by === 'mark' || from === object ? [] : from,
  );
}
