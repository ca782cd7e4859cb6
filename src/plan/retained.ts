import { rebindCommand } from '../actions/kinds/reserve.ts';
import { type Command, invoke } from '../model/command.ts';
import type { ObjectName } from '../model/report.ts';
import { Types } from '../snapshot/types.ts';
import type { View } from '../snapshot/view.ts';
import { label } from '../text/phrases.ts';
import type { Entry } from './ledger.ts';

/** A PV or VolumeSnapshotContent that a run switched to Retain, and how to use its data again. */
export interface Retained extends ObjectName {
  backup: string;
  /** The reason why the data may be lost despite Retain. */
  doubt?: string;
  text: string;
  command: Command;
}

/** `view` is the last scan, which shows the volumes that are deleted despite Retain. */
export function retainedBy(view: View, entries: readonly Entry[]): Retained[] {
  return entries
    .flatMap(({ results }) => [...results])
    .flatMap(([action, { status, backup, doubt }]) => {
      if (action.do !== 'retain' || status !== 'done' || !backup) return [];
      const { target } = action;
      const found = view.objects.get(target);
      const bind = 'Then recreate the PVC with the same name, and with spec.volumeName set to the PV.';
      const create = invoke('kubectl', 'create', '-f', backup);
      const [text, command] =
        target.type !== Types.volume
          ? [
              `Once the VolumeSnapshot of ${target.name} is deleted and its namespace exists, run this to restore the same snapshot.`,
              create,
            ]
          : found && !found.deletionTimestamp
            ? [`Once ${label(target)} is Released, run this. ${bind}`, rebindCommand(target)]
            : [`Once ${label(target)} is deleted, run this. ${bind}`, create];
      return { ...view.nameOf(target), backup, doubt, text: doubt ? `${doubt} ${text}` : text, command };
    });
}
