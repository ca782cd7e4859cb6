// Follows effects through the cluster: along Kubernetes' own links, and wherever an operator may propagate them.

import { groupBy } from '../model/group-by.ts';
import { isRead, needsClusterWideGrant } from '../rbac/escalation.ts';
import { objectOfAccess } from '../rbac/review.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { readEventsOfAll } from '../snapshot/events.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import { ownedBy, ownersOf } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { DISK_DELETING_FINALIZERS } from '../snapshot/storage.ts';
import type { View } from '../snapshot/view.ts';
import { type Cascade, cascadeOf, deleteStarts, type Start } from './cascade.ts';
import { harmOf } from './cleanups.ts';
import { blockedByWebhook, finishedBy, freedByResuming, freedByStarting, isPending } from './controllers.ts';
import { isVolume } from './disks.ts';
import type { Effect, Identity } from './effect.ts';
import { isSeen, isUnreadable } from './gaps.ts';
import { builtInWaitersOf, type Link, linked } from './links.ts';
import { Removals } from './removals.ts';
import type { Covers } from './scope.ts';
import { hasUnreadBody, isOperatorWaiter, mentionedBy, mentioning, operatorWaiters, Tie } from './ties.ts';

/** The caller's inputs to a footprint. */
export interface Premises {
  /** Returns true if the user asked about the object. */
  covers: Covers;
  /** Returns extra waiting objects, such as a diagnosis's guesses. They can only make a footprint larger. */
  suspectedWaitersOf?(object: KubeObject): KubeObject[];
  /** The UIDs that `rescue` recreates. If set, dependents (detached first) and namespace neighbours do not count. */
  replaced?: ReadonlySet<string>;
  /** The objects that the user's own `delete` removes. Their disks and cleanups add no risk. */
  ordered?: { has(object: KubeObject): boolean };
}

/** Cascades of this size or more are shared between causes that overlap. Otherwise n causes would cost n². */
const SHARED_FROM = 50;

export function resolve(view: View, identity: Identity): KubeObject | undefined {
  const object = view.objects.get(identity);
  return object?.uid === identity.uid ? object : undefined;
}

const freed = (objects: KubeObject[]): Start[] =>
  [...new Set(objects)].map((object) => ({ object, as: 'freed' }));

/** Returns true for a grant to update the stuck object or delete a named object, which helps no other cleanup. */
function isForOneObject({ grants, for: stuck }: Extract<Effect, { grants: unknown }>): boolean {
  return (
    !!grants.name &&
    (grants.verb === 'delete' || (!isRead(grants) && objectOfAccess(grants).type === stuck.type))
  );
}

/** Returns a key shared by effects that make the same controller work; undefined for an effect on one object. */
function controllerKeyOf(effect: Effect): unknown {
  if ('unblocks' in effect) return effect.unblocks;
  if ('starts' in effect) return effect.starts.uid;
  if ('grants' in effect) return isForOneObject(effect) ? undefined : effect.grants.user;
  return 'resumes' in effect ? `${effect.resumes}|${effect.finalizer}` : undefined;
}

/** Returns the deletions that a controller may finish once the effect makes it work. */
export function workOf(view: View, effect: Effect): Start[] {
  const all = allWorkOf(view, effect);
  return view.memoFor(workOf, all, () => all.filter(({ object }) => isSeen(object)));
}

/** Returns the unreadable types in which the effect may let a deletion finish. */
export function unseenWorkOf(view: View, effect: Effect): string[] {
  if ('releases' in effect) return isSeen(effect.releases) ? [] : [effect.releases.type];
  if ('resumes' in effect && view.coverage(effect.resumes) === 'none') return [effect.resumes];
  const all = allWorkOf(view, effect);
  return view.memoFor(unseenWorkOf, all, () =>
    all.flatMap(({ object }) => (isSeen(object) ? [] : object.type)),
  );
}

function allWorkOf(view: View, effect: Effect): Start[] {
  const key = controllerKeyOf(effect);
  return view.memoFor(allWorkOf, key, () => {
    if (key === undefined) return [];
    // Skip live objects. A controller that is already running would clean them up with or without this effect.
    const begun = (objects: KubeObject[]): Start[] =>
      freed(objects.filter((each) => each.deletionTimestamp || isVolume(each)));
    if ('grants' in effect) return begun(finishedBy(view, effect.grants.user));
    if ('unblocks' in effect) return freed(blockedByWebhook(view, effect.unblocks));
    if ('resumes' in effect) return begun(freedByResuming(view, effect.resumes, effect.finalizer));
    const workload = 'starts' in effect ? resolve(view, effect.starts) : undefined;
    return freed(workload ? freedByStarting(view, workload) : []);
  });
}

/** Returns the cascade's starts for the objects that the effect names. */
export function startsOf(view: View, effect: Effect, premises: Premises, tie: Tie): Start[] {
  if ('grants' in effect) {
    const { type, namespace, name } = objectOfAccess(effect.grants);
    const object = view.objects.get({ type, namespace, name });
    if (object && effect.grants.verb === 'delete') return deleteStarts([object], 'background');
    // A grant for a terminating namespace applies to that name in every namespace.
    const byName = view.memo(`terminating by name|${type}`, () =>
      groupBy(
        view.terminating().filter((each) => each.type === type),
        (each) => each.name,
      ),
    );
    const isWide = needsClusterWideGrant(view, effect.grants);
    return freed((byName.get(name) ?? []).filter((each) => each === object || isWide));
  }
  const identity = 'deletes' in effect ? effect.deletes : 'strips' in effect ? effect.strips : undefined;
  const object = 'releases' in effect ? resolve(view, effect.releases) : identity && resolve(view, identity);
  if (!object) return [];
  if ('deletes' in effect) return deleteStarts([object], effect.propagation);
  if ('strips' in effect)
    return [
      {
        object,
        as: 'freed',
        without: effect.finalizer,
        propagation: premises.replaced ? 'orphan' : undefined,
      },
    ];
  if (isPending(view, object)) return freed([object]);
  return freed([...builtInWaitersOf(view, object), ...tiedTo(view, object, premises, tie)]);
}

/** Returns every terminating object that may be waiting for `object`, judging by the ties between them. */
function tiedTo(view: View, object: KubeObject, premises: Premises, tie: Tie): KubeObject[] {
  const waiters = operatorWaiters(view);
  const owned = premises.replaced ? [] : ownedBy(view, object);
  const unread = view.memo('unread waiters', () => waiters.filter(hasUnreadBody));
  // An object with unread fields is tied to everything. Link through the first such object, to avoid n² links.
  const isOpen =
    object === unread[0] || (hasUnreadBody(object) && isUnreadable(view, object.type, object.namespace));
  const unknown = isOpen ? waiters : unread.slice(0, 1);
  const named = [...mentionedBy(view, object, tie), ...mentioning(view, object, tie)];
  return [
    ...[...named, ...ownersOf(view, object), ...owned].filter(isOperatorWaiter),
    ...unknown,
    ...((tie === Tie.message && premises.suspectedWaitersOf?.(object)) || []),
  ];
}

/** Returns an upper bound on what the effects may delete, following ties up to `tie`. */
export function reachOf(view: View, effects: readonly Effect[], premises: Premises, tie: Tie): Cascade {
  const removals = new Removals(view, effects);
  const follow = (from: Start[]): Cascade => cascadeFrom(view, from, premises, removals, tie);
  const starts = effects.flatMap((effect) => startsOf(view, effect, premises, tie));
  const work = [...new Set(effects.map((effect) => workOf(view, effect)))].filter(({ length }) => length > 0);
  const isPlain = ({ object, as, propagation, without }: Start): boolean =>
    as === 'freed' &&
    !propagation &&
    (!without ||
      (![Finalizers.orphan, ...DISK_DELETING_FINALIZERS].includes(without) &&
        !harmOf(view, object, [without])));
  if (!starts.every(isPlain)) return follow([...starts, ...work.flat()]);

  // The rest is an optimization: reuse the cascade of some of the starts if it contains all of them.
  const known = view.memoFor(premises, `${tie}|${removals.key}`, () => new Map<unknown, Cascade>());
  const contains = ({ deletions }: Cascade, list: Start[]): boolean =>
    list.every(({ object }) => deletions.has(object));
  for (const some of [freed(starts.slice(0, 1).map(({ object }) => object)), ...work]) {
    const key = work.includes(some) ? some : some[0]?.object;
    const cascade = known.get(key) ?? follow(some);
    if (cascade.deletions.size < SHARED_FROM) continue;
    // An object that leads back to a single start has the same cascade as that start.
    const equivalent =
      known.has(key) || !some[0] || some.length > 1 ? [] : [...cascade.leadingTo([some[0].object])];
    // Do not share it if an object has several owners: deleting only one may delete nothing else.
    const isExact = equivalent.every((each) => ownersOf(view, each).length < 2);
    for (const each of [key, ...(isExact ? equivalent : [])]) known.set(each, cascade);
    if (
      contains(cascade, starts) &&
      work.every((list) => view.memoFor(cascade, list, () => contains(cascade, list)))
    )
      return cascade;
  }
  return follow([...starts, ...work.flat()]);
}

function cascadeFrom(view: View, starts: Start[], premises: Premises, removals: Removals, tie: Tie): Cascade {
  const waiters = operatorWaiters(view);
  if (tie === Tie.message) view.memo('events of waiters', () => readEventsOfAll(view, waiters));
  // Waiters in one namespace may wait for each other. Link through the first, so n take 2n links and not n².
  const neighboursOf = (object: KubeObject): KubeObject[] => {
    if (!object.namespace || tie === Tie.field || tie === Tie.named || premises.replaced) return [];
    const byNamespace = view.memo('waiters by namespace', () =>
      groupBy(waiters, ({ namespace }) => namespace),
    );
    const all = view.memo(`neighbours|${object.namespace}|${removals.key}`, () =>
      (byNamespace.get(object.namespace) ?? []).filter((each) => removals.mayWaitOnNeighbour(each)),
    );
    return object === all[0] ? all : all.slice(0, 1);
  };
  const further = (object: KubeObject): Link[] => [
    ...linked(harmOf(view, object, removals.cleanupsOf(object))?.managed ?? [], 'managed'),
    ...linked(
      tiedTo(view, object, premises, tie).filter(
        (each) => !premises.replaced?.has(each.uid) && (hasUnreadBody(each) || removals.mayWait(each)),
      ),
      'waiter',
    ),
    ...linked(neighboursOf(object), 'neighbour'),
  ];
  const cascade = cascadeOf(view, starts, { further });
  if (waiters.length > 0) readBodies(view, [...cascade.deletions.keys()].filter(hasUnreadBody));
  return cascade;
}
