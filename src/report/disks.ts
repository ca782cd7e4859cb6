import type { DiskAtRisk } from '../model/report.ts';
import { count, qualifiedName } from '../text/phrases.ts';
import { block, bullets, commandLines, type Style } from './style.ts';

/** It holds no text from the cluster. */
export function disksVerdict(disks: readonly DiskAtRisk[]): string {
  const sure = disks.every(({ reclaimPolicy }) => reclaimPolicy);
  return `${count(disks.length, 'disk')} ${sure ? 'will' : 'may'} be destroyed`;
}

export const DISK_MARK = '!';
export const DISK_LEGEND = `${DISK_MARK} marks a cause with a disk at risk.`;

export const DISKS_ADVICE =
  'To keep the data, switch each volume to reclaim policy Retain before the deletion ends, as unblock --retain-volumes does.';

export function diskSentence({ claim, volume, driver, handle, reclaimPolicy, snapshot }: DiskAtRisk): string {
  const where = handle ? ` (${driver ? `${driver} ` : ''}${handle})` : '';
  const names = [
    claim && `${snapshot ? claim.kind : 'PVC'} ${qualifiedName(claim)}`,
    volume && `${snapshot ? 'VolumeSnapshotContent' : 'volume'} ${volume}${where}`,
  ];
  return `${names.filter(Boolean).join(', ')}${reclaimPolicy ? '' : ': its reclaim policy could not be read'}`;
}

export function disksLines(disks: readonly DiskAtRisk[], style: Style): string[] {
  if (disks.length === 0) return [];
  const commands = disks.flatMap(({ command }) => command ?? []);
  return [
    style.chalk.bold.red(`${disksVerdict(disks)} once the deletion ends.`),
    ...bullets(style, 'At risk', disks.map(diskSentence)),
    ...block(style, 'To keep', [
      `Switch ${disks.length > 1 ? 'each' : 'the'} volume to reclaim policy Retain now${commands.length > 1 ? ', as in' : ''}:`,
    ]),
    ...commands.slice(0, 1).flatMap((command) => commandLines(style, command, 14)),
  ];
}
