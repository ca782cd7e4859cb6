import type { RescueOutcome, RescueResult } from '../plan/rescue/task.ts';
import { label } from '../text/phrases.ts';
import { commandLines } from './command-lines.ts';
import { changedSection, fileSections } from './run-sections.ts';
import { COMMON_VERDICTS } from './run-verdict.ts';
import { sectionLines } from './section.ts';
import { coloured, indented, type Style } from './style.ts';

const RESULTS: Record<RescueResult, { words: string; good: boolean }> = {
  rescued: { words: 'is rescued.', good: true },
  saved: { words: 'cannot be rescued, but its remaining contents are saved.', good: true },
  live: { words: 'is not being deleted, and needs no rescue.', good: true },
  planned: { words: 'is covered by this plan.', good: true },
  refused: { words: 'is not rescued.', good: false },
  lost: { words: 'is not rescued: another object took its name.', good: false },
  altered: { words: 'was recreated, but differs from the original.', good: false },
  'stale-references': { words: 'was recreated, but other objects still refer to its old UID.', good: false },
  unverified: { words: 'could not be verified: its data may be lost.', good: false },
  unfinished: { words: 'is not rescued yet.', good: false },
};

export const isGood = (result: RescueResult): boolean => RESULTS[result].good;

const ENDINGS: Record<RescueOutcome['ended'], string | undefined> = {
  ...COMMON_VERDICTS,
  finished: undefined,
  interrupted: 'Interrupted. Run the same command again to finish.',
  failed: 'The run ended with an error. Run the same command again to finish.',
};

export function rescueText(outcome: RescueOutcome, style: Style): string {
  const { chalk } = style;
  const ending = ENDINGS[outcome.ended];
  const changed = sectionLines([changedSection(outcome.dryRun ? [] : outcome.steps, Infinity)], style);
  const lines = [
    ...(changed.length > 0 ? [...changed, ''] : []),
    ...outcome.objects.flatMap(({ result, advice, ...object }) => [
      ...coloured(
        isGood(result) ? chalk.bold.green : chalk.bold.red,
        `${label(object)} ${RESULTS[result].words}`,
        style,
      ),
      ...advice.flatMap(({ text, commands = [] }) => [
        ...indented(style, text),
        ...commands.flatMap((command) => commandLines(style, command, 5)),
      ]),
    ]),
    ...sectionLines(fileSections(outcome), style),
    ...(ending ? [chalk.bold(ending)] : []),
  ];
  return `${lines.join('\n')}\n`;
}
