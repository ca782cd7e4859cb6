import type { Disk } from '../graph/disks.ts';
import { type Command, comment, keyOf, script, withArguments } from '../model/command.ts';
import type { Remedy } from '../model/report.ts';
import { highest } from '../model/risk.ts';
import { listOf, sentences } from '../text/phrases.ts';
import { commandFor } from './action.ts';
import { changesOf, distinctActions, freeing, type Held, motionOf, type Scene } from './change.ts';
import { type Consequences, consequencesOf, describeLosses, losesData } from './consequences.ts';
import { diskRecord, isRetainable, volumesOf } from './disks.ts';
import type { Fix } from './fix.ts';

const MOST_COMMANDS = 20;

function shortScript<T>(steps: T[], commandOf: (step: T) => Command): Command | undefined {
  const more = steps.length - MOST_COMMANDS;
  const shown = steps.slice(0, MOST_COMMANDS).map(commandOf);
  return script(more > 0 ? [...shown, comment(`and ${more} more like these`)] : shown);
}

/** What follows once a cause has ended, by whatever means. */
export function endingOf(scene: Scene, held: Held[]): Consequences {
  const starts = held.map(({ holder }) => freeing(holder, scene.holds));
  // A gap is the reader's, and says nothing against advice that someone else may follow.
  return { ...consequencesOf(scene, [{ starts }]), unread: [] };
}

/**
 * Like fixes as one remedy, with its consequences. Those of a fix that is left to a person are the `ending` of
 * its cause, if that is given.
 */
export function remedyFrom(
  scene: Scene,
  proposals: (Held & { fix: Fix })[],
  ending: Consequences | undefined,
): { remedy: Remedy; disks: Disk[] } {
  const { view } = scene;
  const changes = proposals.flatMap((each) => changesOf(scene, each.fix, each));
  const forced = new Map(
    proposals.flatMap((each) =>
      each.fix.forces ? [[each.fix, motionOf(scene, each.fix.forces, each)]] : [],
    ),
  );
  const motions = [...changes, ...forced.values()];
  const follows = motions.length > 0 ? consequencesOf(scene, motions) : ending;
  const commandOf = ({ fix, command }: { fix: Fix; command: Command }): Command => {
    const motion = forced.get(fix);
    const grave =
      motion && (fix.risk === 'data-loss' || losesData(view, consequencesOf(scene, [motion]), false));
    return grave ? withArguments(command, '--max-risk', 'data-loss') : command;
  };
  const fixes = proposals.map(({ fix }) => fix);
  const byCommand = new Map(
    fixes.flatMap((fix) => (fix.command ? [[keyOf(fix.command), { fix, command: fix.command }]] : [])),
  );
  const remedy: Remedy = {
    summary: sentences([fixes[0]?.summary, ...new Set(fixes.map(({ warning }) => warning))], 6) ?? '',
    risk: follows && losesData(view, follows, false) ? 'data-loss' : highest(fixes.map(({ risk }) => risk)),
    loses: sentences(
      [...(follows ? describeLosses(view, follows, false) : []), ...new Set(fixes.map(({ loses }) => loses))],
      8,
    ),
    command:
      changes.length > 0
        ? shortScript(distinctActions(changes), commandFor)
        : shortScript([...byCommand.values()], commandOf),
    automatic: changes.length > 0 && !fixes.some(({ withheld }) => withheld),
  };
  return { remedy, disks: follows?.disks ?? [] };
}

/** It ends no wait, and comes before every fix that does. */
export function retainRemedies({ view }: Scene, disks: Disk[]): Remedy[] {
  if (disks.length === 0) return [];
  const records = [...new Map(disks.map((disk) => [disk.lostWith, disk])).values()].map((disk) =>
    diskRecord(disk),
  );
  const names = records.flatMap(({ volume }) => volume ?? []);
  const what =
    names.length > 0 ? `${names.length > 1 ? 'volumes' : 'volume'} ${listOf(names)}` : 'its volume';
  const sure = volumesOf(disks).length > 0;
  const automatic = disks.some((disk) => isRetainable(view, disk));
  return [
    {
      summary: `If the data matters, first switch ${what} to reclaim policy Retain. Otherwise the ${records.length > 1 ? 'disks' : 'disk'} ${sure ? 'will' : 'may'} be destroyed when the deletion ends.`,
      risk: 'repair',
      command: shortScript(
        records.flatMap(({ command }) => command ?? []),
        (command) => command,
      ),
      automatic,
      flag: automatic ? '--retain-volumes' : undefined,
    },
  ];
}
