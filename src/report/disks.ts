import { script } from '../model/command.ts';
import type { DiskAtRisk } from '../model/report.ts';
import { count, listOf, qualifiedName } from '../text/phrases.ts';
import { firstOf, type Section, section, sectionLines } from './section.ts';
import { coloured, type Style } from './style.ts';

/** Formats disks as `2 disks and 1 snapshot`. */
export function countDisks(disks: readonly DiskAtRisk[]): string {
  const snapshots = disks.filter(({ snapshot }) => snapshot).length;
  const others = disks.length - snapshots;
  return listOf([
    ...(others > 0 ? [count(others, 'disk')] : []),
    ...(snapshots > 0 ? [count(snapshots, 'snapshot')] : []),
  ]);
}

/** Says what happens to the disks, with no text from the cluster. `when` applies to the disks that still exist. */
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
    ...clause('may-be-gone', () => 'may already be destroyed'),
    ...clause('gone', ({ length }) => `${length > 1 ? 'are' : 'is'} already destroyed`),
  ].join('; ');
}

export const DISK_MARK = '!';
export const DISK_LEGEND = `${DISK_MARK} marks a cause with a disk at risk.`;

const keepable = (disks: readonly DiskAtRisk[]): DiskAtRisk[] =>
  disks.filter(({ state }) => state !== 'gone');
export const canKeep = (disks: readonly DiskAtRisk[]): boolean => keepable(disks).length > 0;

/** Returns a phrase such as `each PV to reclaim policy Retain`. */
function switchWords(disks: readonly DiskAtRisk[]): string {
  const which = disks.length > 1 ? 'each' : 'the';
  if (disks.every(({ snapshot }) => snapshot))
    return `${which} VolumeSnapshotContent to deletion policy Retain`;
  return disks.some(({ snapshot }) => snapshot)
    ? 'each PV and VolumeSnapshotContent to policy Retain'
    : `${which} PV to reclaim policy Retain`;
}

/** Says how to keep the data, for a format with no room for a command. */
export const disksAdvice = (disks: readonly DiskAtRisk[]): string[] =>
  canKeep(disks)
    ? [
        `To keep ${disks.some(({ state }) => state) ? 'the remaining data' : 'the data'}, switch ${switchWords(keepable(disks))} before the deletion finishes, as unblock --retain-volumes does.`,
      ]
    : [];

const claimName = ({ claim, snapshot }: DiskAtRisk): string | undefined =>
  claim && `${snapshot ? claim.kind : 'PVC'} ${qualifiedName(claim)}`;
const volumeName = ({ volume, snapshot }: DiskAtRisk): string | undefined =>
  volume && `${snapshot ? 'VolumeSnapshotContent' : 'PV'} ${volume}`;
export const diskName = (disk: DiskAtRisk): string => claimName(disk) ?? volumeName(disk) ?? '';

export function diskSentence(disk: DiskAtRisk): string {
  const { volume, driver, handle, reclaimPolicy, doubt } = disk;
  if (doubt) return `${diskName(disk)}: ${doubt.replace(/\.$/, '')}`;
  const where = handle ? ` (${driver ? `${driver} ` : ''}${handle})` : '';
  const names = [claimName(disk), volume && `${volumeName(disk)}${where}`];
  return `${names.filter(Boolean).join(', ')}${reclaimPolicy ? '' : ': its reclaim policy could not be read'}`;
}

/** Says how to keep the data, with one sample command for a PV and one for a snapshot. */
export function keepSection(all: readonly DiskAtRisk[], when: string): Section {
  const disks = keepable(all);
  const commands = disks.flatMap(({ command }) => command ?? []);
  const shown = [undefined, true].flatMap(
    (kind) => disks.find(({ snapshot, command }) => command && snapshot === kind)?.command ?? [],
  );
  return section('To keep', [
    disks.length > 0 && {
      text: `Switch ${switchWords(disks)} ${when}${commands.length > shown.length ? ', for example' : ''}${shown.length > 0 ? ':' : '.'}`,
      command: script(shown),
    },
  ]);
}

export function disksLines(disks: readonly DiskAtRisk[], style: Style, most = Infinity): string[] {
  if (disks.length === 0) return [];
  const listed = (some: DiskAtRisk[]): string[] => firstOf(some.map(diskSentence), most, '--why');
  const sections = [
    section('At risk', listed(keepable(disks))),
    keepSection(disks, 'now'),
    section('Destroyed', listed(disks.filter(({ state }) => state === 'gone'))),
  ];
  return [
    ...coloured(style.chalk.bold.red, `${disksVerdict(disks, ' when the deletion finishes')}.`, style),
    ...sectionLines(sections, style),
  ];
}
