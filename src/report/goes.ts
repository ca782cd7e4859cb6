import { groupBy } from '../model/group-by.ts';
import type { DiskAtRisk } from '../model/report.ts';
import { disksLeft, type Outcome, type StepRecord } from '../plan/outcome.ts';
import { type Going, isWeighty } from '../plan/step.ts';
import { idOf } from '../snapshot/object-index.ts';
import { Types } from '../snapshot/types.ts';
import { label, listOf } from '../text/phrases.ts';
import { canKeep, countDisks, diskSentence, disksVerdict } from './disks.ts';
import { block, bullets, commandLines, type Style } from './style.ts';

/** As many as `listOf` names before it folds. */
const NAMED = 3;

const volumeId = ({ snapshot, volume = '' }: DiskAtRisk): string =>
  idOf({ type: snapshot ? Types.volumeSnapshotContent : Types.volume, name: volume });

/** All that a step lets go beyond the first few that it frees. Only ordinary objects are folded. */
export function goesSections(
  { goes, disks, frees, unread, rebind = [], sameFootprintAs, stage }: StepRecord,
  style: Style,
): string[][] {
  const freed = new Map(frees.map(({ id }, index) => [id, index]));
  const isTold = (each: Going): boolean =>
    isWeighty(each) && !(stage && each.as === 'named')
      ? (freed.get(each.id) ?? NAMED) < NAMED
      : freed.has(each.id) || each.as === 'named';
  const destroyed = new Map(
    disks.flatMap((disk) => (disk.retained || disk.state === 'gone' ? [] : [[volumeId(disk), disk]])),
  );
  const describe = (each: Going): string => {
    const disk = destroyed.get(each.id);
    return `${label(each)}${disk ? `, and its ${disk.snapshot ? 'snapshot' : 'disk'}${disk.handle ? ` ${disk.handle}` : ''}` : ''}`;
  };
  const items = (objects: Going[]): string[] => [
    ...objects.filter(isWeighty).map(describe),
    ...folded(objects.filter((each) => !isWeighty(each))),
  ];
  const isNeighbour = ({ as }: Going): boolean => as === 'neighbour';
  // A stage deletes nothing that is terminating already, so of that only what holds data is worth a line.
  const untold = goes
    .filter((each) => !stage || each.live || isWeighty(each))
    .filter((each) => each.outsideScope || !isTold(each));
  const outside = items(untold.filter((each) => each.outsideScope && !isNeighbour(each)));
  return [
    block(style, 'Also goes', [
      sameFootprintAs ? `The same objects as in step ${sameFootprintAs}.` : undefined,
    ]),
    bullets(style, 'Also goes', items(untold.filter((each) => !each.outsideScope && !isNeighbour(each)))),
    bullets(
      style,
      'May go too',
      items(untold.filter(isNeighbour)).map((item) => `${item}, terminating in the same namespace`),
    ),
    [
      ...(outside.length > 0 ? block(style, 'Beyond', ['This goes too, outside the scope:']) : []),
      ...bullets(style, '', outside),
    ],
    block(style, 'Not listed', [unread.length > 0 ? `${listOf(unread)}, so more may go.` : undefined]),
    [
      ...block(style, 'Bind again', [
        rebind.length > 0
          ? 'Once a volume is Released, run this. Then create its PVC again, with the same name and with spec.volumeName set to the volume.'
          : undefined,
      ]),
      ...rebind.slice(0, NAMED).flatMap((command) => commandLines(style, command, 16)),
      ...block(style, '', [
        rebind.length > NAMED ? 'The same for the others, which -o json lists.' : undefined,
      ]),
    ],
  ];
}

/** The disks that a step destroys, in few words. Those that nobody would expect come first. */
export function destroysLines({ goes, disks }: StepRecord, style: Style): string[] {
  const beyond = new Set(goes.flatMap(({ id, outsideScope }) => (outsideScope ? id : [])));
  const isOutside = (disk: DiskAtRisk): boolean =>
    beyond.has(volumeId(disk)) || (!!disk.claim && beyond.has(idOf({ ...disk.claim, type: Types.claim })));
  const lost = disks.filter(({ retained }) => !retained);
  const outside = lost.filter(isOutside);
  if (lost.length === 0) return [];
  return [
    ...block(style, 'Destroys', [
      `${countDisks(lost)}${outside.length > 0 ? `, first the ${outside.length} outside the scope` : ''}:`,
    ]),
    ...bullets(style, '', [...new Set([...outside, ...lost])].map(diskSentence)),
  ];
}

function folded(objects: Going[]): string[] {
  if (objects.length <= NAMED) return objects.map(label);
  const kinds = [...groupBy(objects, ({ kind }) => kind)].map(([kind, alike]) =>
    alike.length === 1 ? alike.map(label).join() : `${alike.length} ${kind}`,
  );
  const namespaces = [...new Set(objects.flatMap(({ namespace }) => namespace ?? []))];
  return [`${listOf(kinds, 8)}${namespaces.length > 0 ? ` (in ${listOf(namespaces)})` : ''}`];
}

/** What is still at risk when `unblock` ends. */
export function disksLeftLines(outcome: Outcome, style: Style): string[] {
  const left = disksLeft(outcome);
  if (left.length === 0) return [];
  const advice = outcome.retainVolumes || !canKeep(left) ? '' : ' To keep the data, add --retain-volumes.';
  return [
    ...block(style, 'At risk', [`${disksVerdict(left, ' once the deletion ends')}.${advice}`]),
    ...bullets(style, '', left.map(diskSentence)),
  ];
}

/** How to use each volume that the run retained. None is left out, since a backup's path is told nowhere else. */
export function retainedLines({ retained = [] }: Outcome, style: Style): string[] {
  return retained.flatMap(({ text, command }, index) => [
    ...block(style, index === 0 ? 'Bind again' : '', [text]),
    ...commandLines(style, command, 16),
  ]);
}
