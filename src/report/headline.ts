import type { Cause, ObjectName, Report, ReportObject } from '../model/report.ts';
import { age } from '../text/phrases.ts';

/** Identifies a cause by the object at the top of its chain, which is the one that the user deleted. */
export interface Headline {
  top: ObjectName & Pick<ReportObject, 'shortName' | 'managedBy'>;
  /** The number of other objects that the cause blocks. */
  more: number;
  /** The age of the oldest deletion. */
  waited: string;
}

/** Returns the time of the delete request in milliseconds, or NaN for a live object. */
export function deletedAt({ deletionTimestamp = '', deletionGracePeriodSeconds = 0 }: ReportObject): number {
  return Date.parse(deletionTimestamp) - deletionGracePeriodSeconds * 1000;
}

export function headlinesOf({ objects, edges, source }: Report): (cause: Cause) => Headline {
  const byId = new Map(objects.map((object) => [object.id, object]));
  const awaited = new Set(edges.map(({ to }) => to));
  const now = Date.parse(source.observedAt);
  return ({ blocks, subject }) => {
    const blocked = blocks.flatMap((id) => byId.get(id) ?? []);
    const oldest = blocked.reduce((least, object) => Math.min(least, deletedAt(object) || least), now);
    return {
      // A cycle has no top.
      top: blocked.find(({ id }) => !awaited.has(id)) ?? blocked[0] ?? subject,
      more: Math.max(0, blocks.length - 1),
      waited: age(now - oldest),
    };
  };
}
