// What is left of a delete is worked out afresh from each reading, so a second run takes up where any other stopped.

import { hasOperatorFinalizer } from '../../preflight/cleanup.ts';
import { isSure, type Threat } from '../../preflight/hazard.ts';
import { isFront } from '../../preflight/layers.ts';
import type { Stage } from '../../preflight/order.ts';
import { isLeaving, type Order, type Request, requestOf, safeOrder } from '../../preflight/safe-order.ts';
import { findObject, isUnread } from '../../preflight/target.ts';
import { threatsOf } from '../../preflight/threats.ts';
import { storageUsersOf } from '../../preflight/users.ts';
import { cascadeOf, deleting } from '../../safety/cascade.ts';
import { volumeOf } from '../../safety/disks.ts';
import { instancesOf } from '../../snapshot/content.ts';
import { Finalizers } from '../../snapshot/finalizers.ts';
import { idOf, refOf } from '../../snapshot/object-index.ts';
import { ownedBy, ownerTypeOf } from '../../snapshot/ownership.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import { SAMPLE_SIZE, type View } from '../../snapshot/view.ts';
import type { WriteResult } from '../ledger.ts';
import { passedOverIn, recreatedIn, refusedDeletesIn } from './hindrances.ts';
import { type Course, isNew, stillThere, type Target, uninstallIn } from './state.ts';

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
  /** What may hang later, of the objects that stay. */
  doubts: Threat[];
  /** The objects that were deleted, and are there again. */
  recreated: KubeObject[];
  /** The live objects whose delete the server has refused. */
  denials: ReadonlyMap<KubeObject, WriteResult>;
  /** Those that are left to go with their Namespace, CRD or owner after all. */
  passedOver: KubeObject[];
  /** The roots of which neither presence nor absence could be read. */
  unread: KubeObject[];
  /** The roots that Helm has left where they are. */
  spared: KubeObject[];
}

export function progressOf(view: View, course: Course): Progress {
  const { target, entries, secondTries } = course;
  const { propagation, release } = target;
  const named = [...target.roots, ...secondTries];
  for (const root of named) findObject(view, root);
  const awaitsHelm = !!release?.revision && !uninstallIn(entries);
  // Helm has the last word on what it deletes.
  const spared =
    release && !awaitsHelm ? stillThere(view, target.roots).filter((each) => !isLeaving(view, each)) : [];
  // A list may lag behind what Helm has just done.
  for (const each of spared.slice(0, SAMPLE_SIZE))
    if (each.type !== Types.secret) view.ask({ ask: 'object', ...refOf(each) });
  const roots = stillThere(view, named).filter((each) => !spared.includes(each));
  // A deletion under way keeps its policy, unless the user asks to spare its dependents.
  const starts = roots.flatMap((root) =>
    deleting([root], root.deletionTimestamp && propagation !== 'orphan' ? undefined : propagation),
  );
  const inTarget = new Set(
    [...cascadeOf(view, starts).deletions].flatMap(([each, { direct }]) => (direct ? each : [])),
  );
  // A dependent that its operator has orphaned is meant to stay, so these are waited for and never deleted.
  const trailing = [
    ...new Set([...stillThere(view, course.taken.values()), ...dependentsByName(view, target)]),
  ].filter((each) => !inTarget.has(each) && isLeaving(view, each));
  const own = { objects: [...roots, ...trailing], propagation };
  const request = requestOf(
    view,
    own,
    target.kept && stillThere(view, target.kept),
    release && (awaitsHelm ? target.named : []),
  );

  const isLive = (object: KubeObject): boolean => !object.deletionTimestamp;
  const needsOrder =
    awaitsHelm ||
    roots.some(isLive) ||
    [...inTarget].some((each) => isLive(each) && hasOperatorFinalizer(each));
  const heeds = (threat: Threat): boolean => target.includeStranded || isWorthRefusing(request, threat);
  const threats = needsOrder ? threatsOf(view, deleting(own.objects, propagation)) : [];
  const order = needsOrder ? safeOrder(request, threats.filter(isSure), heeds) : undefined;
  const outside = (order?.early ?? [])
    .flatMap(({ objects }) => objects)
    .filter((each) => !request.asked.has(each) && !isLeaving(view, each));
  const stranded = new Set(outside.filter((each) => target.includeStranded || !isDetached(request, each)));

  const denials = refusedDeletesIn(view, course);
  const recreated = recreatedIn(view, course);
  const passedOver = passedOverIn(request, course, order, { denials, recreated });
  // Its creator is most often its own backend, so it is deleted again once that has gone.
  const putOff = new Set([...recreated.filter(isFront), ...passedOver]);
  const hastened = stillThere(view, course.taken.values()).filter(({ uid }) => course.hastened.has(uid));
  const orphaning = new Set(
    roots.filter(
      (root) =>
        propagation === 'orphan' &&
        !root.finalizers?.includes(Finalizers.orphan) &&
        ownedBy(view, root).length > 0,
    ),
  );
  const pending = (stage: Stage): PendingStage => {
    const objects = stage.objects.filter((each) => !putOff.has(each));
    // What has come since the start may be part of a cleanup that is under way.
    const isBusy = !objects.every(isLive);
    const due = [...objects, ...(stage.started ?? [])].filter(
      (each) =>
        !putOff.has(each) &&
        (isLive(each)
          ? stranded.has(each) || (inTarget.has(each) && !(isBusy && isNew(course, each)))
          : orphaning.has(each)),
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
    ...{ request, inTarget, order, stages, recreated, denials, passedOver, spared },
    stranded: [...stranded].map((object) => ({
      object,
      threat: order?.threats.find(({ first }) => first === object),
    })),
    doubts: threats.filter(
      (threat) => !isSure(threat) && !request.asked.has(threat.object) && !stranded.has(threat.object),
    ),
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

/** The dependents of roots that had gone before the run began, as after a run that was killed. */
function dependentsByName(view: View, { named }: Target): KubeObject[] {
  const absent = new Set(named.filter((ref) => !view.objects.get(ref)).map(idOf));
  const isOfAbsent = ({ owners, namespace }: KubeObject): boolean =>
    !!owners?.some((owner) => {
      const type = ownerTypeOf(view, owner);
      return absent.has(
        idOf({ type, namespace: view.type(type)?.namespaced ? namespace : undefined, name: owner.name }),
      );
    });
  return absent.size > 0 ? view.objects.select(undefined, undefined, isOfAbsent) : [];
}
