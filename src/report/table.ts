import Table from 'cli-table3';
import { automaticFix, type Cause, type Report, type ReportObject, stuckIn } from '../model/report.ts';
import { describeManager } from '../snapshot/managed-by.ts';
import { groupOf } from '../snapshot/types.ts';
import { count, label, qualifiedName } from '../text/phrases.ts';
import { DISK_LEGEND, DISK_MARK } from './disks.ts';
import { clipped, documentText } from './document-text.ts';
import { type Headline, headlinesOf } from './headline.ts';
import { coloured, type Style } from './style.ts';

const HEAD = ['KEY', 'STUCK', 'CAUSE', 'AGE', 'UNBLOCK'];
const GAP = '  ';
/** A column is dropped before a name is cut shorter than this. */
const MIN_NAME = 8;
const BORDERS =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid';

/** Returns the risk of the best step that `unblock` has for the cause. */
function fixOf({ remedies, ignored }: Cause): string {
  if (ignored) return 'ignored';
  return automaticFix(remedies)?.risk ?? 'no';
}

/** Prints a row for each cause. If a name would become unreadable, AGE is dropped, and then UNBLOCK. */
export function tableLines(report: Report, { chalk, width }: Style, most = Infinity): string[] {
  const headlineOf = headlinesOf(report);
  const causes = report.causes.slice(0, most).map((cause) => ({ cause, headline: headlineOf(cause) }));
  const rowsWithin = (room: number, minName: number): string[][] => [
    HEAD,
    ...causes.map(({ cause, headline }) => [
      cause.key,
      stuckCell(cause, headline, room, minName),
      cause.code,
      headline.waited,
      fixOf(cause),
    ]),
  ];
  const narrowest = rowsWithin(0, MIN_NAME);
  const widths = HEAD.map((_, at) =>
    narrowest.reduce((widest, cells) => Math.max(widest, cells[at]?.length ?? 0), 0),
  );
  const spareWith = (columns: number[]): number =>
    columns.reduce((left, at) => left - (widths[at] ?? 0) - GAP.length, width + GAP.length);
  const columns = [
    [0, 1, 2, 3, 4],
    [0, 1, 2, 4],
  ].find((each) => spareWith(each) >= 0) ?? [0, 1, 2];
  const [head = [], ...rows] = rowsWithin((widths[1] ?? 0) + spareWith(columns), MIN_NAME / 2).map((cells) =>
    cells.filter((_, at) => columns.includes(at)),
  );
  const [top = '', ...lines] = aligned(head, rows);
  return [
    chalk.dim(top),
    ...lines.map((line, at) => (causes[at]?.cause.disksAtRisk ? chalk.red(line) : line)),
  ];
}

/** Prints the table in at most `room` lines. A footnote counts the omitted causes, and says `where` they are. */
export function tableWithin(
  report: Report,
  style: Style,
  room: number,
  where: string,
): { lines: string[]; omitted: Cause[] } {
  const { causes } = report;
  const legend = causes.some(({ disksAtRisk }) => disksAtRisk > 0) ? DISK_LEGEND : '';
  const footnote = (omitted: number): string[] => {
    const note = `${omitted > 0 ? `And ${count(omitted, 'more', 'more')}, ${where}.` : ''} ${legend}`;
    return note.trim() ? coloured(style.chalk.dim, note, style) : [];
  };
  const fitsWhole = 1 + causes.length + footnote(0).length <= room;
  const most = fitsWhole ? causes.length : Math.max(1, room - 1 - footnote(causes.length).length);
  return {
    lines: [...tableLines(report, style, most), ...footnote(causes.length - most)],
    omitted: causes.slice(most),
  };
}

/** Cuts the namespace first, and then the middle of the name. The kind is whole, or kubectl's short name for it. */
function stuckCell({ disksAtRisk }: Cause, { top, more }: Headline, room: number, minName: number): string {
  const [before, after] = [disksAtRisk > 0 ? `${DISK_MARK} ` : '', more > 0 ? ` +${more}` : ''];
  const left = room - before.length - after.length;
  if (label(top).length <= left) return `${before}${documentText(label(top))}${after}`;
  const kind = documentText(top.shortName ?? top.kind);
  const most = Math.max(minName, left - kind.length - 1);
  const { namespace, name } = top;
  const spare = most - name.length - 1;
  const fitsNamespace = !namespace || spare >= namespace.length;
  const shown =
    !fitsNamespace && spare > 0
      ? documentText(`${namespace.slice(0, spare - 1)}…/${name}`)
      : clipped(fitsNamespace ? qualifiedName(top) : name, most);
  return `${before}${kind} ${shown}${after}`;
}

/** Prints `-o wide`. As in kubectl, nothing is cut, so a row can exceed the width. */
export function wideLines(report: Report): string[] {
  const headlineOf = headlinesOf(report);
  return aligned(
    [...HEAD, 'CONFIDENCE', 'BLOCKS', 'DISKS', 'CULPRIT', 'MANAGED BY'],
    report.causes.map((cause) => {
      const { top, waited } = headlineOf(cause);
      const manager = top.managedBy ?? cause.managedBy;
      return [
        cause.key,
        label(top),
        cause.code,
        waited,
        fixOf(cause),
        cause.confidence,
        String(cause.blocks.length),
        String(cause.disksAtRisk),
        label(cause.subject),
        manager ? describeManager(manager) : '<none>',
      ].map(documentText);
    }),
  );
}

/** Prints the stuck objects as `kubectl get -o name` does. Ignored objects are left out, or a pipe would unblock them. */
export function nameLines({ objects }: Report): string[] {
  const nameOf = ({ kind, apiVersion, name }: ReportObject): string =>
    documentText(`${[kind.toLowerCase(), groupOf(apiVersion)].filter(Boolean).join('.')}/${name}`);
  return stuckIn({ objects }).map(nameOf);
}

export function aligned(head: string[], rows: string[][]): string[] {
  // Without these styles cli-table3 writes colour codes into pipes.
  const table = new Table({
    head,
    chars: { ...Object.fromEntries(BORDERS.split(' ').map((part) => [part, ''])), middle: GAP },
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
  });
  for (const row of rows) table.push(row);
  return table
    .toString()
    .split('\n')
    .map((line) => line.trimEnd());
}
