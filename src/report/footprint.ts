// The sections that show a step's footprint.

import { script } from '../model/command.ts';
import { groupBy } from '../model/group-by.ts';
import type { DiskAtRisk } from '../model/report.ts';
import type { StepRecord } from '../plan/outcome.ts';
import { type FootprintEntry, isAlwaysListed } from '../plan/step.ts';
import { idOf } from '../snapshot/object-index.ts';
import { Types } from '../snapshot/types.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { countDisks, diskSentence } from './disks.ts';
import { type Section, section } from './section.ts';

const MAX_NAMED = 3;
export const MAX_UNBLOCKED = 2;

/** Puts Namespaces, CRDs and storage first among the objects that a step unblocks, since only the first are named. */
export const unblockedInOrder = (frees: StepRecord['frees']): StepRecord['frees'] =>
  frees.toSorted((a, b) => Number(isAlwaysListed(b)) - Number(isAlwaysListed(a)));

const volumeId = ({ snapshot, volume = '' }: DiskAtRisk): string =>
  idOf({ type: snapshot ? Types.volumeSnapshotContent : Types.volume, name: volume });

/**
 * Lists the objects that a step may delete besides those that it unblocks. A Namespace, CRD, PVC, PV or
 * VolumeSnapshot is always named. Other objects are counted by kind, unless `all` is set.
 */
export function footprintSections(
  { goes, disks, frees, unread, rebind = [], targets = [], sameFootprintAs, stage }: StepRecord,
  all: boolean,
): Section[] {
  const unblocked = new Set(frees.map(({ id }) => id));
  const named = new Set(
    unblockedInOrder(frees)
      .slice(0, all ? undefined : MAX_UNBLOCKED)
      .map(({ id }) => id),
  );
  const destroyed = new Map(
    disks.flatMap((disk) => (disk.retained || disk.state === 'gone' ? [] : [[volumeId(disk), disk]])),
  );
  const isInChange = (each: FootprintEntry): boolean =>
    targets.length <= MAX_NAMED &&
    each.as === 'named' &&
    targets.some((target) => label(target) === label(each));
  const isShownElsewhere = (each: FootprintEntry): boolean =>
    isAlwaysListed(each) && !(stage && each.as === 'named')
      ? (named.has(each.id) || isInChange(each)) && !destroyed.has(each.id)
      : unblocked.has(each.id) || each.as === 'named';
  const describe = (each: FootprintEntry): string => {
    const disk = destroyed.get(each.id);
    return `${label(each)}${disk ? `, and its ${disk.snapshot ? 'snapshot' : 'disk'}${disk.handle ? ` ${disk.handle}` : ''}` : ''}`;
  };
  const items = (objects: FootprintEntry[]): string[] => {
    const ordinary = objects.filter((each) => !isAlwaysListed(each));
    return [
      ...objects.filter(isAlwaysListed).map(describe),
      ...(all ? ordinary.map(label) : countedByKind(ordinary)),
    ];
  };
  const isNeighbour = ({ as }: FootprintEntry): boolean => as === 'neighbour';
  // A stage of `delete` does not delete terminating objects again, so list only those that store data.
  const listed = goes
    .filter((each) => !stage || each.live || isAlwaysListed(each))
    .filter((each) => each.outsideScope || !isShownElsewhere(each));
  const commands = rebind.slice(0, all ? undefined : MAX_NAMED);
  const omitted = rebind.length - commands.length;
  return [
    section('Also deleted', [
      !!sameFootprintAs && `The same objects as in step ${sameFootprintAs}.`,
      ...items(listed.filter((each) => !each.outsideScope && !isNeighbour(each))),
    ]),
    section(
      'May also be deleted',
      items(listed.filter(isNeighbour)).map((item) => `${item}, Terminating in the same namespace`),
    ),
    section(
      'Also deleted, outside the scope',
      items(listed.filter((each) => each.outsideScope && !isNeighbour(each))),
    ),
    section('Not read', [unread.length > 0 && `Could not list ${listOf(unread)}, so more may be deleted.`]),
    section('To reuse', [
      rebind.length > 0 && {
        text: 'When a PV is Released, run its command below. Then recreate its PVC with the same name, and with spec.volumeName set to the PV.',
        notes: omitted > 0 ? [`Add --why to see ${count(omitted, 'more command')}.`] : [],
        command: script(commands),
      },
    ]),
  ];
}

/** Lists the disks that a step destroys. Those outside the scope come first, because nobody expects them. */
export function destroyedSections({ goes, disks }: StepRecord): Section[] {
  const outsideIds = new Set(goes.flatMap(({ id, outsideScope }) => (outsideScope ? id : [])));
  const isOutside = (disk: DiskAtRisk): boolean =>
    outsideIds.has(volumeId(disk)) ||
    (!!disk.claim && outsideIds.has(idOf({ ...disk.claim, type: Types.claim })));
  const lost = disks.filter(({ retained }) => !retained);
  const outside = lost.filter(isOutside);
  if (lost.length === 0) return [];
  return [
    section('Destroys', [
      `${countDisks(lost)}${outside.length > 0 ? `, ${outside.length} outside the scope (listed first)` : ''}:`,
    ]),
    section('', [...new Set([...outside, ...lost])].map(diskSentence)),
  ];
}

function countedByKind(objects: FootprintEntry[]): string[] {
  if (objects.length <= MAX_NAMED) return objects.map(label);
  const kinds = [...groupBy(objects, ({ kind }) => kind)].map(([kind, alike]) =>
    alike.length === 1 ? alike.map(label).join() : `${kind} (${alike.length})`,
  );
  const namespaces = [...new Set(objects.flatMap(({ namespace }) => namespace ?? []))];
  return [`${listOf(kinds, 8)}${namespaces.length > 0 ? ` (in ${listOf(namespaces)})` : ''}`];
}
