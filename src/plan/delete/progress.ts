// What is left of a delete is worked out afresh from each reading, so a second run takes up where any other stopped.
import { isSure, type Threat } from '../../preflight/hazard.ts';
import { isFront } from '../../preflight/layers.ts';
import type { Stage } from '../../preflight/order.ts';
import { isLeaving, type Order, type Request, requestOf, safeOrder } from '../../preflight/safe-order.ts';
import { hasOperatorFinalizer } from '../../preflight/staging.ts';
import { findObject, isUnread } from '../../preflight/target.ts';
import { threatsOf } from '../../preflight/threats.ts';
import { storageUsersOf } from '../../preflight/users.ts';
import { cascadeOf, deleting } from '../../safety/cascade.ts';
import { volumeOf } from '../../safety/disks.ts';
import { instancesOf } from '../../snapshot/content.ts';
import { idOf, refOf } from '../../snapshot/object-index.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import { SAMPLE_SIZE, type View } from '../../snapshot/view.ts';
import { attemptsIn, type Course, uninstallIn } from './state.ts';

export interface PendingStage extends Stage {
  /** The live objects that it deletes. It only waits for the others. */
  due: KubeObject[];
  /** The rest of a release is left to Helm. */
  byHelm?: boolean;
  /** Why it is out of the usual order. */
  reason?: string;
}

export interface Progress {
  request: Request;
  /** The roots that are still there, and what goes with them. */
  inTarget: ReadonlySet<KubeObject>;
  /** Undefined once there is nothing left to put in order. */
  order?: Order;
  stages: PendingStage[];
  /** The live objects outside the target that have to go first, and why. */
  stranded: { object: KubeObject; threat?: Threat }[];
  /** The objects that were deleted, and are there again. */
  recreated: KubeObject[];
  /** The roots of which neither presence nor absence could be read. */
  unread: KubeObject[];
  /** The roots that Helm has left where they are. */
  spared: KubeObject[];
}

/** Objects under new names are recreated ones too, once they have had to be deleted so often. */
const MOST_GENERATIONS = 2;

export function stillThere(view: View, objects: Iterable<KubeObject>): KubeObject[] {
  return [...objects].flatMap((each) => {
    const found = view.objects.get(each);
    return found?.uid === each.uid ? found : [];
  });
}

export function progressOf(view: View, course: Course): Progress {
  const { target, entries, secondTries } = course;
  const { propagation, release } = target;
  const named = [...target.roots, ...secondTries];
  for (const root of named) findObject(view, root);
  const awaitsHelm = !!release?.installed && !uninstallIn(entries);
  // Only Helm knows what its manifest holds, so what it has left live was not its to delete.
  const spared =
    release && !awaitsHelm ? stillThere(view, target.roots).filter((each) => !isLeaving(view, each)) : [];
  // A list may lag behind what Helm has just done.
  for (const each of spared.slice(0, SAMPLE_SIZE))
    if (each.type !== Types.secret) view.ask({ ask: 'object', ...refOf(each) });
  const roots = stillThere(view, named).filter((each) => !spared.includes(each));
  const starts = roots.flatMap((root) => deleting([root], root.deletionTimestamp ? undefined : propagation));
  const inTarget = new Set(
    [...cascadeOf(view, starts).deletions].flatMap(([each, { direct }]) => (direct ? each : [])),
  );
  // A dependent that its operator has orphaned is meant to stay, so these are waited for and never deleted.
  const trailing = stillThere(view, course.taken.values()).filter(
    (each) => !inTarget.has(each) && isLeaving(view, each),
  );
  const own = { objects: [...roots, ...trailing], propagation };
  const request = requestOf(view, own, target.kept && stillThere(view, target.kept), !!release);

  const isLive = (object: KubeObject): boolean => !object.deletionTimestamp;
  const needsOrder =
    awaitsHelm ||
    roots.some(isLive) ||
    [...inTarget].some((each) => isLive(each) && hasOperatorFinalizer(each));
  const heeds = (threat: Threat): boolean => target.includeStranded || isWorthRefusing(request, threat);
  const threats = needsOrder ? threatsOf(view, deleting(own.objects, propagation)).filter(isSure) : [];
  const order = needsOrder ? safeOrder(request, threats, heeds) : undefined;
  const outside = (order?.early ?? [])
    .flatMap(({ objects }) => objects)
    .filter((each) => !request.asked.has(each) && !isLeaving(view, each));
  const stranded = new Set(outside.filter((each) => target.includeStranded || !isDetached(request, each)));

  const recreated = recreatedIn(view, course, inTarget);
  // Its creator is most often its own backend, so it is deleted again once that has gone.
  const putOff = new Set(recreated.filter(isFront));
  const hastened = stillThere(view, course.taken.values()).filter(({ uid }) => course.hastened.has(uid));
  const pending = (stage: Stage): PendingStage => {
    const objects = stage.objects.filter((each) => !putOff.has(each));
    // What has come since the start may be part of a cleanup that is under way.
    const isBusy = !objects.every(isLive);
    const due = [...objects, ...(stage.started ?? [])].filter(
      (each) =>
        isLive(each) && (stranded.has(each) || (inTarget.has(each) && !(isBusy && isNew(course, each)))),
    );
    return { ...stage, objects, due };
  };
  const rest = pending(order?.rest ?? own);
  const stages = [
    { objects: hastened.filter((each) => isLeaving(view, each)), due: [], propagation },
    ...(order?.early ?? []).map(pending),
    awaitsHelm ? { ...rest, due: [], byHelm: true } : rest,
  ].filter((stage: PendingStage) => stage.objects.length > 0 || stage.byHelm);
  return {
    ...{ request, inTarget, order, stages, recreated, spared },
    stranded: [...stranded].map((object) => ({
      object,
      threat: order?.threats.find(({ first }) => first === object),
    })),
    unread: named.filter((root) => isUnread(view, root)),
  };
}

/** The live roots whose content or dependents go before they do. */
export function carriersIn({ request: { view, own }, stages }: Progress): KubeObject[] {
  const { leadingTo } = cascadeOf(view, deleting(own.objects, own.propagation));
  const earlier = new Set<KubeObject>();
  return stages.flatMap(({ objects, due }) => {
    const above = leadingTo([...earlier]);
    for (const each of due) earlier.add(each);
    return objects.filter((each) => above.has(each) && !each.deletionTimestamp && own.objects.includes(each));
  });
}

const isNew = ({ original }: Course, { uid }: KubeObject): boolean => !!original && !original.has(uid);

/** Anything else outside the target is left where it is, and is listed at the end. */
function isWorthRefusing({ view, asked }: Request, { code, first }: Threat): boolean {
  if (!first || asked.has(first) || code === 'strands-objects') return true;
  return code === 'outlives-backend' && (first.type !== Types.crd || instancesOf(view, first).length > 0);
}

/** Kubernetes deletes an attachment itself, once the pods that use its volume have gone. */
function isDetached({ view, asked }: Request, object: KubeObject): boolean {
  const users = object.type === Types.attachment && volumeOf(view, object) && storageUsersOf(view, object);
  return !!users && users.every((each) => asked.has(each) || isLeaving(view, each));
}

function recreatedIn(view: View, course: Course, inTarget: ReadonlySet<KubeObject>): KubeObject[] {
  const { target, entries, secondTries } = course;
  const deleted = [...attemptsIn(entries).values()].flatMap(({ object, result }) =>
    result.status === 'done' ? object : [],
  );
  const known = new Set([...target.roots, ...deleted, ...secondTries].map(({ uid }) => uid));
  const rootIds = new Set(target.roots.map(idOf));
  const namesakes = [...target.roots, ...deleted]
    .flatMap((each) => view.objects.get(each) ?? [])
    .filter((each) => !known.has(each.uid) && (rootIds.has(idOf(each)) || !isLeaving(view, each)));
  const generationsOf = ({ type }: KubeObject): number =>
    entries.filter(
      ({ step, status }) =>
        step.origin === 'delete' &&
        status === 'applied' &&
        step.holders.some((each) => each.type === type && isNew(course, each)),
    ).length;
  const successors = [...inTarget].filter(
    (each) =>
      isNew(course, each) &&
      !known.has(each.uid) &&
      hasOperatorFinalizer(each) &&
      !isLeaving(view, each) &&
      generationsOf(each) >= MOST_GENERATIONS,
  );
  return [...new Set([...namesakes, ...successors])];
}
