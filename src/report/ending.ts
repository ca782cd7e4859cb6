// Prints the end of an unblock or delete run for a terminal.

import { groupBy } from '../model/group-by.ts';
import type { Cause } from '../model/report.ts';
import { type Outcome, remainingDiagnosis } from '../plan/outcome.ts';
import { changesIn, statusWords } from '../plan/run-summary.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { causeSections } from './cause-sections.ts';
import { commandLines } from './command-lines.ts';
import { openCause } from './next-step.ts';
import { changedSection, runSections } from './run-sections.ts';
import { heldBackAdvice, isSuccessful, verdictOf } from './run-verdict.ts';
import { type Section, section, sectionLines } from './section.ts';
import { coloured, indented, MARGIN, SCREEN_HEIGHT, type Style, spaced } from './style.ts';
import { tableWithin } from './table.ts';

/** Above this many causes without a step, each gets a line or two and no instructions. */
const MAX_IN_FULL = 3;
const MAX_FACTS = 3;
/** A run with more steps and manual causes than this ends on their counts. */
const FEW = 5;
const MIN_TABLE_LINES = 3;

/** Prints the refusals, and the causes that have no automatic step, with their manual fixes. */
export function instructionsText(outcome: Outcome, style: Style): string {
  const { manual, refused, command } = outcome;
  const { chalk } = style;
  const objects = new Map(remainingDiagnosis(outcome)?.objects.map((object) => [object.id, object]));
  const blocked = ({ blocks }: Cause): string =>
    listOf(blocks.flatMap((id) => objects.get(id) ?? []).map(label), style.why ? Infinity : 2);
  // Nobody has run diagnose before a delete, so its evidence is new to the reader.
  const maxFacts = style.why ? undefined : command === 'delete' ? MAX_FACTS : 0;
  const instructions =
    style.why || manual.length <= MAX_IN_FULL
      ? manual.map((cause) => [
          `${chalk.bold('No automatic step')}  ${cause.code}, ${cause.confidence}`,
          ...indented(style, cause.summary),
          ...sectionLines(
            [section('Blocks', [blocked(cause)]), ...causeSections(cause, [], maxFacts)],
            style,
          ),
        ])
      : [
          [
            ...coloured(
              chalk.bold,
              `${count(manual.length, 'cause has', 'causes have')} no automatic step. For the fixes of one, use \`diagnose --cause KEY\`.`,
              style,
            ),
            ...manual.flatMap(({ key, code, summary }) =>
              indented(style, `${key} ${code}: ${summary}`, MARGIN + 2, '   - '),
            ),
          ],
        ];
  return spaced([
    ...refused.map(({ reason, command }) => [
      chalk.bold.red('Refused'),
      ...indented(style, reason),
      ...(command ? commandLines(style, command, MARGIN + 2) : []),
    ]),
    ...instructions,
  ]);
}

/**
 * Prints the result. If it is long, or the run was, the details come first and one screen of counts follows.
 * `origin` has the flags that give diagnose the same view.
 */
export function endingText(outcome: Outcome, style: Style, origin: string[] = []): string {
  const { chalk } = style;
  const { steps, manual, dryRun } = outcome;
  const hint = dryRun && steps.length > 0 && !style.why ? ' Add --why to see the commands.' : '';
  const verdict = coloured(
    isSuccessful(outcome) ? chalk.bold.green : chalk.bold.red,
    `${verdictOf(outcome)}${hint}`,
    style,
  );
  const sections = [
    // Each stage of `delete` has named its objects already.
    changedSection(dryRun ? [] : steps.filter(({ stage }) => !stage), style.why ? Infinity : undefined),
    ...runSections(outcome, outcome, !!style.why),
  ];
  const hasFailure = steps.some(({ status }) => status === 'failed' || status === 'uncertain');
  const details = sectionLines([...(hasFailure ? stepCounts(outcome) : []), ...sections], style);
  const advice = adviceOf(outcome).flatMap((text) => wrap(text, style.width));
  // The shell's prompt takes the last line.
  const height = (style.height ?? SCREEN_HEIGHT) - 1;
  if (steps.length + manual.length <= FEW && verdict.length + details.length + advice.length <= height)
    return `${[...verdict, ...details, ...advice].join('\n')}\n`;

  const counts = [...verdict, ...sectionLines([...stepCounts(outcome), ...sections.map(briefOf)], style)];
  const left = dryRun ? [] : causesLeftLines(outcome, height - counts.length - advice.length, style, origin);
  const above = sectionLines(
    sections.filter(({ brief }) => brief !== undefined),
    style,
  );
  return `${spaced([above.length > 0 ? [chalk.bold('Details'), ...above] : []])}${[...counts, ...left, ...advice].join('\n')}\n`;
}

const briefOf = (whole: Section): Section =>
  whole.brief !== undefined && whole.items.length > 0 ? section(whole.title, [whole.brief]) : whole;

function stepCounts({ steps, manual, refused, dryRun }: Outcome): Section[] {
  const groups = groupBy(steps, ({ status, risk }) =>
    dryRun && status !== 'held-back' && status !== 'refused' ? risk : statusWords(status),
  );
  return [
    section('Steps', [[...groups].map(([words, alike]) => `${alike.length} ${words}`).join(', ')]),
    section('Manual', [
      manual.length > 0 && `${count(manual.length, 'cause has', 'causes have')} no automatic step.`,
    ]),
    section('Refused', [refused.length > 0 && `${count(refused.length, 'request')}, listed above.`]),
  ];
}

/** Prints as many of the remaining causes as fit in `room` lines, and the command that opens the first. */
function causesLeftLines(outcome: Outcome, room: number, style: Style, origin: string[]): string[] {
  const left = remainingDiagnosis(outcome);
  const [first] = left?.causes ?? [];
  if (!left || !first) return [];
  // diagnose does not take all of delete's arguments, and a key needs no scope.
  const scope = outcome.command === 'delete' ? { ...left.scope, arguments: [] } : left.scope;
  const open = openCause({ scope }, first.key, style, origin);
  const lines = room - open.length - 1;
  return [
    ...(lines >= MIN_TABLE_LINES
      ? ['', ...tableWithin(left, style, lines, 'which diagnose lists').lines]
      : []),
    ...open,
  ];
}

function adviceOf(outcome: Outcome): string[] {
  const { ended, steps, command } = outcome;
  const isUnfinished = command === 'delete' && !isSuccessful(outcome) && changesIn(steps).length > 0;
  return [
    ended === 'progressing' &&
      command !== 'delete' &&
      'A deletion counts as stuck only after --stuck-after. To wait for it, use `diagnose --wait 2m`.',
    isUnfinished &&
      `To finish, ${ended === 'interrupted' || ended === 'stopped' ? '' : 'fix the problems above and '}run the same command again.`,
    ended !== 'cleared' && heldBackAdvice(outcome),
  ].filter((text) => typeof text === 'string');
}
