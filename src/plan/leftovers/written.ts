import { toolOf } from '../../attribution/identity.ts';
import { isAmong, isDistinctive } from '../../attribution/names.ts';
import { allPrincipals, goesBy, type Principal, workloadCoverage } from '../../attribution/principals.ts';
import { components } from '../../catalog/tools.ts';
import { rolesAllow } from '../../rbac/grants.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import { splitTypeKey, Types } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { Departed } from './departed.ts';
import { survives } from './survivors.ts';
import { readDetails, type Suspect } from './suspect.ts';

/** The types that an operator creates for its own use. Other types and other namespaces are work for its users. */
const REGISTERED = [Types.crd, Types.mutatingWebhooks, Types.validatingWebhooks];
const BESIDE_IT = [Types.secret, Types.configMap, Types.service, Types.lease];

const mayCreate = (view: View, { user }: Principal, type: string, namespace?: string): boolean =>
  ['create', 'patch'].some((verb) => rolesAllow(view, { ...splitTypeKey(type), user, verb, namespace }));

/** Returns the objects that only a deleted workload's field manager has written to. */
export function writtenByDeparted(view: View, departed: Departed): Suspect[] {
  if (departed.workloads.length === 0 || workloadCoverage(view) !== 'whole') return [];
  const all = allPrincipals(view);
  const staying = all.filter(({ workload }) => workload && survives(departed, workload));
  return all.flatMap((principal) => {
    const { workload } = principal;
    // Skip general-purpose tools, which write on behalf of their users.
    if (!workload || !departed.takes(workload) || toolOf(principal)) return [];
    const objects = [
      ...REGISTERED.map((type) => ({ type, namespace: undefined })),
      ...BESIDE_IT.map((type) => ({ type, namespace: workload.namespace })),
    ]
      .filter(({ type, namespace }) => mayCreate(view, principal, type, namespace))
      .flatMap(({ type, namespace }) =>
        view.objects.select(type, namespace, (each) => !departed.takes(each)),
      );
    readDetails(view, objects);
    const isOnlyWriter = (object: KubeObject, name: string): boolean =>
      goesBy(principal, name) &&
      // Many programs share a default name, so it proves nothing about an object that is older than the workload.
      (isDistinctive(name) || view.since(object.createdAt) <= view.since(workload.createdAt)) &&
      !staying.some((other) => goesBy(other, name) && mayCreate(view, other, object.type, object.namespace));
    return objects.flatMap((object) => {
      const names = object.managers?.flatMap(({ name }) => (isAmong(components, name) ? [] : name)) ?? [];
      return names.length > 0 && names.every((name) => isOnlyWriter(object, name))
        ? { object, reason: `Written only by "${names[0]}", the field manager of ${view.label(workload)}.` }
        : [];
    });
  });
}
