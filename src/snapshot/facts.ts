import type { ObjectRef } from './question.ts';
import type { Condition, Template } from './schema/body.ts';
import type { KubeObject } from './schema/object.ts';
import { Types } from './types.ts';
import type { View } from './view.ts';

export function conditionOf(object: KubeObject | undefined, type: string): Condition | undefined {
  return object?.body?.conditions?.find((condition) => condition.type === type);
}

export function templateOf(object: KubeObject | undefined): Template | undefined {
  return object?.body?.workload?.template ?? object?.body?.pod?.template;
}

export function nodeNamed(view: View, name: string): KubeObject | undefined {
  return fetchPerNode(view, { type: Types.node, name });
}

/** Fetches a Node, CSINode or node Lease. A cluster may have thousands, so they are listed only if many are needed. */
export function fetchPerNode(view: View, ref: ObjectRef): KubeObject | undefined {
  const asked = view.memoFor(fetchPerNode, ref.type, () => new Set<string>()).add(ref.name);
  if (asked.size > 10) view.bodies(ref.type, ref.namespace);
  return view.fetch(ref, asked.size <= 10);
}

/** Returns how long ago the delete was sent. A deletionTimestamp is the end of the grace period. */
export function sinceDeletion(view: View, { deletionTimestamp, gracePeriodSeconds = 0 }: KubeObject): number {
  return view.since(deletionTimestamp) + gracePeriodSeconds * 1000;
}

/** Returns true if none of the pod's containers is running or will run again. */
export function hasExited({
  body,
  managers = [],
  deletionTimestamp,
  gracePeriodSeconds = 0,
}: KubeObject): boolean {
  const { phase = '', containers = [] } = body?.pod ?? {};
  if (['Succeeded', 'Failed'].includes(phase)) return true;
  // A container is also `terminated` between restarts, so require a kubelet write after the delete.
  const deleted = Date.parse(deletionTimestamp ?? '') - gracePeriodSeconds * 1000;
  return (
    containers.length > 0 &&
    containers.every(({ state }) => state === 'terminated') &&
    managers.some(({ name, time = '' }) => name === 'kubelet' && Date.parse(time) >= deleted)
  );
}

/** Returns how overdue the deletion is: since the grace period ended, or since the pod's containers exited. */
export function overdueMs(view: View, object: KubeObject): number {
  if (!hasExited(object)) return view.waited(object);
  // The kubelet reported the exit no later than the pod's last write.
  const exited = Math.min(view.since(lastWriteOf(object)) || 0, sinceDeletion(view, object));
  return Math.max(view.waited(object), exited, 0);
}

/** Returns how much longer the kubelet may let the containers run. A second delete does not shorten a running stop. */
export function graceLeft(view: View, pod: KubeObject): number {
  if (hasExited(pod)) return 0;
  return Math.max(
    -view.waited(pod),
    (pod.body?.pod?.longerGraceSeconds ?? 0) * 1000 - sinceDeletion(view, pod),
  );
}

/** Returns when the API server, by its own clock, last stored a change to the object. */
export function lastWriteOf({ managers }: KubeObject): string | undefined {
  return managers
    ?.flatMap(({ time }) => time ?? [])
    .sort()
    .at(-1);
}
