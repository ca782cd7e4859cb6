import { groupBy } from '../model/group-by.ts';
import { reachable } from '../model/traversal.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import { ownersOf, referenceFlawOf } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { DISK_DELETERS } from '../snapshot/storage.ts';
import type { View } from '../snapshot/view.ts';
import { type Disk, diskLostWith } from './disks.ts';
import { dependentLinks, heldIn, type Link, releasedBy, untouchedBelow } from './links.ts';

export const propagations = ['background', 'foreground', 'orphan'] as const;
export type Propagation = (typeof propagations)[number];

/** Where a cascade begins. */
export interface Start {
  object: KubeObject;
  /** `named`: all of its deletion, to the end. `freed`: only what follows once it is no longer held. */
  as: 'named' | 'freed';
  /** Of a new DELETE, which overrules the policy of a deletion under way. */
  propagation?: Propagation;
  /** A finalizer that is removed, so that its work is not done. */
  without?: string;
}

/** How the cascade reaches an object. */
export interface Deletion {
  /** Absent for a start. */
  through?: KubeObject;
  as: Start['as'] | Link['as'];
  /** It waits for its dependents, which are deleted at once. */
  foreground: boolean;
  /** It is reached through owners and containers alone, and through no volume or waiter. */
  direct: boolean;
}

export interface Cascade {
  /** All that goes. */
  deletions: Map<KubeObject, Deletion>;
  disks: Disk[];
  /** Those of the deletions that bring about any of these, which are included. */
  leadingTo(objects: KubeObject[]): Set<KubeObject>;
}

export interface CascadeOptions {
  /** Where an object's going leads beyond what Kubernetes enforces. */
  further?: (object: KubeObject) => Link[];
  /** Whether an owner is on its way out, whatever this cascade does. */
  isDoomed?: (owner: KubeObject) => boolean;
}

export function deleting(objects: KubeObject[], propagation?: Propagation): Start[] {
  return objects.map((object) => ({ object, as: 'named', propagation }));
}

/**
 * What goes if these go. It errs one way only: whatever else holds an object is taken to let go, since another
 * step or a controller may see to that at any moment.
 */
export function cascadeOf(view: View, starts: Start[], options: CascadeOptions = {}): Cascade {
  const { further, isDoomed = (owner: KubeObject): boolean => doomedIn(view).has(owner) } = options;
  const deletions = new Map<KubeObject, Deletion>();
  const causes = new Map<KubeObject, KubeObject[]>();
  const startsOf = groupBy(starts, ({ object }) => object);
  const queue: KubeObject[] = [];
  // A deletion that was under way already has done all that it can to what is terminating below it.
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
  const below = (from: KubeObject, linksOf: typeof heldIn): Link[] =>
    from.deletionTimestamp && !whole.has(from) ? untouchedBelow(view, from, linksOf) : linksOf(view, from);
  const descend = (from: KubeObject, { object, as }: Link, after = [from]): void => {
    if (whole.has(from)) whole.add(object);
    const foreground = as === 'dependent' && !!deletions.get(from)?.foreground;
    if (enter(object, { through: from, as, foreground }, after)) enterContent(object);
  };
  // Content is entered with its container, since it goes no later than that, whoever owns it.
  const enterContent = (object: KubeObject): void => {
    for (const link of below(object, heldIn)) descend(object, link);
  };
  const collectAfter = (owner: KubeObject): void => {
    if (orphans(owner, startsOf.get(owner))) return;
    for (const { object } of below(owner, dependentLinks)) {
      // One with another living owner only loses the reference, and an invalid one is never collected.
      const owners = ownersOf(view, object);
      if (
        owners.every((each) => deletions.has(each) || isDoomed(each)) &&
        !referenceFlawOf(view, object, owner)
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

  const spared = (object: KubeObject): boolean =>
    !!startsOf.get(object)?.every(({ without }) => DISK_DELETERS.includes(without ?? ''));
  const disks = queue.flatMap((object) => (spared(object) ? [] : (diskLostWith(view, object) ?? [])));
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

/** All that may go once every deletion in the cluster has ended. */
export function doomedIn(view: View): Cascade['deletions'] {
  return view.memo(
    'doomed',
    () => cascadeOf(view, deleting(view.terminating(), 'background'), { isDoomed: () => false }).deletions,
  );
}
