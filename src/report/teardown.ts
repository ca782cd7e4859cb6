import { type Command, callsOf, comment } from '../model/command.ts';
import type { Report } from '../model/report.ts';
import { count } from '../text/phrases.ts';

/** Limits the words of the printed commands, since each word can take a line of its own. */
const MAX_WORDS = 120;

export const TEARDOWN_TITLE = 'The teardown order that would have worked';

/** Returns the purpose of the teardown order, and its commands, cut to a readable number. */
export function teardownAdvice({
  teardown,
  causes,
}: Report): { advice: string; commands: Command[] } | undefined {
  if (!teardown) return undefined;
  const { averts, commands, risk, loses } = teardown;
  const share =
    averts.length < causes.length
      ? ` This order prevents ${averts.length} of the ${causes.length} causes.`
      : '';
  const fitting = (some: Command[]): number => {
    let words = 0;
    const tooMany = some.findIndex((command) => {
      for (const { args } of callsOf(command)) words += 1 + args.length;
      return words > MAX_WORDS / 2;
    });
    return Math.max(1, tooMany < 0 ? some.length : tooMany);
  };
  const head = fitting(commands);
  const omitted = commands.length - head - fitting(commands.toReversed());
  return {
    advice: `Use these commands in your teardown script; they do not fix this cluster. Delete an operator or a webhook's backend only after its objects.${share} [${risk}]${loses ? ` ${loses}` : ''}`,
    commands:
      omitted > 1
        ? commands.toSpliced(head, omitted, comment(`${count(omitted, 'more command')}: see -o json`))
        : commands,
  };
}
