// Decides the order in which the objects of the early stages must be deleted.

import { allPrincipals } from '../attribution/principals.ts';
import { objectsContainingName } from '../graph/links.ts';
import { groupBy } from '../model/group-by.ts';
import { onOneCycle, reachable } from '../model/traversal.ts';
import type { Cascade, Propagation } from '../safety/cascade.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { isCustomType } from '../snapshot/names.ts';
import { ownedBy, ownersOf } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { servicesOf } from './backends.ts';
import { canUpdateType, cascadeWithPruning, hasOperatorFinalizer, mayControl, prunedBy } from './cleanup.ts';
import type { ObjectHazard } from './hazard.ts';
import { deletionRank, isNamespaceOrCrd, isWebhookOrApiService } from './layers.ts';
import { recreatorsOf, withAllOwners } from './managers.ts';
import { storageUsersOf } from './users.ts';

interface Pair {
  first?: KubeObject;
  last: KubeObject;
}

interface EarlyObjects {
  members: ReadonlySet<KubeObject>;
  /** The members that are included because they have an operator's finalizer. */
  withFinalizer: KubeObject[];
  hazards: ObjectHazard[];
  propagation: Propagation;
  usersOf(object: KubeObject): KubeObject[];
}

export function precedenceAmong(
  view: View,
  { members, withFinalizer, hazards, propagation, usersOf }: EarlyObjects,
): (object: KubeObject) => KubeObject[] {
  // An object may own or prune another's controller, as when one operator installs the next.
  const taken = cascadeWithPruning(view, [...members], propagation);
  const deletersOf = (part: KubeObject): KubeObject[] =>
    view.memoFor(taken, part, () => [...taken.leadingTo([part])].filter((each) => members.has(each)));
  const needs = [
    ...hazards,
    ...[...members].filter(isWebhookOrApiService).map((first) => ({ first, needs: servicesOf(view, first) })),
  ].flatMap(({ first, needs = [] }) => needs.flatMap(deletersOf).map((last) => ({ first, last })));
  const deleters = new Set(needs.map(({ last }) => last));
  const preferences = [...members].flatMap((object) => [
    ...[
      ...recreatorsOf(view, object).filter((each) => !isNamespaceOrCrd(each)),
      ...usersOf(object).filter((each) => !withAllOwners(view, each).has(object)),
      ...deeperDependents(view, object, taken),
      ...(storageUsersOf(view, object) ?? []),
      ...(object.type === Types.crd ? view.objects.select(object.name) : []),
    ].map((first) => ({ first, last: object })),
    // An operator may delete or keep a Namespace or CRD that its object owns. Other owners do not wait for the content.
    ...containersOf(view, object)
      .flatMap(deletersOf)
      .map((deleter) =>
        hasOperatorFinalizer(deleter) && !isNamespaceOrCrd(deleter)
          ? { first: deleter, last: object }
          : { first: object, last: deleter },
      ),
    ...prunedBy(view, object).map((last) => ({ first: object, last })),
  ]);
  const graphOf = (pairs: Pair[]): ((object: KubeObject) => KubeObject[]) => {
    const byLast = groupBy(pairs, ({ last }) => last);
    return (object) =>
      byLast
        .get(object)
        ?.flatMap(({ first }) => (first && first !== object && members.has(first) ? first : [])) ?? [];
  };
  // A controller must outlast its objects, even if the object that deletes the controller owns or uses them.
  const conflict = onOneCycle(members, graphOf([...needs, ...preferences]));
  const firm = [
    ...needs,
    ...preferences.filter(({ first, last }) => !deleters.has(first) || !conflict(first, last)),
  ];
  // A workload with broad RBAC may be the controller without any evidence, so keep it unless that causes a cycle.
  const precautions = possibleControllers(view, withFinalizer, taken).flatMap(({ first, workload }) =>
    deletersOf(workload).map((last) => ({ first, last })),
  );
  const withWeaker = (pairs: Pair[], weaker: Required<Pair>[]): Pair[] => {
    const contradicts = onOneCycle(members, graphOf([...pairs, ...weaker]));
    return [...pairs, ...weaker.filter(({ first, last }) => !contradicts(first, last))];
  };
  return graphOf(withWeaker(withWeaker(firm, precautions), secretSuppliers(view, withFinalizer)));
}

/**
 * An object that owns only Secrets probably supplies them to others, so delete it after other operators' objects that
 * could read them. Objects of its own operator are exempt, as they may wait for it in a way that no field shows. An
 * object that owns a Service may be the server that the supplier's cleanup calls, so it is deleted first only if it
 * names the Secret.
 */
function secretSuppliers(view: View, withFinalizer: KubeObject[]): Required<Pair>[] {
  const suppliers = new Set(
    withFinalizer.filter((object) => {
      const owned = isCustomType(object.type) ? ownedBy(view, object) : [];
      return owned.length > 0 && owned.every(({ type }) => type === Types.secret);
    }),
  );
  const readers = groupBy(
    withFinalizer.filter((each) => !suppliers.has(each) && deletionRank(each) === 0),
    ({ namespace }) => namespace,
  );
  const operatorsOf = (object: KubeObject): string[] => [
    splitTypeKey(object.type).group,
    ...operatorFinalizersOf(object),
  ];
  const servers = new Set(
    withFinalizer.filter((each) => ownedBy(view, each).some(({ type }) => type === Types.service)),
  );
  return [...suppliers].flatMap((last) => {
    const [own, secrets] = [operatorsOf(last), ownedBy(view, last)];
    const referrers = new Set(secrets.flatMap((secret) => objectsContainingName(view, secret)));
    return [...new Set([undefined, ...secrets.map(({ namespace }) => namespace)])]
      .flatMap((namespace) => readers.get(namespace) ?? [])
      .filter((each) => referrers.has(each) || !servers.has(each))
      .flatMap((first) => (operatorsOf(first).some((sign) => own.includes(sign)) ? [] : { first, last }));
  });
}

/**
 * Returns the indirect dependents of an owner that names this object and is not deleted. That owner does not order
 * the teardown, and those dependents may rely on the object.
 */
function deeperDependents(view: View, object: KubeObject, { deletions }: Cascade): KubeObject[] {
  const remaining = ownersOf(view, object).filter(
    (owner) => !deletions.has(owner) && isCustomType(owner.type),
  );
  readBodies(view, remaining);
  return remaining
    .filter((owner) => objectsContainingName(view, object).includes(owner))
    .flatMap((owner) => {
      const siblings = ownedBy(view, owner).filter((each) => each !== object);
      const starts = siblings.flatMap((each) => ownedBy(view, each));
      return [...reachable(starts, (each) => ownedBy(view, each))];
    });
}

function containersOf(view: View, { type, namespace = '' }: KubeObject): KubeObject[] {
  return [
    view.objects.get({ type: Types.namespace, name: namespace }),
    view.objects.get({ type: Types.crd, name: type }),
  ].flatMap((each) => each ?? []);
}

/** Pairs each object with each workload in the cascade that could be its controller. */
function possibleControllers(
  view: View,
  objects: KubeObject[],
  { deletions }: Cascade,
): { first: KubeObject; workload: KubeObject }[] {
  const deletedWorkloads = (objects.length > 0 ? allPrincipals(view) : []).flatMap(({ user, workload }) =>
    workload && deletions.has(workload) ? { user, workload } : [],
  );
  return [...groupBy(objects, ({ type, namespace }) => `${type}|${namespace}`).values()].flatMap((alike) => {
    const able = deletedWorkloads.filter(({ user }) => alike[0] && canUpdateType(view, user, alike[0]));
    return able.flatMap(({ workload }) =>
      alike.flatMap((first) => (mayControl(view, workload, first) ? { first, workload } : [])),
    );
  });
}
