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

/** What an operator makes for itself. What it makes elsewhere, or of other types, is its work for its users. */
const REGISTERED = [Types.crd, Types.mutatingWebhooks, Types.validatingWebhooks];
const BESIDE_IT = [Types.secret, Types.configMap, Types.service, Types.lease];

const mayCreate = (view: View, { user }: Principal, type: string, namespace?: string): boolean =>
  ['create', 'patch'].some((verb) => rolesAllow(view, { ...splitTypeKey(type), user, verb, namespace }));

/** The objects that only the field manager of a departed workload has written to. */
export function writtenByDeparted(view: View, departed: Departed): Suspect[] {
  if (departed.workloads.length === 0 || workloadCoverage(view) !== 'whole') return [];
  const all = allPrincipals(view);
  const staying = all.filter(({ workload }) => workload && survives(departed, workload));
  return all.flatMap((principal) => {
    const { workload } = principal;
    // A general tool writes what its users tell it to.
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
      // Many programs share a default name, so it tells nothing of what is older than this one.
      (isDistinctive(name) || view.since(object.createdAt) <= view.since(workload.createdAt)) &&
      !staying.some((other) => goesBy(other, name) && mayCreate(view, other, object.type, object.namespace));
    return objects.flatMap((object) => {
      const names = object.managers?.flatMap(({ name }) => (isAmong(components, name) ? [] : name)) ?? [];
      return names.length > 0 && names.every((name) => isOnlyWriter(object, name))
        ? { object, reason: `Only "${names[0]}", the field manager of ${view.label(workload)}, wrote to it.` }
        : [];
    });
  });
}
