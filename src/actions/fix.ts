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

/** A way to end a cause, for one object. Fixes with the same summary merge into one remedy. */
export interface Fix {
  summary: string;
  risk: Risk;
  loses?: string;
  /** What `unblock` would do. Absent for a fix that is left to a person. */
  actions?: Action[];
  /** Its actions are out of bounds for `unblock`. They stay, for their commands and their risk. */
  withheld?: boolean;
  /** For a fix that is left to a person. */
  command?: Command;
  /** What that command does, beyond ending the wait. */
  effects?: Effect[];
  /** It only makes another fix safe, and ends no wait by itself. */
  prepares?: boolean;
  /** What that command does, if it is an `unblock` that overrules the diagnosis. */
  forces?: Action;
  /** Something that may undo it, or that makes it wider than one would expect. */
  warning?: string;
}

/** The fixes that a person could apply instead, at a lower risk. */
export function saferThan({ risk }: Fix, others: Fix[]): Fix[] {
  return others
    .filter((other) => (!other.actions || other.withheld) && exceeds(risk, other.risk))
    .map((other) => (other.withheld ? { ...other, summary: `${other.summary} ${other.warning}` } : other));
}

/** The part of a fix that leaves these actions to a person. */
export function byHand(view: View, actions: Action[]): Pick<Fix, 'command' | 'effects'> {
  return {
    command: script(actions.map(commandFor)),
    effects: actions.flatMap((action) => definitionOf(action).effects(action, view)),
  };
}

/** The same fix, left to a person. */
export function asAdvice(view: View, { actions, ...fix }: Fix): Fix {
  return { ...fix, ...(actions && byHand(view, actions)) };
}

export function deleteByHand(objects: KubeObject[], ...flags: string[]): Pick<Fix, 'command' | 'effects'> {
  return {
    command: script(objects.map((object) => kubectl('delete', object, ...flags))),
    effects: objects.map((object) => ({ deletes: object, propagation: 'background' })),
  };
}
