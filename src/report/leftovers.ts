import { groupBy } from '../model/group-by.ts';
import type { Leftover } from '../plan/outcome.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { commandLines, type Style } from './style.ts';

const MARGIN = '   ';

/** Every leftover with its reason, and then the commands alone, so that they can be pasted as one block. */
export function leftoverLines(leftovers: readonly Leftover[], style: Style, dryRun = false): string[] {
  if (leftovers.length === 0) return [];
  const { chalk, width } = style;
  const verb = dryRun ? 'would be' : leftovers.length === 1 ? 'was' : 'were';
  const reasons = [...groupBy(leftovers, ({ reason }) => reason)].flatMap(([reason, alike]) =>
    wrap(`${listOf(alike.map(label), alike.length)}: ${reason}`, width - MARGIN.length - 2).map(
      (line, index) => `${MARGIN}${index === 0 ? '-' : ' '} ${line}`,
    ),
  );
  return [
    chalk.bold(`${count(leftovers.length, 'object')} ${verb} left behind:`),
    ...reasons,
    ...wrap('stuckctl deletes no leftovers. To remove them, run in this order:', width),
    ...leftovers.flatMap(({ command }) => commandLines(style, command, MARGIN.length)),
  ];
}
