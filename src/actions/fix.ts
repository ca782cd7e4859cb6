import type { Command } from '../model/command.ts';
import { script } from '../model/command.ts';
import type { Risk } from '../model/report.ts';
import { exceeds } from '../model/risk.ts';
import type { Effect } from '../safety/effect.ts';
import type { KubeObject } from '../snapshot/schema/object.ts';
import type { View } from '../snapshot/view.ts';
import type { Action } from './action.ts';
import { commandFor, definitionOf } from './action.ts';
import { kubectl } from './command.ts';

/** A way to resolve a cause for one object. Fixes with the same summary are merged into one remedy. */
export interface Fix {
  summary: string;
  risk: Risk;
  loses?: string;
  /** The actions that `unblock` would apply; undefined for a manual fix. */
  actions?: Action[];
  /** True if `unblock` is not allowed to apply the actions. They are kept for their commands and risk. */
  withheld?: boolean;
  /** The command of a manual fix. */
  command?: Command;
  /** The effects of `command`, besides unblocking the object. */
  effects?: Effect[];
  /** True if the fix only makes another fix safe, and unblocks nothing by itself. */
  prepares?: boolean;
  /** True if the fix is the next step after the previous one, and not an alternative to it. */
  followsPrevious?: boolean;
  /** The action that `command` applies, if it is an `unblock` that overrules the diagnosis. */
  forces?: Action;
  /** Warns that something may undo the fix, or that the fix affects more than the user would expect. */
  warning?: string;
}

/** Returns the manual fixes that have a lower risk than this fix. */
export function saferThan({ risk }: Fix, others: Fix[]): Fix[] {
  return others
    .filter((other) => (!other.actions || other.withheld) && exceeds(risk, other.risk))
    .map((other) => (other.withheld ? { ...other, summary: `${other.summary} ${other.warning}` } : other));
}

/** Returns the command and effects of a manual fix that applies these actions. */
export function manualFix(view: View, actions: Action[]): Pick<Fix, 'command' | 'effects'> {
  return {
    command: script(actions.map(commandFor)),
    effects: actions.flatMap((action) => definitionOf(action).effects(action, view)),
  };
}

/** Converts an automatic fix into a manual one. */
export function asManualFix(view: View, { actions, ...fix }: Fix): Fix {
  return { ...fix, ...(actions && manualFix(view, actions)) };
}

export function manualDelete(objects: KubeObject[], ...flags: string[]): Pick<Fix, 'command' | 'effects'> {
  return {
    command: script(objects.map((object) => kubectl('delete', object, ...flags))),
    effects: objects.map((object) => ({ deletes: object, propagation: 'background' })),
  };
}
