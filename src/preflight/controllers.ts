import { attribute } from '../attribution/attribution.ts';
import type { Candidate } from '../attribution/candidates.ts';
import { bestCandidatesOf } from '../attribution/choice.ts';
import { allPrincipals, describePrincipal } from '../attribution/principals.ts';
import { groupBy } from '../model/group-by.ts';
import { appliesIn, type Grant, grantsOf, ruleAllows } from '../rbac/grants.ts';
import type { Cascade } from '../safety/cascade.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { ObjectHazard } from './hazard.ts';
import { describeDeletion, isDeletedBefore } from './lineage.ts';

function letsUpdate(grant: Grant, { type, namespace, name }: KubeObject): boolean {
  return (
    appliesIn(grant, namespace) &&
    grant.rules.some((rule) =>
      ['update', 'patch'].some((verb) => ruleAllows(rule, { ...splitTypeKey(type), verb, name })),
    )
  );
}

/** Returns the controller's parts that match `lost` and that it needs in order to remove the object's finalizer. */
function partsLost(
  view: View,
  { principal, health }: Candidate,
  object: KubeObject,
  lost: (part: KubeObject) => boolean,
): KubeObject[] {
  const account = view.objects.get({ type: Types.serviceAccount, ...principal.account });
  // A workload replaces its pods, so pods count only if there is no workload.
  const runners = principal.workload ? [principal.workload] : health.pods.every(lost) ? health.pods : [];
  const grants = grantsOf(view, principal.user)
    .filter((grant) => letsUpdate(grant, object))
    .map(({ binding, role }) => [binding, ...(role ? [role] : [])].filter(lost));
  return [...runners, ...(account ? [account] : [])]
    .filter(lost)
    .concat(grants.every((parts) => parts.length > 0) ? grants.flat() : []);
}

/** Finds the controllers that the delete would remove while objects still need them. */
export function controllerHazards(view: View, cascade: Cascade): ObjectHazard[] {
  const isDeleted = (object: KubeObject | undefined): boolean => !!object && cascade.deletions.has(object);
  const affectedGrants = allPrincipals(view).flatMap((principal) => {
    const grants = grantsOf(view, principal.user);
    const hit =
      isDeleted(principal.workload) ||
      isDeleted(view.objects.get({ type: Types.serviceAccount, ...principal.account }));
    return grants.filter(({ binding, role }) => hit || isDeleted(binding) || isDeleted(role));
  });
  const byNamespace = groupBy(affectedGrants, ({ binding }) => binding.namespace);
  // Many ServiceAccounts are bound to the same role, so check each role only once.
  const everywhere = [...new Map(byNamespace.get(undefined)?.map((grant) => [grant.role, grant])).values()];
  // Among the objects that are not deleted, check only those that an affected ServiceAccount can update.
  const remaining = view.objects.select(
    undefined,
    undefined,
    (object) =>
      !!object.finalizers &&
      !isDeleted(object) &&
      operatorFinalizersOf(object).length > 0 &&
      [everywhere, (object.namespace && byNamespace.get(object.namespace)) || []].some((grants) =>
        grants.some((grant) => letsUpdate(grant, object)),
      ),
  );
  readBodies(view, remaining);

  return [...cascade.deletions.keys(), ...remaining].flatMap((object) =>
    operatorFinalizersOf(object).flatMap((finalizer): ObjectHazard[] => {
      const attribution = attribute(view, object, finalizer);
      const isInDelete = isDeleted(object);
      const lost = (part: KubeObject): boolean =>
        isDeleted(part) && part !== object && !(isInDelete && isDeletedBefore(cascade, object, part));
      // If there are several candidates, the object is stranded only if the delete affects all of them.
      const controllers =
        attribution.state === 'present' ? [attribution.controller] : bestCandidatesOf(attribution.known);
      const parts = controllers.map((each) => partsLost(view, each, object, lost));
      const needs = parts.every((each) => each.length > 0) ? parts.flat() : [];
      const [[controller], [part]] = [controllers, needs];
      if (!controller || !part) return [];
      const controllerName = describePrincipal(view, controller.principal);
      const lostPart =
        part === controller.principal.workload || part.type === Types.pod
          ? controllerName
          : `${view.label(part)}, which ${controllerName} needs,`;
      return [
        {
          code: isInDelete ? 'controller-goes-first' : 'strands-objects',
          key: controllerName,
          confidence:
            attribution.state === 'present' && attribution.confidence === 'confirmed'
              ? 'confirmed'
              : 'likely',
          summary: isInDelete
            ? `${lostPart} would be deleted before, or along with, objects that have the controller's finalizer.`
            : `${lostPart} would be deleted while objects elsewhere still have the controller's finalizer.`,
          subject: view.nameOf(part),
          evidence: [
            { text: `${view.label(object)} has finalizer ${finalizer}.`, source: view.label(object) },
            ...attribution.evidence,
            ...[...(isInDelete ? [object] : []), ...needs.slice(0, 3)].map((each) => ({
              text: describeDeletion(view, cascade, each),
              source: 'the delete',
            })),
          ],
          fixes: [],
          advice: isInDelete
            ? 'Delete the affected objects first, and wait for them.'
            : 'Keep the controller if you need the affected objects. If not, delete them first: they are not part of this delete, and could never finish deleting after it.',
          object,
          first: object,
          needs,
        },
      ];
    }),
  );
}
