import type { RescueOutcome, Result } from '../plan/rescue/task.ts';
import { label } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { changedLines, filesLines } from './ending.ts';
import { commandLines, type Style } from './style.ts';

const RESULTS: Record<Result, { words: string; good: boolean }> = {
  rescued: { words: 'is rescued.', good: true },
  saved: { words: 'cannot be rescued, but what is left of it is saved.', good: true },
  live: { words: 'is not being deleted, and needs no rescue.', good: true },
  planned: { words: 'is covered by this plan.', good: true },
  refused: { words: 'is not rescued.', good: false },
  lost: { words: 'is not rescued: its name was taken.', good: false },
  altered: { words: 'exists again, but not as it was.', good: false },
  'stale-references': { words: 'exists again, but its old UID is still in use.', good: false },
  unverified: { words: 'is not known to be rescued: its data may be gone.', good: false },
  unfinished: { words: 'is not rescued yet.', good: false },
};

export const isGood = (result: Result): boolean => RESULTS[result].good;

const ENDINGS: Record<RescueOutcome['ended'], string | undefined> = {
  'dry-run': 'This was a dry run: nothing was changed.',
  finished: undefined,
  stopped: 'Stopped, as you asked.',
  interrupted: 'Interrupted. The same command finishes the job.',
  failed: 'The run ended with an error. The same command finishes the job.',
  unconfirmed: 'Nothing was changed.',
};

export function rescueText(outcome: RescueOutcome, style: Style): string {
  const { chalk } = style;
  const ending = ENDINGS[outcome.ended];
  const lines = [
    ...changedLines(outcome.dryRun ? [] : outcome.steps, style),
    ...outcome.objects.flatMap(({ result, advice, ...object }) => [
      ...wrap(`${label(object)} ${RESULTS[result].words}`, style.width).map((line) =>
        (isGood(result) ? chalk.bold.green : chalk.bold.red)(line),
      ),
      ...advice.flatMap(({ text, commands = [] }) => [
        ...wrap(text, style.width - 3).map((line) => `   ${line}`),
        ...commands.flatMap((command) => commandLines(style, command, 5)),
      ]),
    ]),
    ...filesLines(outcome, style),
    ...(ending ? [chalk.bold(ending)] : []),
  ];
  return `${lines.join('\n')}\n`;
}
