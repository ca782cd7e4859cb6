import { cascadeOf, type Start } from '../safety/cascade.ts';
import { readBodies } from '../snapshot/bodies.ts';
import { operatorFinalizersOf } from '../snapshot/finalizers.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { backendHazards } from './backends.ts';
import { controllerHazards } from './controllers.ts';
import type { ObjectHazard } from './hazard.ts';
import { latentCauses } from './latent-causes.ts';
import { mountHazards } from './mounts.ts';
import { prerequisiteHazards } from './prerequisites.ts';

/** Returns the hazards of deleting all of these objects at once. */
export function objectHazardsOf(view: View, starts: Start[]): ObjectHazard[] {
  const all = cascadeOf(view, starts);
  const typesNeedingBodies: string[] = [
    Types.pod,
    Types.claim,
    Types.volume,
    Types.attachment,
    Types.namespace,
  ];
  readBodies(
    view,
    [...all.deletions.keys()].filter(
      (each) => typesNeedingBodies.includes(each.type) || operatorFinalizersOf(each).length > 0,
    ),
  );
  // Keep only direct deletions. A PV, or an object that was only waiting, finishes deleting later by itself.
  const cascade = { ...all, deletions: new Map([...all.deletions].filter(([, { direct }]) => direct)) };
  return [
    ...controllerHazards(view, cascade),
    ...prerequisiteHazards(view, cascade),
    ...backendHazards(view, cascade),
    ...mountHazards(view, cascade),
    ...latentCauses(view, cascade),
  ];
}
