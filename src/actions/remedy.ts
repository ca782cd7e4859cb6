import { type Command, commandKey, comment, script, withArguments } from '../model/command.ts';
import type { Remedy } from '../model/report.ts';
import { highestRisk } from '../model/risk.ts';
import type { Footprint } from '../safety/footprint.ts';
import { footprint, riskOf } from '../safety/footprint.ts';
import type { View } from '../snapshot/view.ts';
import { count, listOf, sentences } from '../text/phrases.ts';
import { commandFor } from './action.ts';
import { changesOf, distinctActions, effectsOfFix, type FixSubject, type PlanContext } from './change.ts';
import { diskRecord, isDiskGone, volumesOf } from './disks.ts';
import { effectsOf } from './effects.ts';
import type { Fix } from './fix.ts';
import { describeLosses } from './losses.ts';

const MAX_COMMANDS = 20;

function shortScript<T>(steps: T[], commandOf: (step: T) => Command): Command | undefined {
  const more = steps.length - MAX_COMMANDS;
  const shown = steps.slice(0, MAX_COMMANDS).map(commandOf);
  return script(more > 0 ? [...shown, comment(`and ${count(more, 'more similar command')}`)] : shown);
}

/** Merges similar fixes into one remedy, with the risk of its footprint. `unblocksNothing`: it only reads or prepares. */
export function remedyFrom(
  { view, premises }: PlanContext,
  proposals: (FixSubject & { fix: Fix })[],
  unblocksNothing: boolean,
): { remedy: Remedy; disks: Footprint['disks'] } {
  const changes = proposals.flatMap((each) => changesOf(view, each.fix, each));
  const writes = changes.length > 0 || proposals.some(({ fix }) => fix.forces);
  const effects =
    writes || !unblocksNothing ? proposals.flatMap((each) => effectsOfFix(view, each.fix, each)) : [];
  const found = footprint(view, effects, premises);
  // Gaps do not raise the risk of a manual fix, since someone with more permissions may apply it.
  const print = writes ? found : { ...found, unread: [] };
  const commandOf = ({ fix, command }: { fix: Fix; command: Command }): Command => {
    const forced = fix.forces && footprint(view, effectsOf(view, fix.forces), premises);
    const losesData = forced && highestRisk([fix.risk, riskOf(view, forced, false)]) === 'data-loss';
    return losesData ? withArguments(command, '--max-risk', 'data-loss') : command;
  };
  const fixes = proposals.map(({ fix }) => fix);
  const byCommand = new Map(
    fixes.flatMap((fix) => (fix.command ? [[commandKey(fix.command), { fix, command: fix.command }]] : [])),
  );
  const remedy: Remedy = {
    summary: sentences([fixes[0]?.summary, ...new Set(fixes.map(({ warning }) => warning))], 6) ?? '',
    risk: highestRisk([riskOf(view, print, false), ...fixes.map(({ risk }) => risk)]),
    loses: sentences(
      [...describeLosses(view, print, false), ...new Set(fixes.map(({ loses }) => loses))],
      12,
    ),
    command:
      changes.length > 0
        ? shortScript(distinctActions(changes), commandFor)
        : shortScript([...byCommand.values()], commandOf),
    automatic: changes.length > 0 && !fixes.some(({ withheld }) => withheld),
  };
  return { remedy, disks: print.disks };
}

/** Returns the advice to switch volumes to Retain. It unblocks nothing, and is listed before every fix that does. */
export function retainRemedies(view: View, all: Footprint['disks']): Remedy[] {
  const disks = all.filter((disk) => !isDiskGone(view, disk));
  if (disks.length === 0) return [];
  const records = [...new Map(disks.map((disk) => [disk.lostWith, disk])).values()].map((disk) =>
    diskRecord(view, disk),
  );
  const names = records.flatMap(({ volume }) => volume ?? []);
  const snapshots = records.filter(({ snapshot }) => snapshot).length;
  const [noun, policy, data] =
    snapshots === 0
      ? ['PV', 'reclaim policy', 'disk']
      : snapshots === records.length
        ? ['VolumeSnapshotContent', 'deletion policy', 'snapshot']
        : ['PVs and VolumeSnapshotContent', 'policy', 'disks and snapshot'];
  const plural = records.length > 1 ? 's' : '';
  const volumeNames =
    names.length > 0 ? `${noun}${names.length > 1 ? 's' : ''} ${listOf(names)}` : `the ${noun}${plural}`;
  const automatic = disks.some(({ retainable }) => retainable);
  const otherwise = records.some(({ state }) => state)
    ? `The ${data}${plural} may already be destroyed, which Retain cannot undo.`
    : `Otherwise the ${data}${plural} ${volumesOf(disks).length > 0 ? 'will' : 'may'} be destroyed when the deletion finishes.`;
  return [
    {
      summary: `To keep the data, first switch ${volumeNames} to ${policy} Retain. ${otherwise}`,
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
