// Finds the deletions that a workload could finish once it runs. RBAC is enough: it need not be their controller.

import { generalTools } from '../catalog/tools.ts';
import { groupBy } from '../model/group-by.ts';
import { appliesIn, grantsOf, ruleAllows } from '../rbac/grants.ts';
import { userOf } from '../rbac/identity.ts';
import { allWebhooks, coversObject, coversType } from '../snapshot/admission.ts';
import { templateOf } from '../snapshot/facts.ts';
import { domainOf, Finalizers, operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { isCustomType } from '../snapshot/names.ts';
import { objectsWithDeletedOwners, ownersOf } from '../snapshot/ownership.ts';
import type { Named, RoleRule, Webhook } from '../snapshot/schema/body.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { selects } from '../snapshot/selector.ts';
import { isBuiltInGroup, splitTypeKey, Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { allDeletions } from './cascade.ts';
import { type HarmfulCleanup, harmOf } from './cleanups.ts';
import { awaitsReclaim } from './disks.ts';
import { gapsCount, isSeen, isUnreadable, placeholder, placeholders } from './gaps.ts';
import { terminatingContainersOf } from './links.ts';

const RBAC_TYPES = [Types.clusterRole, Types.clusterRoleBinding, Types.role, Types.roleBinding];
const groupOf = ({ type }: { type: string }): string => splitTypeKey(type).group;

/** Returns true if the object is terminating, or Kubernetes is trying to delete it now. */
export function isDue(view: View, object: KubeObject): boolean {
  if (object.deletionTimestamp || terminatingContainersOf(view, object).length > 0) return true;
  return (
    ownersOf(view, object).some(({ finalizers }) => finalizers?.includes(Finalizers.foreground)) &&
    allDeletions(view).has(object)
  );
}

function dueByGroup(view: View): Map<string, KubeObject[]> {
  return view.memo('due by group', () =>
    groupBy(
      [...allDeletions(view).keys(), ...placeholders(view)].filter((object) => isDue(view, object)),
      groupOf,
    ),
  );
}

const allDue = (view: View): KubeObject[] => [...dueByGroup(view).values()].flat();

/** Returns live objects that the garbage collector or an operator may be trying to delete, unknown to `isDue`. */
function refusedDeletes(view: View): Set<KubeObject> {
  return view.memo('refused deletes', () => {
    const pruned = view.terminating().flatMap((each) => harmOfAll(view, each)?.managed ?? []);
    return new Set([...objectsWithDeletedOwners(view), ...pruned]);
  });
}

/** Returns every object whose deletion a webhook may be blocking. */
const allPending = (view: View): KubeObject[] => [...new Set([...allDue(view), ...refusedDeletes(view)])];
export const isPending = (view: View, object: KubeObject): boolean =>
  isDue(view, object) || refusedDeletes(view).has(object);
export const dueWithUid = (view: View, uid: string): KubeObject | undefined =>
  view.memo('due by UID', () => new Map(allPending(view).map((object) => [object.uid, object]))).get(uid);
const customGroups = (view: View): Set<string> =>
  view.memo(
    'custom groups',
    () => new Set(view.snapshot.types.flatMap(({ group }) => (isBuiltInGroup(group) ? [] : group))),
  );
const hasOperator = (object: KubeObject): boolean => operatorFinalizersOf(object).length > 0;
const harmOfAll = (view: View, object: KubeObject): HarmfulCleanup | undefined =>
  harmOf(view, object, operatorFinalizersOf(object));

function releasedVolumes(view: View): KubeObject[] {
  const released = view.bodies(Types.volume).items.filter(awaitsReclaim);
  return isUnreadable(view, Types.volume) ? [...released, placeholder(view, Types.volume)] : released;
}

/** Returns the deletions that `user` could finish under the rules that `counts` accepts; all, if RBAC is unread. */
export function finishedBy(
  view: View,
  user: string,
  counts: (rule: RoleRule, object: KubeObject, finalizer: string) => boolean = () => true,
): KubeObject[] {
  if (gapsCount(view) && RBAC_TYPES.some((type) => view.bodies(type).coverage !== 'whole'))
    return [...allDue(view).filter(hasOperator), ...releasedVolumes(view)].filter(isSeen);
  const grants = grantsOf(view, user);
  const groups = new Set(grants.flatMap(({ rules }) => rules.flatMap((rule) => rule.groups)));
  // Most operators can update Pods and Services. Ignore a project's finalizer if the user has no rule for its API.
  const isForeign = (finalizer: string): boolean =>
    customGroups(view).has(domainOf(finalizer)) && !groups.has(domainOf(finalizer)) && !groups.has('*');
  return grants.flatMap((grant) =>
    grant.rules.flatMap((rule) => {
      const allows = (verb: string, { type, name }: { type: string; name?: string }): boolean =>
        ruleAllows(rule, { verb, ...splitTypeKey(type), name });
      const due = rule.groups.includes('*')
        ? allDue(view)
        : rule.groups.flatMap((group) => dueByGroup(view).get(group) ?? []);
      const reclaims = appliesIn(grant, undefined) && allows('delete', { type: Types.volume });
      return [
        ...due.filter(
          (each) =>
            appliesIn(grant, each.namespace) &&
            (allows('update', each) ||
              allows('patch', each) ||
              // Watching is enough: an operator runs its cleanup before it finds that it cannot remove the finalizer.
              (namesItsGroups(rule) && allows('watch', each) && harmOfAll(view, each))) &&
            operatorFinalizersOf(each).some((name) => !isForeign(name) && counts(rule, each, name)),
        ),
        ...(reclaims ? releasedVolumes(view).filter((each) => counts(rule, each, '')) : []),
      ];
    }),
  );
}

export function accountUserOf(workload: KubeObject): string {
  return userOf({
    namespace: workload.namespace ?? '',
    name: templateOf(workload)?.serviceAccount ?? 'default',
  });
}

export const namesItsGroups = ({ groups }: RoleRule): boolean => !groups.includes('*');

/** Returns the deletions that a workload could finish, or that wait for a webhook or API that it serves. */
export function freedByStarting(view: View, workload: KubeObject): KubeObject[] {
  const { containers = [], labels } = templateOf(view.fetch(workload)) ?? {};
  // If the workload or the webhook configurations cannot be read, assume that the workload can unblock anything.
  if (!workload.body && isUnreadable(view, workload.type))
    return [...allPending(view), ...releasedVolumes(view)].filter(isSeen);
  const hasGap = [Types.mutatingWebhooks, Types.validatingWebhooks].some((type) => isUnreadable(view, type));
  // The catalog's general-purpose tools can write to everything, but remove only their own project's finalizers.
  const repositories = containers.map(({ image }) => `/${image.replace(/(:[^/]*)?(@.*)?$/, '')}`);
  const tool = generalTools.find(
    ({ images }) =>
      containers.length > 0 && repositories.every((each) => images.some((end) => each.endsWith(`/${end}`))),
  );
  const counts = (rule: RoleRule, object: KubeObject, finalizer: string): boolean =>
    !tool || namesItsGroups(rule) || view.catalogEntry(object, finalizer)?.project === tool.name;
  const serves = (service: Named | undefined): boolean => {
    if (!service || service.namespace !== workload.namespace) return false;
    const found = view.fetch({ type: Types.service, ...service });
    if (!found) return isUnreadable(view, Types.service, service.namespace);
    return selects({ matchLabels: found.body?.service?.selector }, labels);
  };
  const due = allPending(view);
  const convertible = [...new Set(due.map(({ type }) => type))].filter(
    (name) => isCustomType(name) && (view.type(name)?.versions?.length ?? 2) > 1,
  );
  const unlisted = view.snapshot.types.flatMap((type) =>
    type.conversionFailure ? `${type.resource}.${type.group}` : [],
  );
  const namespaces = due.filter(({ type }) => type === Types.namespace);
  return [
    ...finishedBy(view, accountUserOf(workload), counts),
    ...(hasGap ? due.filter(isSeen) : []),
    ...allWebhooks(view).flatMap(({ webhook }) =>
      serves(webhook.service) ? blockedByWebhook(view, webhook) : [],
    ),
    ...[...convertible, ...unlisted].flatMap((name) =>
      serves(view.fetch({ type: Types.crd, name })?.body?.crd?.conversion?.service) ||
      isUnreadable(view, Types.crd)
        ? blockedByConversion(view, name)
        : [],
    ),
    ...(namespaces.length > 0 &&
    view.bodies(Types.apiService).items.some(({ body }) => serves(body?.apiService?.service))
      ? namespaces
      : []),
  ];
}

/** Returns the deletions that a finalizer's controller could finish, including any kind in its API group. */
export function freedByResuming(view: View, type: string, finalizer: string): KubeObject[] {
  const peers = isCustomType(type) ? (dueByGroup(view).get(groupOf({ type })) ?? []).filter(hasOperator) : [];
  const byFinalizer = view.memo('due by finalizer', () =>
    groupBy(
      allDue(view).flatMap((object) => (object.finalizers ?? []).map((name) => ({ name, object }))),
      ({ name }) => name,
    ),
  );
  // Operators of different API groups may use the same finalizer name.
  const same = (byFinalizer.get(finalizer) ?? []).flatMap(({ object }) =>
    isCustomType(object.type) && isCustomType(type) ? [] : object,
  );
  // A CSI driver's attacher and provisioner share a pod.
  const drivers = new Set(same.flatMap(({ body }) => body?.attachment?.driver ?? body?.volume?.driver ?? []));
  const volumes = drivers.size > 0 ? releasedVolumes(view) : [];
  return [...peers, ...same, ...volumes.filter(({ body }) => drivers.has(body?.volume?.driver ?? ''))];
}

export function blockedByWebhook(view: View, { match, failsClosed }: Webhook): KubeObject[] {
  return allPending(view).filter(
    (object) =>
      failsClosed &&
      (['UPDATE', 'DELETE'] as const).some((operation) => coversType(match, { object, operation })) &&
      // The labels of a live object may not have been read.
      coversObject(view, object.deletionTimestamp ? match : { ...match, objectSelector: undefined }, object),
  );
}

/** Returns the deletions that a conversion failure may block: any namespace too, if the type cannot be listed. */
export function blockedByConversion(view: View, type: string): KubeObject[] {
  const isUnlisted = view.coverage(type) === 'none';
  return allPending(view).filter(
    (each) =>
      each.type === type ||
      (each.type === Types.crd && each.name === type) ||
      (isUnlisted && each.type === Types.namespace),
  );
}
