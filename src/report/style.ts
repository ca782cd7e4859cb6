import { Chalk, type ChalkInstance } from 'chalk';
import type { Risk } from '../model/report.ts';
import { NO_ROUTE, type Route } from '../text/command.ts';
import { wrap, wrapIndented } from '../text/terminal.ts';

export const WIDTH = 80;
/** The height that a short report is made to fit when the output is not a terminal. */
export const SCREEN_HEIGHT = 24;
export const MARGIN = 3;

/** The settings of text output. */
export interface Style extends Route {
  chalk: ChalkInstance;
  /** The width in columns. */
  width: number;
  /** The height in lines; undefined if the output is not a terminal. */
  height?: number;
  /** True to print every detail, as --why does. */
  why?: boolean;
}

export function styleOf(colour: boolean, route = NO_ROUTE, width = WIDTH): Style {
  return { chalk: new Chalk({ level: colour ? 1 : 0 }), ...route, width };
}

export function riskTag({ chalk }: Style, risk: Risk): string {
  return { repair: chalk.green, 'skip-cleanup': chalk.yellow, 'data-loss': chalk.red }[risk](risk);
}

/** Wraps untrusted text at an indent. `lead` replaces the indent of the first line. */
export const indented = ({ width }: Style, text: string, indent = MARGIN, lead?: string): string[] =>
  wrapIndented(text, width, indent, lead);

/** Wraps untrusted text at the left edge, in a colour. */
export const coloured = (colour: ChalkInstance, text: string, { width }: Style): string[] =>
  wrap(text, width).map((line) => colour(line));

/** Ends each group of lines with a blank line, for text that more text follows. */
export const spaced = (groups: string[][]): string =>
  groups.map((lines) => (lines.length > 0 ? `${lines.join('\n')}\n\n` : '')).join('');

/** Joins groups of lines with a blank line between them. The result has no newline at its end. */
export const paragraphs = (groups: string[][]): string => spaced(groups).slice(0, -2);
