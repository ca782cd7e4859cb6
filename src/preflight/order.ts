import { cascadeFlag, objectArgs } from '../actions/command.ts';
import { type Command, invoke } from '../model/command.ts';
import { groupBy } from '../model/group-by.ts';
import type { Propagation } from '../safety/cascade.ts';
import type { Effect } from '../safety/effect.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';

/** Objects that are deleted together. The next stage begins after all of them have finished deleting. */
export interface Stage {
  objects: KubeObject[];
  /** Objects that are also deleted in this stage, but awaited in a later stage. */
  started?: KubeObject[];
  propagation: Propagation;
}

export const NAMES_PER_COMMAND = 20;

export const effectsOfStages = (stages: Stage[]): Effect[] =>
  stages.flatMap(({ objects, propagation }) => objects.map((deletes) => ({ deletes, propagation })));

/**
 * Returns the kubectl commands for a stage. Any object may wait for any other, so all are deleted before any is
 * awaited. `selectors` are kubectl arguments that select more objects.
 */
export function deleteCommands(
  { objects, started = [], propagation }: Stage,
  selectors: string[][] = [],
): Command[] {
  const selecting = (some: KubeObject[]): (string | undefined)[][] =>
    [...groupBy(some, ({ namespace }) => namespace)].flatMap(([namespace, alike]) =>
      Array.from({ length: Math.ceil(alike.length / NAMES_PER_COMMAND) }, (_, index) => [
        ...alike
          .slice(index * NAMES_PER_COMMAND, (index + 1) * NAMES_PER_COMMAND)
          .map((each) => objectArgs(each)[0]),
        ...(namespace ? ['-n', namespace] : []),
        cascadeFlag(propagation),
        '--ignore-not-found',
      ]),
    );
  const all = [...selectors, ...selecting(objects)];
  const leading = all.slice(0, -1);
  return [
    ...[...selecting(started), ...leading].map((words) =>
      invoke('kubectl', 'delete', ...words, '--wait=false'),
    ),
    ...[...all.slice(-1), ...leading].map((words) =>
      invoke('kubectl', 'delete', ...words, '--wait', '--timeout=5m'),
    ),
  ];
}
