import type { Command } from '../model/command.ts';
import { shellWords } from '../text/command.ts';
import { wrapCommands } from '../text/wrap-command.ts';
import { MARGIN, type Style } from './style.ts';

const wordsOf = ({ lines }: Command, style: Style): string[][] =>
  lines.map((line) => shellWords(line, style));

/** Prints a command so that it fits the width and can be pasted. */
export function commandLines(style: Style, command: Command, indent: number): string[] {
  return wrapCommands(wordsOf(command, style), style.width, ' '.repeat(indent), ' '.repeat(MARGIN)).map(
    (line) => style.chalk.cyan(line),
  );
}

/** Prints a one-line command after a label, such as `Next:`. */
export function labelledCommand(style: Style, label: string, command: Command): string[] {
  const { chalk, width } = style;
  return wrapCommands(wordsOf(command, style), width, `${label} `).map((line, index) =>
    index > 0 ? chalk.cyan(line) : chalk.bold(label) + chalk.cyan(line.slice(label.length)),
  );
}
