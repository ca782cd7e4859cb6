import type { ObjectRef } from '../snapshot/question.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { count } from '../text/phrases.ts';
import { missingRelease, resolveTargets, type Scope } from './scope.ts';

export function isForbidden(view: View, type: string): boolean {
  return view.snapshot.gaps.some(({ resource, reason }) => resource === type && reason === 'forbidden');
}

/** Returns notes that explain why the scope may show less than the user expects. */
export function notesOn(view: View, scope: Scope, inScope: KubeObject[]): string[] {
  const missing = missingRelease(view, scope);
  if (missing) return [`${missing.message}. ${missing.hint}`];
  const { namespace } = scope;
  const named = inScope.flatMap(({ type, name }) => (type === Types.namespace ? name : []));
  const namespaces = scope.targets.length > 0 && !namespace ? named : [namespace ?? scope.defaultNamespace];
  const isAbsent = (ref: ObjectRef): boolean =>
    view.coverage(ref.type, ref.namespace) === 'whole' && !view.objects.get(ref);
  const namespaceRef = namespace ? { type: Types.namespace, name: namespace } : undefined;
  const targets = resolveTargets(scope, view.snapshot.types).flatMap(({ type, namespace, name }) =>
    name ? { type, namespace, name } : [],
  );
  const absent = namespaceRef && isAbsent(namespaceRef) ? [namespaceRef] : targets.filter(isAbsent);
  return absent.length > 0
    ? absent.map(
        (ref) => `${view.label(ref)} does not exist. Its deletion has finished, or the name is wrong.`,
      )
    : namespaces.flatMap((name) => (name && lostAccess(view, name)) || []);
}

/** Every default namespace role can list pods, so a user who cannot has no role in that namespace. */
function lostAccess(view: View, name: string): string | undefined {
  if (!isForbidden(view, Types.pod) || view.coverage(Types.pod, name) !== 'none') return undefined;
  // The default namespace cannot be deleted. It is in scope only because the context sets no namespace.
  if (name === 'default') return undefined;
  const namespace = view.fetch({ type: Types.namespace, name });
  const advice = `Ask a cluster admin to run: stuckctl diagnose ns/${name}`;
  if (!namespace)
    return `You have no access to namespace ${name}. If you had access before, the namespace is probably being deleted, which removes its RoleBindings. ${advice}`;
  return (
    namespace.deletionTimestamp &&
    `Namespace ${name} is being deleted. Its RoleBindings were removed, so you lost the access they granted. ${advice}`
  );
}

/** Warns that a suspect may still block deletions that are too recent to have been examined. */
export function noteOnRecentDeletions(view: View, stuckAfter: number): string[] {
  const young = view
    .terminating()
    .map(({ deletionTimestamp }) => view.since(deletionTimestamp))
    .filter((waited) => waited >= 0 && waited < stuckAfter);
  return young.length > 0
    ? [
        `${count(young.length, 'deletion in the cluster is', 'deletions in the cluster are')} too recent to examine, and may be waiting for the target. To check now, add --stuck-after=0s.`,
      ]
    : [];
}

export function noteOnUnexamined(stopping: KubeObject[]): string[] {
  const pods = stopping.filter(({ type }) => type === Types.pod);
  return pods.length > 0
    ? [
        `Too many pods are within their grace period. To examine the other ${pods.length}, narrow the scope with -n or a target.`,
      ]
    : [];
}
