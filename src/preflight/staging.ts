import { groupBy } from '../model/group-by.ts';
import { cyclesIn, onOneCycle, reachable } from '../model/traversal.ts';
import { cascadeOf, deleting, type Propagation } from '../safety/cascade.ts';
import { harmOf } from '../safety/cleanups.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { isCustomType } from '../snapshot/names.ts';
import { compareRefs } from '../snapshot/object-index.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Threat } from './hazard.ts';
import type { Stage } from './order.ts';
import { namersAmong, storageUsersOf } from './users.ts';

/** Each is forecast on its own. What lies deeper shares the first. */
const MOST_STAGES = 20;

export interface Staging {
  early: Stage[];
  /** What is left for the user's own delete. */
  rest: Stage;
  /** What has to go before an object of the early stages. */
  before(object: KubeObject): KubeObject[];
  /** Why these stages must not be run. */
  flaw?: string;
}

/** The live objects that its operator's cleanup may delete. */
export const prunedBy = (view: View, object: KubeObject): KubeObject[] =>
  harmOf(view, object, operatorFinalizersOf(object))?.managed ?? [];

/** Brings forward what the threats need gone, and whatever of the delete owns or uses that. */
export function stagesFor(view: View, own: Stage, threats: Threat[], propagation: Propagation): Staging {
  const byFirst = groupBy(threats, ({ first }) => first);
  const firsts = [...byFirst.keys()].flatMap((first) => first ?? []);
  const going = cascadeOf(view, deleting([...own.objects, ...firsts], own.propagation)).deletions;
  // kubectl cannot name an instance once its CRD has gone. The CRD takes it along, but orphans nothing.
  const crds = new Set(
    [...own.objects, ...firsts].flatMap(({ type, name }) => (type === Types.crd ? name : [])),
  );
  const orphaning = own.objects.filter(({ type }) => propagation === 'orphan' && crds.has(type));
  const namersOf = namersAmong(view, firsts);
  const isHeld = (object: KubeObject): boolean => operatorFinalizersOf(object).length > 0;
  const lineOf = (object: KubeObject): Set<KubeObject> => reachable([object], (each) => ownersOf(view, each));
  // An operator takes its own dependents down, whatever they name.
  const strangersTo = (object: KubeObject): KubeObject[] =>
    (isHeld(object) || isCustomType(object.type) ? namersOf(object) : []).filter(
      (each) => !lineOf(each).has(object),
    );
  const members = reachable([...firsts, ...orphaning], (object) => [
    ...[...ownersOf(view, object), ...strangersTo(object)].filter((each) => going.has(each)),
    ...(storageUsersOf(view, object) ?? []).filter((each) => going.has(each) || each.deletionTimestamp),
  ]);

  // An object may own or prune another's controller, as when one operator installs the next.
  const taken = cascadeOf(view, deleting([...members], propagation), {
    further: (each) => prunedBy(view, each).map((object) => ({ object, as: 'managed' })),
  });
  const needs = threats.flatMap(({ first, needs = [] }) =>
    needs.flatMap((part) =>
      view
        .memoFor(taken, part, () => [...taken.leadingTo([part])].filter((each) => members.has(each)))
        .map((last) => ({ first, last })),
    ),
  );
  const takers = new Set(needs.map(({ last }) => last));
  const wishes = [...members].flatMap((object) => [
    ...[
      ...ownersOf(view, object),
      ...namersOf(object),
      ...(storageUsersOf(view, object) ?? []),
      ...(object.type === Types.crd ? view.objects.select(object.name) : []),
    ].map((first) => ({ first, last: object })),
    ...prunedBy(view, object).map((last) => ({ first: object, last })),
  ]);
  const graphOf = (pairs: typeof needs): Staging['before'] => {
    const byLast = groupBy(pairs, ({ last }) => last);
    return (object) =>
      byLast.get(object)?.flatMap(({ first }) => (first && members.has(first) ? first : [])) ?? [];
  };
  // A controller has to outlast its objects, even where what takes it along owns or uses them.
  const conflict = onOneCycle(members, graphOf([...needs, ...wishes]));
  const before = graphOf([
    ...needs,
    ...wishes.filter(({ first, last }) => !takers.has(first) || !conflict(first, last)),
  ]);
  const isFront = (object: KubeObject): boolean =>
    !!byFirst.get(object)?.some(({ code }) => code === 'outlives-backend');
  const early = layersOf([...members].sort(compareRefs), before, isFront);

  const stageOf = new Map(early.flatMap((objects, index) => objects.map((object) => [object, index])));
  const flawOf = (object: KubeObject): string | undefined => {
    const name = view.label(object);
    const users = storageUsersOf(view, object);
    if (!users)
      return `${name} may be in use: its volume, PVC or pods could not be read. Run preflight as someone who may list them.`;
    const user = users.find((each) => (stageOf.get(each) ?? early.length) >= (stageOf.get(object) ?? 0));
    if (user)
      return `${name} would be deleted while ${view.label(user)} still uses it. Move or remove what uses that storage first, and run preflight again.`;
    const stays = (each: KubeObject): boolean => !going.has(each) && !each.deletionTimestamp;
    const owner = ownersOf(view, object).find(stays);
    if (owner)
      return `${view.label(owner)} stays, and may create ${name} again. If it may go, add it to the delete.`;
    const namer = isHeld(object) ? strangersTo(object).find(stays) : undefined;
    return (
      namer &&
      `${name} may be held for as long as ${view.label(namer)} names it, and that stays. If it may go, add it to the delete. Otherwise delete ${name} yourself, see that it goes, and run preflight again.`
    );
  };
  // Another object may wait on these by a tie that no field shows.
  const started = early
    .slice(1)
    .flat()
    .filter((object) => before(object).length === 0 && !isFront(object));
  return {
    early: early.map((objects, index) => ({ objects, started: index === 0 ? started : [], propagation })),
    rest: { ...own, objects: own.objects.filter((object) => !members.has(object) && !crds.has(object.type)) },
    before,
    flaw: early.flat().map(flawOf).find(Boolean),
  };
}

/**
 * Each object is waited for as late as it can be, since it may wait on another by a tie that no field shows. Objects that each
 * have to go before the other go together. Webhooks and the like go last, as a cleanup may need them.
 */
function layersOf(
  objects: KubeObject[],
  before: Staging['before'],
  isFront: (object: KubeObject) => boolean,
): KubeObject[][] {
  const heads = new Map(cyclesIn(objects, before).flatMap((cycle) => cycle.map((each) => [each, cycle[0]])));
  const headOf = (object: KubeObject): KubeObject => heads.get(object) ?? object;
  const layers: KubeObject[][] = [];
  for (let left = objects; left.length > 0; ) {
    const sooner = new Set(
      left.flatMap((object) =>
        before(object)
          .map(headOf)
          .filter((head) => head !== headOf(object)),
      ),
    );
    const free = left.filter((object) => layers.length + 1 >= MOST_STAGES || !sooner.has(headOf(object)));
    const fronts = free.filter((object) => isFront(object) && !heads.has(object));
    const layer = new Set(layers.length === 0 && fronts.length > 0 ? fronts : free);
    layers.unshift([...layer]);
    left = left.filter((object) => !layer.has(object));
  }
  return layers;
}
