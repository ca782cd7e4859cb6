import type { HarmfulCleanup } from '../safety/cleanups.ts';
import type { Footprint } from '../safety/footprint.ts';
import { disksLost, mayHideMore } from '../safety/footprint.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import { count, listOf } from '../text/phrases.ts';
import { describeDestruction } from './disks.ts';
import { mountWarning } from './mount-warning.ts';
import { dataOf } from './volume-data.ts';

const MAX_NAMED = 3;

/** Describes the first few items and counts the rest. A footprint may contain thousands of objects. */
function describeFirst<T>(
  items: readonly T[],
  describe: (item: T) => string,
  more: (rest: number) => string,
): string[] {
  const rest = items.length - MAX_NAMED;
  return [...items.slice(0, MAX_NAMED).map(describe), ...(rest > 0 ? [more(rest)] : [])];
}

function labelList(view: View, objects: readonly KubeObject[]): string {
  const first = objects.slice(0, MAX_NAMED).map((object) => view.label(object));
  return objects.length > MAX_NAMED
    ? `${first.join(', ')} and ${objects.length - MAX_NAMED} more`
    : listOf(first);
}

function withIdentifier(view: View, object: KubeObject): string {
  const [id] = object.body?.externalIds ?? [];
  return `${view.label(object)}${id ? ` (${id.value})` : ''}`;
}

/** Returns the object on the path to `object` that is linked to the step only by being in the same namespace. */
function neighbourOnPath({ deletions }: Footprint, object: KubeObject): KubeObject | undefined {
  for (let each: KubeObject | undefined = object; each; each = deletions.get(each)?.through)
    if (deletions.get(each)?.as === 'neighbour') return each;
  return undefined;
}

/** Summarizes a footprint's losses in a few sentences. The plan lists every object separately. */
export function describeLosses(view: View, print: Footprint, retaining: boolean): string[] {
  const { harms, outside, stopped, unread } = print;
  const collected = print.collected.filter((object) => print.deletions.get(object)?.as !== 'named');
  const withCondition = (object: KubeObject, text: string): string => {
    const neighbour = neighbourOnPath(print, object);
    return neighbour
      ? `If ${view.label(neighbour)} is waiting for this step, ${text.replace(/^The /, 'the ')}`
      : text;
  };
  const harmText = ({ object, known, managed }: HarmfulCleanup): string => {
    const operations = [
      ...new Set(known.map(({ does, what }) => `${does} ${what}`)),
      ...(managed.length > 0 ? [`may delete ${labelList(view, managed)}`] : []),
    ];
    return withCondition(
      object,
      `The cleanup of ${withIdentifier(view, object)} ${operations.join(', and ')}.`,
    );
  };
  const disks = disksLost(print, retaining);
  const isCertain = ({ volume, lostWith }: (typeof disks)[number]): boolean =>
    !!volume && dataOf(view, volume).state === 'exists' && !neighbourOnPath(print, lostWith);
  const mounts = print.mounted.flatMap((attachment) => mountWarning(view, attachment) ?? []);
  return [
    ...describeFirst(mounts, String, (rest) => `${count(rest, 'more volume')} may still be mounted.`),
    ...stopped.map(
      ({ workload, deletion, at }) =>
        `${view.label(workload)} was stopped at ${at}, after ${withIdentifier(view, deletion)} was deleted. Someone may have stopped it to save that object.`,
    ),
    ...describeFirst(
      disks,
      (disk) => withCondition(disk.lostWith, describeDestruction(view, disk)),
      (rest) =>
        `${count(rest, 'more disk')} ${disks.slice(MAX_NAMED).every(isCertain) ? 'will' : 'may'} be destroyed.`,
    ),
    ...describeFirst(harms, harmText, (rest) => `${count(rest, 'more cleanup')} may destroy data.`),
    ...(collected.length > 0 ? [`${labelList(view, collected)} will be deleted too.`] : []),
    ...describeFirst(
      outside,
      (object) => `The cleanup of ${withIdentifier(view, object)}, which is outside the scope, may run too.`,
      (rest) => `${count(rest, 'more cleanup')} outside the scope may run.`,
    ),
    ...(mayHideMore(view, print)
      ? [
          `More objects may be deleted: ${listOf(unread)} could not be listed. With permission to list them, the risk may be lower.`,
        ]
      : []),
  ];
}
