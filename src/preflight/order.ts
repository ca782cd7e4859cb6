import { objectWords } from '../actions/command.ts';
import { type Command, invoke } from '../model/command.ts';
import { groupBy } from '../model/group-by.ts';
import type { Propagation } from '../safety/cascade.ts';
import { cascadeOf, deleting } from '../safety/cascade.ts';
import { compareRefs } from '../snapshot/object-index.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import type { Threat } from './hazard.ts';

export const NAMES_PER_COMMAND = 20;

export const cascadeFlag = (propagation: Propagation): string | undefined =>
  propagation === 'background' ? undefined : `--cascade=${propagation}`;

export function deleteCommands(objects: KubeObject[], propagation: Propagation = 'background'): Command[] {
  const flags = [cascadeFlag(propagation), '--ignore-not-found', '--wait'];
  return [...groupBy(objects, ({ namespace }) => namespace)].flatMap(([namespace, alike]) => {
    const words = alike.map((object) => objectWords(object)[0]);
    return Array.from({ length: Math.ceil(words.length / NAMES_PER_COMMAND) }, (_, index) =>
      invoke(
        'kubectl',
        'delete',
        ...words.slice(index * NAMES_PER_COMMAND, (index + 1) * NAMES_PER_COMMAND),
        ...(namespace ? ['-n', namespace] : []),
        ...flags,
      ),
    );
  });
}

/** The commands that delete the same things in an order that averts every threat that an order can. */
export function safeOrder(
  view: View,
  named: KubeObject[],
  threats: Threat[],
  propagation: Propagation,
): Command[] {
  const fronts = threats.filter(({ first, code }) => first && code === 'outlives-backend');
  const stages = [
    ...inStages(
      view,
      threats.filter((threat) => threat.first && !fronts.includes(threat)),
    ),
    firstsOf(fronts),
  ];
  const early = new Set(stages.flat());
  if (early.size === 0) return [];
  // kubectl cannot name an instance once its CRD has gone, and the CRD takes it along anyway.
  const crds = new Set([...named, ...early].flatMap(({ type, name }) => (type === Types.crd ? name : [])));
  const rest = named.filter((object) => !early.has(object) && !crds.has(object.type));
  return [...stages.flatMap((stage) => deleteCommands(stage)), ...deleteCommands(rest, propagation)];
}

export function firstsOf(threats: Threat[]): KubeObject[] {
  return [...new Set(threats.flatMap(({ first }) => first ?? []))].sort(compareRefs);
}

/** An object may own another's controller, as when one operator installs the next. That other goes before it. */
function inStages(view: View, threats: Threat[]): KubeObject[][] {
  const stages: KubeObject[][] = [];
  let groups = [...groupBy(threats, ({ code, key }) => `${code}|${key}`).values()];
  while (groups.length > 0) {
    const pending = groups;
    const ready = pending.filter((group) => {
      const { deletions } = cascadeOf(view, deleting(firstsOf(group), 'background'));
      return !pending.some(
        (other) => other !== group && other.some(({ needs }) => needs?.some((part) => deletions.has(part))),
      );
    });
    const stage = ready.length > 0 ? ready : pending;
    stages.push(firstsOf(stage.flat()));
    groups = pending.filter((group) => !stage.includes(group));
  }
  return stages;
}
