import { isLogPending } from '../../attribution/logs.ts';
import { preferring } from '../../model/preferring.ts';
import type { Evidence } from '../../model/report.ts';
import { grantsOf, ruleAllows } from '../../rbac/grants.ts';
import { REFERRING_TYPES } from '../../snapshot/distil/object.ts';
import { groupDistance } from '../../snapshot/kinds.ts';
import type { KubeObject } from '../../snapshot/schema/object.ts';
import type { ObjectType } from '../../snapshot/schema/snapshot.ts';
import { isBuiltInGroup, Types, typeKey } from '../../snapshot/types.ts';
import type { View } from '../../snapshot/view.ts';
import type { PendingFinalizer } from '../subjects.ts';

// docs/diagnose.md states this budget. Each stuck type has its own, so that one incident cannot starve another.
const LISTS_FOR_OBJECT = 15;
const LISTS_FOR_TYPE = 40;
const MAX_LISTED = 2000;

/** Returns the types in the object's API group or readable by its controller, closest first, and requests them. */
export function searchedTypes({ view, object, controller }: PendingFinalizer): string[] {
  const principal = controller?.principal;
  return view.memo(`searched|${object.type}|${object.namespace}|${principal?.user}`, () => {
    const rules = principal ? grantsOf(view, principal.user).flatMap((grant) => grant.rules) : [];
    const reading = ({ group, resource }: ObjectType): typeof rules =>
      rules.filter((rule) => ruleAllows(rule, { verb: 'list', group, resource }));
    const near = ({ group }: ObjectType): boolean =>
      groupDistance(object.type, group) === 0 && !isBuiltInGroup(group);
    const types = populatedTypes(view)
      .filter((type) => near(type) || reading(type).length > 0)
      .sort(
        preferring<ObjectType>(
          near,
          ({ group }) => groupDistance(object.type, group) === 1,
          (type) => reading(type).some(({ groups }) => groups.includes(type.group)),
          ({ group }) => !isBuiltInGroup(group),
        ),
      )
      .slice(0, LISTS_FOR_OBJECT)
      .map(typeKey);
    if (!principal || !isLogPending(view, principal))
      for (const type of types) listWithinBudget(view, type, object);
    return types;
  });
}

function populatedTypes(view: View): ObjectType[] {
  return view.memo('types that may refer', () =>
    view.snapshot.types
      .filter((type) => {
        const key = typeKey(type);
        const kept = !isBuiltInGroup(type.group) || key === Types.pod || REFERRING_TYPES.includes(key);
        return kept && sizeOf(view, key) > 0;
      })
      .sort((a, b) => (typeKey(a) < typeKey(b) ? -1 : 1)),
  );
}

function sizeOf(view: View, type: string, namespace?: string): number {
  return view.memo(`size|${type}|${namespace}`, () => view.objects.select(type, namespace).length);
}

/**
 * Requests the full objects of a type. Returns false if that exceeds the budget. Searches all namespaces, except
 * for pods and types with many objects, where only the stuck object's namespace is read.
 */
export function listWithinBudget(view: View, type: string, stuck: KubeObject): boolean {
  const ownNamespace = stuck.namespace;
  const namespace =
    ownNamespace && (type === Types.pod || sizeOf(view, type) > MAX_LISTED) ? ownNamespace : undefined;
  const size = sizeOf(view, type, namespace);
  if (size === 0 && view.coverage(type, namespace) === 'whole') return true;
  const spent = view.memo(`lists for references|${stuck.type}`, () => new Set<string>());
  const key = `${type}|${namespace}`;
  if (size > MAX_LISTED || (spent.size >= LISTS_FOR_TYPE && !spent.has(key))) {
    const unread = view.memo(
      `unread|${key}`,
      () =>
        view.objects.select(type, namespace, ({ body, deletionTimestamp }) => !body && !deletionTimestamp)
          .length > 0,
    );
    if (unread) typesOverBudget(view, stuck).add(type);
    return !unread;
  }
  spent.add(key);
  view.bodies(type, namespace);
  return true;
}

/** Returns the types that were skipped so far for this object because of the budget. */
export function typesOverBudget(view: View, { type, namespace }: KubeObject): Set<string> {
  return view.memo(`refused lists|${type}|${namespace}`, () => new Set<string>());
}

export function unsearchedTypes({ view, object }: PendingFinalizer): Evidence[] {
  return [...typesOverBudget(view, object)].map((type) => ({
    text: `Not all ${type} were searched for references, to limit API requests.`,
    source: 'coverage',
  }));
}
