import { toolOf } from '../../attribution/identity.ts';
import { isDistinctive, matchesAnyGlob } from '../../attribution/names.ts';
import { allPrincipals, type Principal, usesName, workloadCoverage } from '../../attribution/principals.ts';
import { kubernetesComponents } from '../../catalog/tools.ts';
import { rolesAllow } from '../../rbac/grants.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import { type LeftoverCandidate, readDetails } from './candidate.ts';
import type { DeletedSet } from './deleted-set.ts';
import { keepsRunning } from './remaining-workloads.ts';

/** The types that an operator creates for its own use. Other types and other namespaces are work for its users. */
const OWN_CLUSTER_TYPES = [Types.crd, Types.mutatingWebhooks, Types.validatingWebhooks];
const OWN_NAMESPACED_TYPES = [Types.secret, Types.configMap, Types.service, Types.lease];

const mayCreate = (view: View, { user }: Principal, type: string, namespace?: string): boolean =>
  ['create', 'patch'].some((verb) => rolesAllow(view, { ...splitTypeKey(type), user, verb, namespace }));

/** Returns the objects that only a deleted workload's field manager has written to. */
export function writtenByDeleted(view: View, deleted: DeletedSet): LeftoverCandidate[] {
  if (deleted.workloads.length === 0 || workloadCoverage(view) !== 'whole') return [];
  const all = allPrincipals(view);
  const remaining = all.filter(({ workload }) => workload && keepsRunning(deleted, workload));
  return all.flatMap((principal) => {
    const { workload } = principal;
    // Skip general-purpose tools, which write on behalf of their users.
    if (!workload || !deleted.has(workload) || toolOf(principal)) return [];
    const objects = [
      ...OWN_CLUSTER_TYPES.map((type) => ({ type, namespace: undefined })),
      ...OWN_NAMESPACED_TYPES.map((type) => ({ type, namespace: workload.namespace })),
    ]
      .filter(({ type, namespace }) => mayCreate(view, principal, type, namespace))
      .flatMap(({ type, namespace }) => view.objects.select(type, namespace, (each) => !deleted.has(each)));
    readDetails(view, objects);
    const isOnlyWriter = (object: KubeObject, name: string): boolean =>
      usesName(principal, name) &&
      // Many programs share a default name, so it proves nothing about an object that is older than the workload.
      (isDistinctive(name) || view.since(object.createdAt) <= view.since(workload.createdAt)) &&
      !remaining.some(
        (other) => usesName(other, name) && mayCreate(view, other, object.type, object.namespace),
      );
    return objects.flatMap((object) => {
      const names =
        object.managers?.flatMap(({ name }) => (matchesAnyGlob(kubernetesComponents, name) ? [] : name)) ??
        [];
      return names.length > 0 && names.every((name) => isOnlyWriter(object, name))
        ? { object, reason: `Written only by "${names[0]}", the field manager of ${view.label(workload)}.` }
        : [];
    });
  });
}
