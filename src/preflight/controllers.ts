import { attribute } from '../attribution/attribution.ts';
import type { Candidate } from '../attribution/candidates.ts';
import { likeliestOf } from '../attribution/choice.ts';
import { allPrincipals, describePrincipal } from '../attribution/principals.ts';
import { groupBy } from '../model/group-by.ts';
import { appliesIn, type Grant, grantsOf, ruleAllows } from '../rbac/grants.ts';
import type { Cascade } from '../safety/cascade.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Threat } from './hazard.ts';
import { describeDeletion, goesBefore } from './lineage.ts';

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
  const body = principal.workload ? [principal.workload] : health.pods.every(lost) ? health.pods : [];
  const grants = grantsOf(view, principal.user)
    .filter((grant) => letsUpdate(grant, object))
    .map(({ binding, role }) => [binding, ...(role ? [role] : [])].filter(lost));
  return [...body, ...(account ? [account] : [])]
    .filter(lost)
    .concat(grants.every((parts) => parts.length > 0) ? grants.flat() : []);
}

/** Finds the controllers that the delete would remove while objects still need them. */
export function controllerThreats(view: View, cascade: Cascade): Threat[] {
  const doomed = (object: KubeObject | undefined): boolean => !!object && cascade.deletions.has(object);
  const harmed = allPrincipals(view).flatMap((principal) => {
    const grants = grantsOf(view, principal.user);
    const hit =
      doomed(principal.workload) ||
      doomed(view.objects.get({ type: Types.serviceAccount, ...principal.account }));
    return grants.filter(({ binding, role }) => hit || doomed(binding) || doomed(role));
  });
  const byNamespace = groupBy(harmed, ({ binding }) => binding.namespace);
  // Many ServiceAccounts are bound to the same role, so check each role only once.
  const everywhere = [...new Map(byNamespace.get(undefined)?.map((grant) => [grant.role, grant])).values()];
  // Among the objects that are not deleted, check only those that an affected ServiceAccount can update.
  const staying = view.objects.select(
    undefined,
    undefined,
    (object) =>
      !!object.finalizers &&
      !doomed(object) &&
      operatorFinalizersOf(object).length > 0 &&
      [everywhere, (object.namespace && byNamespace.get(object.namespace)) || []].some((grants) =>
        grants.some((grant) => letsUpdate(grant, object)),
      ),
  );
  readBodies(view, staying);

  return [...cascade.deletions.keys(), ...staying].flatMap((object) =>
    operatorFinalizersOf(object).flatMap((finalizer): Threat[] => {
      const attribution = attribute(view, object, finalizer);
      const goes = doomed(object);
      const lost = (part: KubeObject): boolean =>
        doomed(part) && part !== object && !(goes && goesBefore(cascade, object, part));
      // If there are several candidates, the object is stranded only if the delete affects all of them.
      const controllers =
        attribution.state === 'present' ? [attribution.controller] : likeliestOf(attribution.known);
      const parts = controllers.map((each) => partsLost(view, each, object, lost));
      const needs = parts.every((each) => each.length > 0) ? parts.flat() : [];
      const [[controller], [part]] = [controllers, needs];
      if (!controller || !part) return [];
      const who = describePrincipal(view, controller.principal);
      const what =
        part === controller.principal.workload || part.type === Types.pod
          ? who
          : `${view.label(part)}, which ${who} needs,`;
      return [
        {
          code: goes ? 'controller-goes-first' : 'strands-objects',
          key: who,
          confidence:
            attribution.state === 'present' && attribution.confidence === 'confirmed'
              ? 'confirmed'
              : 'likely',
          summary: goes
            ? `${what} would be deleted before, or along with, objects that have the controller's finalizer.`
            : `${what} would be deleted while objects elsewhere still have the controller's finalizer.`,
          subject: view.nameOf(part),
          evidence: [
            { text: `${view.label(object)} has finalizer ${finalizer}.`, source: view.label(object) },
            ...attribution.evidence,
            ...[...(goes ? [object] : []), ...needs.slice(0, 3)].map((each) => ({
              text: describeDeletion(view, cascade, each),
              source: 'the delete',
            })),
          ],
          fixes: [],
          advice: goes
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
