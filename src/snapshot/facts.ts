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

/** A cluster has thousands of Nodes, CSINodes and node Leases, so they are listed only when many are needed. */
export function fetchPerNode(view: View, ref: ObjectRef): KubeObject | undefined {
  const asked = view.memoFor(fetchPerNode, ref.type, () => new Set<string>()).add(ref.name);
  if (asked.size > 10) view.bodies(ref.type, ref.namespace);
  return view.fetch(ref, asked.size <= 10);
}

/** How long ago the delete was sent. A deletionTimestamp lies at the end of the grace period. */
export function sinceDeletion(view: View, { deletionTimestamp, gracePeriodSeconds = 0 }: KubeObject): number {
  return view.since(deletionTimestamp) + gracePeriodSeconds * 1000;
}

/** By the kubelet's last report, none of the pod's containers runs. */
export function hasExited({ body }: KubeObject): boolean {
  const { phase = '', containers = [] } = body?.pod ?? {};
  return (
    ['Succeeded', 'Failed'].includes(phase) ||
    (containers.length > 0 && containers.every(({ state }) => state === 'terminated'))
  );
}

/** When the API server, by its own clock, last stored a change to the object. */
export function lastWriteOf({ managers }: KubeObject): string | undefined {
  return managers
    ?.flatMap(({ time }) => time ?? [])
    .sort()
    .at(-1);
}
