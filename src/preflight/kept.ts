import type { Start } from '../safety/cascade.ts';
import { cascadeOf } from '../safety/cascade.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { KEEP } from '../snapshot/managed-by.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';

export { KEEP };

/** `helm uninstall` keeps an object with any resource policy, although it only reports those set to `keep`. */
export const isKeepPolicy = (policy: string | undefined): boolean => policy !== undefined;

export const hasKeepPolicy = ({ deletionTimestamp, annotations }: KubeObject): boolean =>
  !deletionTimestamp && isKeepPolicy(annotations?.[KEEP]);

/** Returns the objects marked for Helm to keep. The metadata scan omits annotations, so this reads the objects. */
export function keptAmong(view: View, objects: KubeObject[]): KubeObject[] {
  readBodies(view, objects);
  return objects.filter(hasKeepPolicy);
}

/** Returns the objects whose deletion would also delete a kept object. `known` are kept by their manifests. */
export function deletingKept(view: View, starts: Start[], known: KubeObject[]): Set<KubeObject> {
  const { deletions, leadingTo } = cascadeOf(view, starts);
  return leadingTo([...known, ...keptAmong(view, [...deletions.keys()])]);
}
