// The one index of what ties two objects, apart from messages.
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
   * From the surest to the least. `owner`: an owner reference. `mark`: a label or annotation that names an owner.
   * `field`: a field that gives the name, and the kind by its key or beside it. `value`: a field that gives only the
   * name. `word`: the name stands somewhere in it, and may mean something else.
   */
  by: 'owner' | 'mark' | 'field' | 'value' | 'word';
  /** The path of the field, or the key of the mark. */
  path: string;
}

/** A name that an object holds. `home` is the namespace that is meant, or undefined for any. */
interface Pointer extends Omit<Link, 'to'> {
  name: string;
  home: string | undefined;
  reference?: Reference;
}

function pointersOf(view: View, from: KubeObject): Pointer[] {
  const { values = [] } = from.body ?? {};
  const pointer = (by: Link['by'], reference: Reference): Pointer => {
    const { path, name, namespace: home = from.namespace } = reference;
    return { from, by, path, name, home, reference };
  };
  return [
    ...referencesOf(from).map((reference) => pointer('field', reference)),
    ...values.flatMap((value) => (value.name ? pointer('value', asReference(view, from, value)) : [])),
    ...(from.deletionTimestamp ? marksOf(from) : []),
  ];
}

/** A bare name lies beside the object, in a namespace that it names too, or in none. */
function wordsOf(view: View, from: KubeObject): Pointer[] {
  const names = from.body?.names ?? [];
  const homes = [
    from.namespace,
    ...names.filter((name) => view.objects.get({ type: Types.namespace, name })),
  ];
  return names.flatMap((name) => homes.map((home): Pointer => ({ from, by: 'word', path: '', name, home })));
}

/** Annotations stand in for owner references where those cannot cross a namespace. */
function marksOf(from: KubeObject): Pointer[] {
  return [...Object.entries(from.annotations ?? {}), ...Object.entries(from.labels ?? {})]
    .filter(([key]) => /owner|primary-resource$|tracking-id$|toolkit\.fluxcd\.io\/name$/i.test(key))
    .flatMap(([path, value]) => {
      const name = (value.split(':')[0] ?? '').split('/').at(-1) ?? '';
      return homesOfOwner(from, path, value).map((home): Pointer => ({ from, by: 'mark', path, name, home }));
    });
}

/** An `owner` is often a team. Unless the key says that it is an object, the namespace has to be named beside it. */
function homesOfOwner(from: KubeObject, key: string, value: string): (string | undefined)[] {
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

/** Tenants often use the same names, so a search by name alone would hold each against all. */
function pointersAt(view: View, { namespace, name }: KubeObject, heldBy = pointersOf): Pointer[] {
  const byName = view.memoFor(pointersAt, heldBy, () => {
    const read = view.objects.select(
      undefined,
      undefined,
      ({ body, deletionTimestamp }) =>
        !!(deletionTimestamp || body?.references || body?.values || body?.names || body?.attachment),
    );
    return groupBy(
      read.flatMap((from) => heldBy(view, from)),
      (pointer) => pointer.name,
    );
  });
  const all = byName.get(name) ?? [];
  if (!namespace) return all;
  const byHome = view.memoFor(heldBy, name, () => groupBy(all, ({ home }) => home));
  return [namespace, undefined].flatMap((home) => byHome.get(home) ?? []);
}

function strengthOf(view: View, { from, by, home, reference }: Pointer, to: KubeObject): Link['by'] {
  if (!reference) return by;
  const types = targetsOf(view, from, reference);
  if (types.some(({ type }) => type === to.type)) return 'field';
  // `siloRef` means a Silo and nothing else, but a key such as `source` may be a kind by chance.
  const meansAnother = by === 'field' && (reference.typed || types.length > 0);
  const isPlaced = to.namespace ? home === to.namespace : !reference.namespace;
  return isPlaced && !meansAnother && to.name !== from.name ? 'value' : 'word';
}

/** The links to an object from those whose bodies were read, and to a terminating one from its dependents. */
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

/** The `field` links from an object. From a cluster-scoped one, a bare name may lie in any namespace, but only in one. */
export function linksFrom(view: View, from: KubeObject): Link[] {
  const namesakes = (type: string, name: string): KubeObject[] =>
    view.memoFor(linksFrom, type, () => groupBy(view.objects.select(type), (each) => each.name)).get(name) ??
    [];
  return pointersOf(view, from).flatMap(({ reference, path }) =>
    (reference ? targetsOf(view, from, reference) : [])
      .flatMap((ref) =>
        ref.namespace || !view.type(ref.type)?.namespaced
          ? (view.objects.get(ref) ?? [])
          : namesakes(ref.type, ref.name).filter((_, __, all) => all.length === 1),
      )
      .flatMap((to): Link[] => (to === from ? [] : [{ from, to, by: 'field', path }])),
  );
}

/** The objects of some types that refer to this one in a field. */
export function referrersOf(view: View, object: KubeObject, ...types: string[]): KubeObject[] {
  const links = linksTo(view, object).filter(({ from, by }) => by === 'field' && types.includes(from.type));
  return [...new Set(links.map(({ from }) => from))];
}

/** An upper bound on its users: the objects that hold its name in any field, whatever they mean by it. */
export function namersOf(view: View, object: KubeObject): KubeObject[] {
  return [...pointersAt(view, object), ...pointersAt(view, object, wordsOf)].flatMap(({ from, by }) =>
    by === 'mark' || from === object ? [] : from,
  );
}
