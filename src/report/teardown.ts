import { type Command, callsOf, comment } from '../model/command.ts';
import type { Report } from '../model/report.ts';
import { count } from '../text/phrases.ts';

/** Each can take a line of its own. */
const MOST_WORDS = 120;

export const TEARDOWN_TITLE = 'The teardown order that would have worked';

/** The teardown as every format tells it: what it is good for, and its commands, cut to a readable number. */
export function teardownTold({
  teardown,
  causes,
}: Report): { advice: string; commands: Command[] } | undefined {
  if (!teardown) return undefined;
  const { averts, commands, risk, loses } = teardown;
  const share =
    averts.length < causes.length ? ` They avert ${averts.length} of the ${causes.length} causes.` : '';
  const fitting = (some: Command[]): number => {
    let words = 0;
    const tooMany = some.findIndex((command) => {
      for (const { args } of callsOf(command)) words += 1 + args.length;
      return words > MOST_WORDS / 2;
    });
    return Math.max(1, tooMany < 0 ? some.length : tooMany);
  };
  const head = fitting(commands);
  const omitted = commands.length - head - fitting(commands.toReversed());
  return {
    advice: `These are for the teardown script, and no fix for this cluster. Remove an operator or a webhook's backend only after its objects.${share} [${risk}]${loses ? ` ${loses}` : ''}`,
    commands:
      omitted > 1
        ? commands.toSpliced(head, omitted, comment(`${count(omitted, 'more command')}: see -o json`))
        : commands,
  };
}
