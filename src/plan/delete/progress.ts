// Computes the remaining work of a delete from each scan, so that a second run resumes where another one stopped.

import { hasOperatorFinalizer } from '../../preflight/cleanup.ts';
import { isSure, type ObjectHazard } from '../../preflight/hazard.ts';
import { isWebhookOrApiService } from '../../preflight/layers.ts';
import { objectHazardsOf } from '../../preflight/object-hazards.ts';
import type { Stage } from '../../preflight/order.ts';
import {
  type DeleteRequest,
  deleteRequestOf,
  isBeingDeleted,
  type SafeOrder,
  safeOrder,
} from '../../preflight/safe-order.ts';
import { findObject, isUnread } from '../../preflight/target.ts';
import { storageUsersOf } from '../../preflight/users.ts';
import { cascadeOf, deleteStarts } from '../../safety/cascade.ts';
import { volumeOf } from '../../safety/disks.ts';
import { instancesOf } from '../../snapshot/content.ts';
import { Finalizers } from '../../snapshot/finalizers.ts';
import { idOf, refOf } from '../../snapshot/object-index.ts';
import { ownedBy, ownerTypeOf } from '../../snapshot/ownership.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { Types } from '../../snapshot/types.ts';
import { SAMPLE_SIZE, type View } from '../../snapshot/view.ts';
import type { WriteResult } from '../ledger.ts';
import { leftToParentIn, recreatedIn, refusedDeletesIn } from './setbacks.ts';
import { type DeleteHistory, type DeleteTarget, isNew, stillExisting, uninstallIn } from './state.ts';

export interface PendingStage extends Stage {
  /** The live objects that the stage deletes. The stage only waits for its other objects. */
  due: KubeObject[];
  /** True if Helm deletes the rest of the release. */
  byHelm?: boolean;
  /** The reason why the stage runs out of the usual order. */
  reason?: string;
}

export interface Progress {
  request: DeleteRequest;
  /** The roots that still exist, and the objects that are deleted with them. */
  inTarget: ReadonlySet<KubeObject>;
  /** The order of deletion; undefined once nothing is left to order. */
  order?: SafeOrder;
  stages: PendingStage[];
  /** The live objects outside the target that must be deleted first, each with its hazard. */
  stranded: { object: KubeObject; hazard?: ObjectHazard }[];
  /** The possible hazards for later deletions of objects that are kept. */
  possibleHazards: ObjectHazard[];
  /** The objects that were deleted and have been recreated. */
  recreated: KubeObject[];
  /** The live objects whose delete the API server rejected. */
  denials: ReadonlyMap<KubeObject, WriteResult>;
  /** The early-stage objects that are instead left to be deleted with their Namespace, CRD or owner. */
  leftToParent: KubeObject[];
  /** The roots that could not be read, so may or may not exist. */
  unread: KubeObject[];
  /** The roots that Helm did not delete. */
  keptByHelm: KubeObject[];
}

export function progressOf(view: View, history: DeleteHistory): Progress {
  const { target, entries, deletedAgain } = history;
  const { propagation, release } = target;
  const named = [...target.roots, ...deletedAgain];
  for (const root of named) findObject(view, root);
  const awaitsHelm = !!release?.revision && !uninstallIn(entries);
  // Helm decides what an uninstall deletes, so never delete an object that Helm kept.
  const keptByHelm =
    release && !awaitsHelm
      ? stillExisting(view, target.roots).filter((each) => !isBeingDeleted(view, each))
      : [];
  // Read each object directly, since a list may lag behind Helm's deletes.
  for (const each of keptByHelm.slice(0, SAMPLE_SIZE))
    if (each.type !== Types.secret) view.ask({ ask: 'object', ...refOf(each) });
  const roots = stillExisting(view, named).filter((each) => !keptByHelm.includes(each));
  // A deletion in progress keeps its propagation policy, unless the user asks to orphan the dependents.
  const starts = roots.flatMap((root) =>
    deleteStarts([root], root.deletionTimestamp && propagation !== 'orphan' ? undefined : propagation),
  );
  const inTarget = new Set(
    [...cascadeOf(view, starts).deletions].flatMap(([each, { direct }]) => (direct ? each : [])),
  );
  // Only wait for these objects, and never delete them: an operator may have orphaned a dependent on purpose.
  const trailing = [
    ...new Set([...stillExisting(view, history.taken.values()), ...dependentsByName(view, target)]),
  ].filter((each) => !inTarget.has(each) && isBeingDeleted(view, each));
  const own = { objects: [...roots, ...trailing], propagation };
  const request = deleteRequestOf(
    view,
    own,
    target.kept && stillExisting(view, target.kept),
    release && (awaitsHelm ? target.named : []),
  );

  const isLive = (object: KubeObject): boolean => !object.deletionTimestamp;
  const needsOrder =
    awaitsHelm ||
    roots.some(isLive) ||
    [...inTarget].some((each) => isLive(each) && hasOperatorFinalizer(each));
  const countsHazard = (hazard: ObjectHazard): boolean =>
    target.includeStranded || isWorthRefusing(request, hazard);
  const hazards = needsOrder ? objectHazardsOf(view, deleteStarts(own.objects, propagation)) : [];
  const order = needsOrder ? safeOrder(request, hazards.filter(isSure), countsHazard) : undefined;
  const outside = (order?.early ?? [])
    .flatMap(({ objects }) => objects)
    .filter((each) => !request.asked.has(each) && !isBeingDeleted(view, each));
  const stranded = new Set(outside.filter((each) => target.includeStranded || !isDetached(request, each)));

  const denials = refusedDeletesIn(view, history);
  const recreated = recreatedIn(view, history);
  const leftToParent = leftToParentIn(request, history, order, { denials, recreated });
  // A webhook configuration or APIService is usually recreated by its own backend, so delete it again after that.
  const postponed = new Set([...recreated.filter(isWebhookOrApiService), ...leftToParent]);
  const hastened = stillExisting(view, history.taken.values()).filter(({ uid }) =>
    history.deletedEarly.has(uid),
  );
  const orphaning = new Set(
    roots.filter(
      (root) =>
        propagation === 'orphan' &&
        !root.finalizers?.includes(Finalizers.orphan) &&
        ownedBy(view, root).length > 0,
    ),
  );
  const pending = (stage: Stage): PendingStage => {
    const objects = stage.objects.filter((each) => !postponed.has(each));
    // An object created since the run started may be part of a cleanup in progress.
    const isBusy = !objects.every(isLive);
    const due = [...objects, ...(stage.started ?? [])].filter(
      (each) =>
        !postponed.has(each) &&
        (isLive(each)
          ? stranded.has(each) || (inTarget.has(each) && !(isBusy && isNew(history, each)))
          : orphaning.has(each)),
    );
    return { ...stage, objects, due };
  };
  const rest = pending(order?.rest ?? own);
  const stages = [
    { objects: hastened.filter((each) => isBeingDeleted(view, each)), due: [], propagation },
    ...(order?.early ?? []).map(pending),
    awaitsHelm ? { ...rest, due: [], byHelm: true } : rest,
  ].filter((stage: PendingStage) => stage.objects.length > 0 || stage.byHelm);
  return {
    ...{ request, inTarget, order, stages, recreated, denials, leftToParent, keptByHelm },
    stranded: [...stranded].map((object) => ({
      object,
      hazard: order?.hazards.find(({ first }) => first === object),
    })),
    possibleHazards: hazards.filter(
      (hazard) => !isSure(hazard) && !request.asked.has(hazard.object) && !stranded.has(hazard.object),
    ),
    unread: named.filter((root) => isUnread(view, root)),
  };
}

/** Returns the live roots whose content or dependents are deleted in an earlier stage. */
export function rootsWithEarlierContent({ request: { view, own }, stages }: Progress): KubeObject[] {
  const { leadingTo } = cascadeOf(view, deleteStarts(own.objects, own.propagation));
  const earlier = new Set<KubeObject>();
  return stages.flatMap(({ objects, due }) => {
    const above = leadingTo([...earlier]);
    for (const each of due) earlier.add(each);
    return objects.filter((each) => above.has(each) && !each.deletionTimestamp && own.objects.includes(each));
  });
}

/** Returns true if the hazard changes the order or stops the delete. Other outside objects are listed as leftovers. */
function isWorthRefusing({ view, asked }: DeleteRequest, { code, first }: ObjectHazard): boolean {
  if (!first || asked.has(first) || code === 'strands-objects') return true;
  return code === 'outlives-backend' && (first.type !== Types.crd || instancesOf(view, first).length > 0);
}

/** Returns true for a VolumeAttachment that Kubernetes will delete itself, once the pods using its PV are deleted. */
function isDetached({ view, asked }: DeleteRequest, object: KubeObject): boolean {
  const users = object.type === Types.attachment && volumeOf(view, object) && storageUsersOf(view, object);
  return !!users && users.every((each) => asked.has(each) || isBeingDeleted(view, each));
}

/** Returns the dependents of roots that were deleted before this run began, for example by a run that was killed. */
function dependentsByName(view: View, { named }: DeleteTarget): KubeObject[] {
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
