import { hasExited } from '../snapshot/facts.ts';
import { Finalizers, finalizersOf } from '../snapshot/finalizers.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { age, listOf } from '../text/phrases.ts';
import type { Graph } from './graph.ts';

const AWAITED = new Map<string, string>([
  [Finalizers.namespace, 'its content'],
  [Finalizers.crd, 'its instances'],
  [Finalizers.foreground, 'its dependents'],
  [Finalizers.orphan, 'its dependents to be orphaned'],
  [Finalizers.claim, 'the pods that use it'],
  [Finalizers.volume, 'its PVC'],
]);

/** Describes what a progressing deletion waits for. A recent deletion is not examined, so this uses its metadata. */
export function awaitedBy(view: View, object: KubeObject, graph: Graph): string {
  const waited = view.waited(object);
  if (waited < 0 && !hasExited(object)) return `its grace period, which ends in ${age(-waited)}`;
  const waits = graph.waits.get(object) ?? [];
  if (waits.length > 0) return listOf(waits.map(({ on }) => view.label(on)));
  const awaited = [
    ...(object.type === Types.pod && object.gracePeriodSeconds ? ['its kubelet'] : []),
    ...finalizersOf(object).map((name) => AWAITED.get(name) ?? `the finalizer ${name}`),
  ];
  return listOf(awaited) || 'the API server';
}
