import type { Cause, Report, ReportObject } from '../model/report.ts';

/** Up to this many objects are drawn one by one. */
const FEW = 12;
export const MAX_GROUPS = 30;

export interface Group {
  /** The group's objects: at least one. */
  members: ReportObject[];
  /** True for the last group, of the objects that did not fit, which need not be similar. */
  remainder: boolean;
}

/**
 * Sorts objects into at most MAX_GROUPS groups of similar ones, giving up as few distinctions as it can.
 * Both ends of a chain stay apart from its middle: they are the deleted object and its blocker.
 */
export function fold(report: Report, drawn: readonly Cause[]): Group[] {
  const waitedOn = new Set(report.edges.map((edge) => edge.to));
  const directCauses = new Map<string, string[]>();
  for (const cause of drawn) for (const id of cause.holds) append(directCauses, id, cause.id);

  const ref = (object: ReportObject): unknown[] => [
    object.apiVersion,
    object.kind,
    object.state,
    waitedOn.has(object.id),
    directCauses.get(object.id),
  ];
  const likenesses: ((object: ReportObject) => unknown)[] = [
    // A top-level object is usually the one that somebody deleted, and will look for.
    (object) => (waitedOn.has(object.id) ? [ref(object), object.causes, object.namespace] : object.id),
    (object) => [ref(object), object.causes, object.namespace],
    (object) => [ref(object), object.causes],
    ref,
  ];

  let groups = report.objects.map((object) => [object]);
  for (const likeness of likenesses) {
    if (groups.length <= FEW) break;
    const byKey = new Map<string, ReportObject[]>();
    for (const object of report.objects) append(byKey, JSON.stringify(likeness(object)), object);
    groups = [...byKey.values()];
    if (groups.length <= MAX_GROUPS && !crowded(groups)) break;
  }
  if (groups.length <= MAX_GROUPS) return groups.map((members) => ({ members, remainder: false }));

  const distance = distances(report, [...directCauses.keys()]);
  const ranked = groups
    .map((members) => ({
      members,
      rank: members.reduce((least, { id }) => Math.min(least, distance.get(id) ?? least), distance.size),
    }))
    .sort((a, b) => a.rank - b.rank);
  return [
    ...ranked.slice(0, MAX_GROUPS - 1).map(({ members }) => ({ members, remainder: false })),
    { members: ranked.slice(MAX_GROUPS - 1).flatMap(({ members }) => members), remainder: true },
  ];
}

/** Returns true if one kind alone would fill a row too wide to read. */
function crowded(groups: readonly ReportObject[][]): boolean {
  const byKind = new Map<string, ReportObject[][]>();
  for (const members of groups) append(byKind, members[0]?.kind ?? '', members);
  return [...byKind.values()].some((ofKind) => ofKind.length > FEW / 2);
}

/** Counts the edges from each object to a directly blocked one. Breadth first, so a deep chain needs no stack. */
function distances(report: Report, blocked: readonly string[]): Map<string, number> {
  const waiters = new Map<string, string[]>();
  for (const edge of report.edges) append(waiters, edge.to, edge.from);
  const distance = new Map(blocked.map((id) => [id, 0]));
  // A Map's iterator visits the entries that are added on the way.
  for (const [id, steps] of distance) {
    for (const waiter of waiters.get(id) ?? []) if (!distance.has(waiter)) distance.set(waiter, steps + 1);
  }
  return distance;
}

function append<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
