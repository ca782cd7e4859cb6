import type { Command } from '../model/command.ts';
import type { Risk } from '../model/report.ts';
import { exceeds } from '../model/risk.ts';
import type { Action } from './action.ts';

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
