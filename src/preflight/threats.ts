import { cascadeOf, type Start } from '../safety/cascade.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { backendThreats } from './backends.ts';
import { controllerThreats } from './controllers.ts';
import type { Threat } from './hazard.ts';
import { causesInWait } from './lying-in-wait.ts';
import { mountThreats } from './mounts.ts';
import { prerequisiteThreats } from './prerequisites.ts';

/** Returns the hazards of deleting all of these objects at once. */
export function threatsOf(view: View, starts: Start[]): Threat[] {
  const all = cascadeOf(view, starts);
  const telling: string[] = [Types.pod, Types.claim, Types.volume, Types.attachment, Types.namespace];
  readBodies(
    view,
    [...all.deletions.keys()].filter(
      (each) => telling.includes(each.type) || operatorFinalizersOf(each).length > 0,
    ),
  );
  // Keep only direct deletions. A PV, or an object that was only waiting, finishes deleting later by itself.
  const cascade = { ...all, deletions: new Map([...all.deletions].filter(([, { direct }]) => direct)) };
  return [
    ...controllerThreats(view, cascade),
    ...prerequisiteThreats(view, cascade),
    ...backendThreats(view, cascade),
    ...mountThreats(view, cascade),
    ...causesInWait(view, cascade),
  ];
}
