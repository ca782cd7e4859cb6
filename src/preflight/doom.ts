import { invalidOwnerReference } from '../causes/ownership.ts';
import { contentOf, instancesOf } from '../graph/content.ts';
import { groupBy } from '../group-by.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';

export const cascades = ['background', 'foreground', 'orphan'] as const;
export type Cascade = (typeof cascades)[number];

/** How the delete reaches an object. */
export interface Fate {
  /** Absent for an object that the delete names. */
  through?: KubeObject;
  as: 'named' | 'content' | 'instance' | 'dependent';
  /** It waits for its dependents, which are deleted at once. */
  foreground: boolean;
}

export interface Doom {
  /** All that the delete takes with it. */
  fates: Map<KubeObject, Fate>;
  dependentsOf(owner: KubeObject): KubeObject[];
}

export function doomOf(view: View, roots: KubeObject[], cascade: Cascade): Doom {
  const owned = view.objects
    .select(undefined, undefined, ({ owners }) => !!owners)
    .flatMap((dependent) => (dependent.owners ?? []).map(({ uid }) => ({ uid, dependent })));
  const byOwner = groupBy(owned, ({ uid }) => uid);
  const dependentsOf = (owner: KubeObject): KubeObject[] =>
    byOwner.get(owner.uid)?.map(({ dependent }) => dependent) ?? [];
  const surviving = new Set(
    view.objects.select(undefined, undefined, ({ uid }) => byOwner.has(uid)).map(({ uid }) => uid),
  );

  const fates = new Map<KubeObject, Fate>();
  // Content is entered with its container, since it goes no later than that, whoever owns it.
  const condemn = (object: KubeObject, fate: Fate): void => {
    if (fates.has(object)) return;
    fates.set(object, fate);
    surviving.delete(object.uid);
  };
  const condemnContent = (object: KubeObject): void => {
    if (object.type === Types.namespace)
      for (const each of contentOf(view, object))
        condemn(each, { through: object, as: 'content', foreground: false });
    if (object.type === Types.crd)
      for (const each of instancesOf(view, object))
        condemn(each, { through: object, as: 'instance', foreground: false });
  };
  for (const root of roots) condemn(root, { as: 'named', foreground: cascade === 'foreground' });
  for (const root of roots) condemnContent(root);
  for (const [owner, fate] of fates) {
    if (fate.as === 'named' && cascade === 'orphan') continue;
    for (const dependent of dependentsOf(owner)) {
      // One with another living owner only loses the reference, and an invalid one is never collected.
      if (
        fates.has(dependent) ||
        dependent.owners?.some(({ uid }) => surviving.has(uid)) ||
        invalidOwnerReference(view, dependent, owner)
      )
        continue;
      condemn(dependent, { through: owner, as: 'dependent', foreground: fate.foreground });
      condemnContent(dependent);
    }
  }
  return { fates, dependentsOf };
}

/** The object, and those through which the delete reaches it, up to the one that it names. */
export function lineageOf({ fates }: Doom, object: KubeObject): KubeObject[] {
  const lineage: KubeObject[] = [];
  for (let each: KubeObject | undefined = object; each; each = fates.get(each)?.through) lineage.push(each);
  return lineage;
}

/** Whether `first` is sure to be gone before the deletion of `second` begins. */
export function goesBefore(doom: Doom, first: KubeObject, second: KubeObject): boolean {
  const fateOf = (object: KubeObject): Fate | undefined => doom.fates.get(object);
  // In the background, a dependent is left alone until its owner has gone.
  const awaited = lineageOf(doom, second).flatMap((object) => {
    const fate = fateOf(object);
    return fate?.as === 'dependent' && !fate.foreground && fate.through ? fate.through : [];
  });
  for (const object of lineageOf(doom, first)) {
    if (awaited.includes(object)) return true;
    // A container outlasts its content, but an owner need not outlast its dependents.
    if (fateOf(object)?.as === 'dependent') return false;
  }
  return false;
}

export function describeFate(view: View, { fates }: Doom, object: KubeObject): string {
  const { through, as } = fates.get(object) ?? {};
  const how = { content: 'is in', instance: 'is defined by', dependent: 'is a dependent of' };
  return through && as && as !== 'named'
    ? `${view.label(object)} ${how[as]} ${view.label(through)}.`
    : `${view.label(object)} is named by the delete.`;
}
