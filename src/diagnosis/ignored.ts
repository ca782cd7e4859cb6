import { reachable } from '../model/traversal.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { listOf } from '../text/phrases.ts';
import type { Graph } from './graph.ts';
import { resolveTargets, type Scope } from './scope.ts';

/** Marks an object, or all objects in a namespace, as known to be stuck. The value is the reason. */
export const IGNORE = 'stuckctl.io/ignore';

const LONGEST_REASON = 200;

function annotatedObjectFor(view: View, object: KubeObject): KubeObject | undefined {
  const namespace = object.namespace && view.objects.get({ type: Types.namespace, name: object.namespace });
  return [object, namespace || undefined].find((each) => each?.annotations?.[IGNORE] !== undefined);
}

export function whyIgnored(view: View, object: KubeObject): string | undefined {
  const annotated = object.deletionTimestamp && annotatedObjectFor(view, object);
  return annotated
    ? annotated.annotations?.[IGNORE]?.slice(0, LONGEST_REASON) || 'no reason was given'
    : undefined;
}

/** Returns a test for ignored objects to skip. Naming the object or its annotated namespace overrides the skip. */
export function skipTestFor(view: View, scope: Scope): (object: KubeObject) => boolean {
  const targets = resolveTargets(scope, view.snapshot.types);
  const isNamed = (object: KubeObject): boolean =>
    targets.some(
      ({ type, namespace = object.namespace, name }) =>
        type === object.type && name === object.name && namespace === object.namespace,
    );
  return (object) => {
    const annotated = object.deletionTimestamp && annotatedObjectFor(view, object);
    return !!annotated && !isNamed(object) && !isNamed(annotated);
  };
}

/** Maps each object that is reachable only through an ignored object to that ignored object. */
export function behindIgnored(
  view: View,
  scope: Scope,
  inScope: KubeObject[],
  { waits }: Graph,
): Map<KubeObject, KubeObject> {
  const isSkipped = skipTestFor(view, scope);
  const ignored = [...waits.keys()].filter(isSkipped);
  if (ignored.length === 0) return new Map();
  const below = (object: KubeObject): KubeObject[] => waits.get(object)?.map(({ on }) => on) ?? [];
  const notSkipped = (objects: KubeObject[]): KubeObject[] => objects.filter((each) => !isSkipped(each));
  const wanted = reachable(notSkipped(inScope), (object) => notSkipped(below(object)));
  const behind = new Map(ignored.map((object) => [object, object]));
  for (const object of ignored)
    for (const each of reachable([object], (above) =>
      below(above).filter((on) => !wanted.has(on) && !behind.has(on)),
    ))
      behind.set(each, object);
  return behind;
}

export function noteOnIgnored(view: View, accepted: KubeObject[]): string[] {
  const names = listOf(accepted.map((object) => view.label(object)));
  return names ? [`Skipped because of ${IGNORE}: ${names}. To unblock one, name it.`] : [];
}
