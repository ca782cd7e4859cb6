import { groupBy } from '../model/group-by.ts';
import type { StepRecord } from '../plan/outcome.ts';
import { sentences } from '../text/phrases.ts';

/** A step as it is printed. `similar` has the ids of the other steps that it stands for. */
export type ShownStep = StepRecord & { similar?: number[] };

/** Fewer similar steps than this are printed one by one. */
const MANY = 10;

/** Merges many similar steps, for printing only. Each is still confirmed and applied by itself. */
export function foldSteps(steps: StepRecord[]): ShownStep[] {
  const groups = groupBy(steps, ({ cause, summary, risk, status, detail, overrules, changes }) =>
    JSON.stringify([
      cause,
      summary,
      risk,
      status,
      detail,
      overrules,
      changes.some(({ outsideScope }) => outsideScope),
    ]),
  );
  return [...groups.values()]
    .flatMap(([first, ...others]): ShownStep[] => {
      if (!first) return [];
      return others.length + 1 < MANY ? [first, ...others] : [merged(first, others)];
    })
    .sort((a, b) => a.id - b.id);
}

function merged(first: StepRecord, others: StepRecord[]): ShownStep {
  const steps = [first, ...others];
  const distinct = <T>(pick: (step: StepRecord) => T | readonly T[]): T[] => [
    ...new Set(steps.flatMap(pick)),
  ];
  const byId = <T extends { id: string }>(objects: T[]): T[] => [
    ...new Map(objects.map((object) => [object.id, object])).values(),
  ];
  return {
    ...first,
    similar: others.map(({ id }) => id),
    reason: `${first.reason} The other steps have similar causes.`,
    changes: distinct(({ changes }) => changes),
    loses: sentences(distinct(({ loses }) => loses)),
    warning: sentences(distinct(({ warning }) => warning)),
    safer: distinct(({ safer }) => safer),
    frees: byId(distinct(({ frees }) => frees)),
    // A held-back step deletes nothing, and the end of the run lists every disk at risk.
    goes: first.status === 'held-back' ? [] : byId(distinct(({ goes }) => goes)),
    disks: distinct(({ disks }) => disks),
    unread: distinct(({ unread }) => unread),
    targets: distinct(({ targets = [] }) => targets),
    externalIds: distinct(({ externalIds = [] }) => externalIds),
    externalIdsUnread: steps.reduce((sum, { externalIdsUnread = 0 }) => sum + externalIdsUnread, 0),
  };
}
