import { groupBy } from '../model/group-by.ts';
import type { Report } from '../model/report.ts';
import { age, count, label, listOf } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { canKeep, DISK_LEGEND, diskName, disksVerdict } from './disks.ts';
import { ignoredSentences, verdict } from './overview.ts';
import type { Style } from './style.ts';

const MOST_WAITS = 5;

/** The deletions that are not stuck, with like ones folded. */
export function progressLines({ objects, source, scope }: Report, { width }: Style): string[] {
  const progressing = objects
    .filter(({ state, causes }) => state === 'progressing' && causes.length === 0)
    .map((object) => ({
      ...object,
      waited: Date.parse(source.observedAt) - Date.parse(object.deletionTimestamp ?? ''),
    }));
  if (progressing.length === 0) return [];
  const isYoung = ({ waited }: { waited: number }): boolean =>
    waited >= 0 && waited < (scope.stuckAfterSeconds ?? 0) * 1000;
  const groups = [
    ...groupBy(
      progressing.toSorted((a, b) => Number(isYoung(b)) - Number(isYoung(a)) || b.waited - a.waited),
      ({ kind, waitsFor, waited }) => `${kind}|${waited < 0 || waitsFor}`,
    ).values(),
  ];
  const items = groups.slice(0, MOST_WAITS).flatMap(([first, ...rest]) => {
    if (!first) return [];
    const names = `${label(first)}${rest.length > 0 ? ` and ${count(rest.length, 'more', 'more')}` : ''}`;
    return `${names}${first.waited >= 0 ? `, for ${age(first.waited)}` : ''}: waiting for ${first.waitsFor}.`;
  });
  const omitted = groups.slice(MOST_WAITS).flat().length;
  return [
    'Still being deleted, and not yet stuck:',
    ...[
      ...items,
      ...(omitted > 0 ? [`${count(omitted, 'more', 'more')}, which -o json lists.`] : []),
    ].flatMap((item) => wrap(item, width - 5).map((line, index) => `   ${index === 0 ? '-' : ' '} ${line}`)),
    ...(progressing.some(isYoung)
      ? wrap(
          `A deletion counts as stuck after ${age((scope.stuckAfterSeconds ?? 0) * 1000)}. To judge these now, add --stuck-after=0s.`,
          width,
        )
      : []),
  ];
}

/** Targets that are not being deleted, and what `unblock` has changed for a while. */
export function asides({ objects, temporaryChanges, edges, scope }: Report): string[] {
  const awaited = new Set(edges.map(({ to }) => to));
  const culprits = new Set(scope.culprits?.map(label));
  const live = objects.filter(
    (object) => object.state === 'live' && !awaited.has(object.id) && !culprits.has(label(object)),
  );
  const hint = live.some(({ kind }) => kind === 'Namespace')
    ? ' To see what is stuck inside a namespace, name it with -n.'
    : '';
  return [
    ...ignoredSentences({ objects }),
    ...(live.length > 0 ? [`Not being deleted: ${listOf(live.map(label))}.${hint}`] : []),
    ...[...groupBy(temporaryChanges, ({ run }) => run)].map(([run, changes]) => {
      const what = listOf(
        changes.map(({ object, summary }) => `${label(object)} (${summary})`),
        4,
      );
      return changes.every(({ abandoned }) => abandoned)
        ? `Left behind by unblock run ${run}: ${what}. The next unblock reverts that.`
        : `Temporary changes of unblock run ${run}, which is still going or has just died: ${what}. If it died, the next unblock reverts them.`;
    }),
  ];
}

/** What a format of rows alone cannot say, for stderr. */
export function besideRows(report: Report, marked: boolean): string[] {
  const { causes, coverage, disksAtRisk, objects, notes = [] } = report;
  const progressing = objects.filter(({ state }) => state === 'progressing').length;
  return [
    marked && causes.some((cause) => cause.disksAtRisk > 0) && DISK_LEGEND,
    causes.length === 0 ? `${verdict(report)}.` : !coverage.complete && 'Not everything could be read.',
    progressing > 0 && `${count(progressing, 'deletion is', 'deletions are')} not yet stuck.`,
    disksAtRisk.length > 0 &&
      `${disksVerdict(disksAtRisk)}: ${listOf(disksAtRisk.map(diskName))}.${canKeep(disksAtRisk) ? ' -o text says how to keep the data.' : ''}`,
    report.rescues &&
      `Deleted by accident? Run stuckctl rescue now, on ${listOf(report.rescues.map(({ object }) => label(object)))}.`,
    ...ignoredSentences(report),
    ...notes,
  ].filter((line) => typeof line === 'string');
}
