import type { Start } from '../safety/cascade.ts';
import { cascadeOf } from '../safety/cascade.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { KEEP } from '../snapshot/managed-by.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';

export { KEEP };

/** `helm uninstall` leaves an object whatever the value is, though it reports only those that say `keep`. */
export const saysKeep = (policy: string | undefined): boolean => policy !== undefined;

export const hasKeepPolicy = ({ deletionTimestamp, annotations }: KubeObject): boolean =>
  !deletionTimestamp && saysKeep(annotations?.[KEEP]);

/** The census has no annotations of live objects, so these are read. */
export function keptAmong(view: View, objects: KubeObject[]): KubeObject[] {
  readBodies(view, objects);
  return objects.filter(hasKeepPolicy);
}

/** Those of these objects whose deletion would take a kept one with it. `known` are kept by their manifests. */
export function harmingKept(view: View, starts: Start[], known: KubeObject[]): Set<KubeObject> {
  const { deletions, leadingTo } = cascadeOf(view, starts);
  return leadingTo([...known, ...keptAmong(view, [...deletions.keys()])]);
}
