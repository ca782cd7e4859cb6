import type { Fix } from '../actions/fix.ts';
import type { Start } from '../safety/cascade.ts';
import { cascadeOf } from '../safety/cascade.ts';
import { readBodies } from '../snapshot/bodies.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import type { Threat } from './hazard.ts';

export const KEEP = 'helm.sh/resource-policy';

export const saysKeep = (policy: string | undefined): boolean => policy?.trim().toLowerCase() === 'keep';

/** The census has no annotations of live objects, so these are read. */
export function keptAmong(view: View, objects: KubeObject[]): KubeObject[] {
  readBodies(view, objects);
  return objects.filter((object) => !object.deletionTimestamp && saysKeep(object.annotations?.[KEEP]));
}

/** Those of these objects whose deletion would take a kept one with it. `known` are kept by their manifests. */
export function harmingKept(view: View, starts: Start[], known: KubeObject[]): Set<KubeObject> {
  const { deletions, leadingTo } = cascadeOf(view, starts);
  return leadingTo([...known, ...keptAmong(view, [...deletions.keys()])]);
}

/** No order averts a threat if what would have to go first has to stay. */
export function sparing(threats: Threat[], harming: Set<KubeObject>): Threat[] {
  const fix: Fix = {
    summary: `Leave what they need out of the delete: to delete them first would break ${KEEP}: keep. If that no longer holds, remove the annotation and run preflight again.`,
    risk: 'repair',
  };
  return threats.map((threat) =>
    threat.first && harming.has(threat.first)
      ? { ...threat, key: `${threat.key}|kept`, first: undefined, fixes: [fix] }
      : threat,
  );
}
