import { groupBy } from '../model/group-by.ts';
import { reachable } from '../model/traversal.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import { ownerReferenceProblem, ownersOf } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { DISK_DELETING_FINALIZERS } from '../snapshot/storage.ts';
import type { View } from '../snapshot/view.ts';
import { type Disk, diskLostWith } from './disks.ts';
import { contentLinks, dependentLinks, type Link, pendingLinksOf, releasedBy } from './links.ts';

export const propagations = ['background', 'foreground', 'orphan'] as const;
export type Propagation = (typeof propagations)[number];

/** An object at which a cascade starts. */
export interface Start {
  object: KubeObject;
  /** `named`: follow the object's whole deletion. `freed`: follow only what happens once it is unblocked. */
  as: 'named' | 'freed';
  /** The policy of a new DELETE, which overrides the policy of a deletion in progress. */
  propagation?: Propagation;
  /** A finalizer that is removed, so that its cleanup does not run. */
  without?: string;
}

/** The path by which the cascade reaches an object. */
export interface Deletion {
  /** The previous object on the path; undefined for a start. */
  through?: KubeObject;
  as: Start['as'] | Link['as'];
  /** True if the object waits for its dependents, which are deleted immediately. */
  foreground: boolean;
  /** True if the path has only owners, Namespaces and CRDs, and no volume or waiting object. */
  direct: boolean;
}

export interface Cascade {
  /** Every object that is deleted. */
  deletions: Map<KubeObject, Deletion>;
  disks: Disk[];
  /** Returns `objects` and every deletion that leads to one of them. */
  leadingTo(objects: KubeObject[]): Set<KubeObject>;
}

export interface CascadeOptions {
  /** Returns extra links from a deleted object, which Kubernetes itself does not enforce. */
  further?: (object: KubeObject) => Link[];
  /** Returns true if an owner is going to be deleted regardless of this cascade. */
  isDeleted?: (owner: KubeObject) => boolean;
}

export function deleteStarts(objects: KubeObject[], propagation?: Propagation): Start[] {
  return objects.map((object) => ({ object, as: 'named', propagation }));
}

/** Returns an upper bound on what the starts delete. Other blockers are ignored, since they may end at any time. */
export function cascadeOf(view: View, starts: Start[], options: CascadeOptions = {}): Cascade {
  const { further, isDeleted = (owner: KubeObject): boolean => allDeletions(view).has(owner) } = options;
  const deletions = new Map<KubeObject, Deletion>();
  const causes = new Map<KubeObject, KubeObject[]>();
  const startsOf = groupBy(starts, ({ object }) => object);
  const queue: KubeObject[] = [];
  // Only a named deletion is followed in full. One already in progress has no more effect on terminating objects.
  const whole = new Set(starts.flatMap(({ object, as }) => (as === 'named' ? object : [])));
  let direct = true;

  const enter = (object: KubeObject, how: Omit<Deletion, 'direct'>, after: KubeObject[]): boolean => {
    const known = causes.get(object);
    if (known) known.push(...after);
    else {
      causes.set(object, [...after]);
      deletions.set(object, { through: how.through, as: how.as, foreground: how.foreground, direct });
      queue.push(object);
    }
    return !known;
  };
  const below = (from: KubeObject, linksOf: typeof contentLinks): Link[] =>
    from.deletionTimestamp && !whole.has(from) ? pendingLinksOf(view, from, linksOf) : linksOf(view, from);
  const descend = (from: KubeObject, { object, as }: Link, after = [from]): void => {
    if (whole.has(from)) whole.add(object);
    const foreground = as === 'dependent' && !!deletions.get(from)?.foreground;
    if (enter(object, { through: from, as, foreground }, after)) enterContent(object);
  };
  // The content of a Namespace or CRD is deleted no later than its container, whoever owns the content.
  const enterContent = (object: KubeObject): void => {
    for (const link of below(object, contentLinks)) descend(object, link);
  };
  const collectAfter = (owner: KubeObject): void => {
    if (orphans(owner, startsOf.get(owner))) return;
    for (const { object } of below(owner, dependentLinks)) {
      // The garbage collector keeps a dependent that has another live owner or an invalid owner reference.
      const owners = ownersOf(view, object);
      if (
        owners.every((each) => deletions.has(each) || isDeleted(each)) &&
        !ownerReferenceProblem(view, object, owner)
      )
        descend(owner, { object, as: 'dependent' }, owners);
    }
  };

  for (const { object, as, propagation } of starts)
    enter(object, { as, foreground: propagation === 'foreground' }, []);
  for (const object of startsOf.keys()) enterContent(object);
  let collected = 0;
  const collectAll = (): void => {
    for (let owner = queue[collected]; owner; owner = queue[++collected]) collectAfter(owner);
  };
  collectAll();
  direct = false;
  for (const through of queue) {
    for (const { object, as } of [...releasedBy(view, through), ...(further?.(through) ?? [])])
      if (enter(object, { through, as, foreground: false }, [through])) enterContent(object);
    collectAll();
  }

  const keepsDisk = (object: KubeObject): boolean =>
    !!startsOf.get(object)?.every(({ without }) => DISK_DELETING_FINALIZERS.includes(without ?? ''));
  const disks = queue.flatMap((object) => (keepsDisk(object) ? [] : (diskLostWith(view, object) ?? [])));
  return {
    deletions,
    disks,
    leadingTo: (objects) => reachable(objects, (object) => causes.get(object) ?? []),
  };
}

function orphans(owner: KubeObject, starts: Start[] = [{ object: owner, as: 'freed' }]): boolean {
  return starts.every(({ propagation, without }) =>
    propagation
      ? propagation === 'orphan'
      : without !== Finalizers.orphan && owner.finalizers?.includes(Finalizers.orphan),
  );
}

/** Returns every object that may be deleted once all the deletions in progress have finished. */
export function allDeletions(view: View): Cascade['deletions'] {
  return view.memo(
    'doomed',
    () =>
      cascadeOf(view, deleteStarts(view.terminating(), 'background'), { isDeleted: () => false }).deletions,
  );
}
