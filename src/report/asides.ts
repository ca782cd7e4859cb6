import { groupBy } from '../model/group-by.ts';
import type { Report } from '../model/report.ts';
import { age, count, label, listOf } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { canKeep, DISK_LEGEND, diskName, disksVerdict } from './disks.ts';
import { ignoredSentences, verdict } from './overview.ts';
import { indented, type Style } from './style.ts';

const MAX_WAITS = 5;

/** Prints the deletions that are not stuck, with similar ones in one line. */
export function progressLines({ objects, source, scope }: Report, style: Style): string[] {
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
  const items = groups.slice(0, MAX_WAITS).flatMap(([first, ...rest]) => {
    if (!first) return [];
    const names = `${label(first)}${rest.length > 0 ? ` and ${count(rest.length, 'more', 'more')}` : ''}`;
    return `${names}${first.waited >= 0 ? `, for ${age(first.waited)}` : ''}: waiting for ${first.waitsFor}.`;
  });
  const omitted = groups.slice(MAX_WAITS).flat().length;
  return [
    'Still being deleted, and not yet stuck:',
    ...[
      ...items,
      ...(omitted > 0 ? [`${count(omitted, 'more', 'more')}, which -o json lists.`] : []),
    ].flatMap((item) => indented(style, item, 5, '   - ')),
    ...(progressing.some(isYoung)
      ? wrap(
          `A deletion counts as stuck after ${age((scope.stuckAfterSeconds ?? 0) * 1000)}. To diagnose these now, add --stuck-after=0s.`,
          style.width,
        )
      : []),
  ];
}

/** Returns sentences on ignored objects, targets that are not being deleted, and temporary changes. */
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
        ? `Left behind by unblock run ${run}: ${what}. Run unblock to revert these changes.`
        : `Temporary changes of unblock run ${run}, which is still running or was just killed: ${what}. If it was killed, the next unblock reverts them.`;
    }),
  ];
}

/** Returns the notes that do not fit in a format of rows, for stderr. */
export function notesBesideRows(report: Report, marked: boolean): string[] {
  const { causes, coverage, disksAtRisk, objects, notes = [] } = report;
  const progressing = objects.filter(({ state }) => state === 'progressing').length;
  return [
    marked && causes.some((cause) => cause.disksAtRisk > 0) && DISK_LEGEND,
    causes.length === 0 ? `${verdict(report)}.` : !coverage.complete && 'Not everything could be read.',
    progressing > 0 && `${count(progressing, 'deletion is', 'deletions are')} not yet stuck.`,
    disksAtRisk.length > 0 &&
      `${disksVerdict(disksAtRisk)}: ${listOf(disksAtRisk.map(diskName))}.${canKeep(disksAtRisk) ? ' -o text shows how to keep the data.' : ''}`,
    report.rescues &&
      `Deleted by accident? Run stuckctl rescue now, on ${listOf(report.rescues.map(({ object }) => label(object)))}.`,
    ...ignoredSentences(report),
    ...notes,
  ].filter((line) => typeof line === 'string');
}
