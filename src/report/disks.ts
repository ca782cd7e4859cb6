import type { DiskAtRisk } from '../model/report.ts';
import { count, listOf, qualifiedName } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { block, bullets, commandLines, type Style } from './style.ts';

/** As in `2 disks and 1 snapshot`. */
export function countDisks(disks: readonly DiskAtRisk[]): string {
  const snapshots = disks.filter(({ snapshot }) => snapshot).length;
  const others = disks.length - snapshots;
  return listOf([
    ...(others > 0 ? [count(others, 'disk')] : []),
    ...(snapshots > 0 ? [count(snapshots, 'snapshot')] : []),
  ]);
}

/** It holds no text from the cluster. `when` follows the disks that still exist. */
export function disksVerdict(disks: readonly DiskAtRisk[], when = ''): string {
  const clause = (wanted: DiskAtRisk['state'], fate: (alike: DiskAtRisk[]) => string): string[] => {
    const alike = disks.filter(({ state }) => state === wanted);
    return alike.length > 0 ? [`${countDisks(alike)} ${fate(alike)}`] : [];
  };
  return [
    ...clause(
      undefined,
      (alike) => `${alike.every(({ reclaimPolicy }) => reclaimPolicy) ? 'will' : 'may'} be destroyed${when}`,
    ),
    ...clause('may-be-gone', () => 'may be gone already'),
    ...clause('gone', ({ length }) => `${length > 1 ? 'are' : 'is'} gone already`),
  ].join('; ');
}

export const DISK_MARK = '!';
export const DISK_LEGEND = `${DISK_MARK} marks a cause with a disk at risk.`;

const keepable = (disks: readonly DiskAtRisk[]): DiskAtRisk[] =>
  disks.filter(({ state }) => state !== 'gone');
export const canKeep = (disks: readonly DiskAtRisk[]): boolean => keepable(disks).length > 0;

/** As in `each volume to reclaim policy Retain`. */
function switchWords(disks: readonly DiskAtRisk[]): string {
  const which = disks.length > 1 ? 'each' : 'the';
  if (disks.every(({ snapshot }) => snapshot))
    return `${which} VolumeSnapshotContent to deletion policy Retain`;
  return disks.some(({ snapshot }) => snapshot)
    ? 'each volume and VolumeSnapshotContent to policy Retain'
    : `${which} volume to reclaim policy Retain`;
}

/** For a format with no room for a command. */
export const disksAdvice = (disks: readonly DiskAtRisk[]): string[] =>
  canKeep(disks)
    ? [
        `To keep ${disks.some(({ state }) => state) ? 'what still exists' : 'the data'}, switch ${switchWords(keepable(disks))} before the deletion ends, as unblock --retain-volumes does.`,
      ]
    : [];

const claimName = ({ claim, snapshot }: DiskAtRisk): string | undefined =>
  claim && `${snapshot ? claim.kind : 'PVC'} ${qualifiedName(claim)}`;
const volumeName = ({ volume, snapshot }: DiskAtRisk): string | undefined =>
  volume && `${snapshot ? 'VolumeSnapshotContent' : 'volume'} ${volume}`;
export const diskName = (disk: DiskAtRisk): string => claimName(disk) ?? volumeName(disk) ?? '';

export function diskSentence(disk: DiskAtRisk): string {
  const { volume, driver, handle, reclaimPolicy, doubt } = disk;
  if (doubt) return `${diskName(disk)}: ${doubt.replace(/\.$/, '')}`;
  const where = handle ? ` (${driver ? `${driver} ` : ''}${handle})` : '';
  const names = [claimName(disk), volume && `${volumeName(disk)}${where}`];
  return `${names.filter(Boolean).join(', ')}${reclaimPolicy ? '' : ': its reclaim policy could not be read'}`;
}

/** One command for a disk, and one for a snapshot, since they differ. */
export function keepLines(all: readonly DiskAtRisk[], style: Style, when: string): string[] {
  const disks = keepable(all);
  if (disks.length === 0) return [];
  const commands = disks.flatMap(({ command }) => command ?? []);
  const shown = [undefined, true].flatMap(
    (kind) => disks.find(({ snapshot, command }) => command && snapshot === kind)?.command ?? [],
  );
  return [
    ...block(style, 'To keep', [
      `Switch ${switchWords(disks)} ${when}${commands.length > shown.length ? ', as in' : ''}:`,
    ]),
    ...shown.flatMap((command) => commandLines(style, command, 14)),
  ];
}

export function disksLines(disks: readonly DiskAtRisk[], style: Style): string[] {
  if (disks.length === 0) return [];
  return [
    ...wrap(`${disksVerdict(disks, ' once the deletion ends')}.`, style.width).map((line) =>
      style.chalk.bold.red(line),
    ),
    ...bullets(style, 'At risk', keepable(disks).map(diskSentence)),
    ...keepLines(disks, style, 'now'),
    ...bullets(style, 'Gone', disks.filter(({ state }) => state === 'gone').map(diskSentence)),
  ];
}
