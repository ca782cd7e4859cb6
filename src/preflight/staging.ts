import { reachable } from '../model/traversal.ts';
import { cascadeOf, deleteStarts, type Propagation } from '../safety/cascade.ts';
import { isCustomType } from '../snapshot/names.ts';
import { compareRefs } from '../snapshot/object-index.ts';
import { ownersOf } from '../snapshot/ownership.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { cascadeWithPruning, hasOperatorFinalizer } from './cleanup.ts';
import type { ObjectHazard } from './hazard.ts';
import { deletionRank, isNamespaceOrCrd, isRbacObject, isWebhookOrApiService, layersOf } from './layers.ts';
import { recreatorsOf, withAllOwners } from './managers.ts';
import type { Stage } from './order.ts';
import { precedenceAmong } from './precedence.ts';
import { referrersAmong, storageUsersOf } from './users.ts';

export interface Staging {
  early: Stage[];
  /** The objects that are left for the user's own delete. */
  rest: Stage;
  /** Returns the objects that must be deleted before an object of the early stages. */
  before(object: KubeObject): KubeObject[];
  /** The objects of the early stages that may get stuck or be recreated, because of an object that is not deleted. */
  flaws: { object: KubeObject; text: string; harms: boolean }[];
}

/**
 * Moves objects into early stages: those with an operator's finalizer, because a cleanup cannot be predicted, and those
 * that a hazard needs deleted first. Objects in the delete that manage or use them move too. Webhook configurations
 * and APIServices follow. An object is not moved if its deletion would also delete one of `pinned`.
 */
export function stagesFor(
  view: View,
  own: Stage,
  hazards: ObjectHazard[],
  propagation: Propagation,
  pinned: KubeObject[],
): Staging {
  const atRisk = hazards.flatMap(({ first }) => first ?? []);
  const deleted = cascadeOf(view, deleteStarts([...own.objects, ...atRisk], own.propagation)).deletions;
  const direct = [...deleted].flatMap(([object, deletion]) => (deletion.direct ? object : []));
  // Other objects need their Namespace and CRD, and the user may need the RBAC objects for the next stage. So move
  // these forward only if their own controller is at risk.
  const withFinalizer = direct.filter(
    (each) => hasOperatorFinalizer(each) && !isNamespaceOrCrd(each) && !isRbacObject(each),
  );
  const firsts = [...new Set([...atRisk, ...withFinalizer])];
  const frontends = direct.filter(isWebhookOrApiService);
  // kubectl cannot name an instance after its CRD is deleted. Deleting the CRD deletes it, but orphans nothing.
  const crds = new Set(
    [...own.objects, ...firsts].flatMap(({ type, name }) => (type === Types.crd ? name : [])),
  );
  const orphaning = own.objects.filter(({ type }) => propagation === 'orphan' && crds.has(type));
  const referrersOf = referrersAmong(view, firsts);
  const isUsedBy = (used: KubeObject, user: KubeObject): boolean =>
    referrersOf(used).includes(user) || Object.values(user.labels ?? {}).includes(used.name);
  // An operator deletes its own dependents, whatever they name. An object's cleanup may need what it names in return.
  const unrelatedReferrers = (object: KubeObject): KubeObject[] =>
    (hasOperatorFinalizer(object) || isCustomType(object.type) ? referrersOf(object) : []).filter(
      (each) =>
        !withAllOwners(view, each).has(object) && (hasOperatorFinalizer(each) || !isUsedBy(each, object)),
    );
  const members = reachable([...firsts, ...frontends, ...orphaning], (object) =>
    isWebhookOrApiService(object)
      ? []
      : [
          ...[...recreatorsOf(view, object), ...unrelatedReferrers(object)].filter(
            (each) => deleted.has(each) && deletionRank(each) === 0,
          ),
          ...(storageUsersOf(view, object) ?? []).filter(
            (each) => deleted.has(each) || each.deletionTimestamp,
          ),
        ],
  );

  if (pinned.length > 0)
    for (const each of cascadeWithPruning(view, [...members], propagation).leadingTo(pinned))
      members.delete(each);

  const before = precedenceAmong(view, {
    members,
    withFinalizer,
    hazards,
    propagation,
    usersOf: referrersOf,
  });
  const early = layersOf([...members].sort(compareRefs), before);

  const stageOf = new Map(early.flatMap((objects, index) => objects.map((object) => [object, index])));
  const flawsOf = (object: KubeObject): Staging['flaws'] => {
    const name = view.label(object);
    const flaw = (text: string, harms: boolean): Staging['flaws'] => [{ object, text, harms }];
    const users = storageUsersOf(view, object);
    if (!users)
      return flaw(
        `${name} may be in use: its PV, PVC or pods could not be read. Rerun as a user who can list them.`,
        true,
      );
    const user = users.find((each) => (stageOf.get(each) ?? early.length) >= (stageOf.get(object) ?? 0));
    if (user)
      return flaw(
        `${name} would be deleted while ${view.label(user)} still uses it. Move or delete whatever uses that storage first.`,
        true,
      );
    const remains = (each: KubeObject): boolean => !deleted.has(each) && !each.deletionTimestamp;
    const owner = ownersOf(view, object).find(remains);
    if (owner)
      return flaw(
        `${view.label(owner)} is not being deleted, and may recreate ${name}. If you do not need this owner, add it to the delete.`,
        true,
      );
    const referrer = hasOperatorFinalizer(object) ? unrelatedReferrers(object).find(remains) : undefined;
    return referrer
      ? flaw(
          `${name} may be blocked while ${view.label(referrer)}, which is not being deleted, refers to it. If you do not need that ${view.nameOf(referrer).kind}, add it to the delete. Otherwise delete ${name} yourself, check that it finishes deleting, and rerun preflight.`,
          false,
        )
      : [];
  };
  // Start deleting these early, because another object may wait for them in a way that no field shows.
  const started = early
    .slice(1)
    .flat()
    .filter((object) => before(object).length === 0 && deletionRank(object) === 0);
  return {
    early: early.map((objects, index) => ({ objects, started: index === 0 ? started : [], propagation })),
    rest: { ...own, objects: own.objects.filter((object) => !members.has(object) && !crds.has(object.type)) },
    before,
    flaws: early.flat().flatMap(flawsOf),
  };
}
