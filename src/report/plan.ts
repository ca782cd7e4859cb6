// Prints the steps of a plan for a terminal.

import { groupBy } from '../model/group-by.ts';
import { type Outcome, partsOfChange, type StepRecord } from '../plan/outcome.ts';
import { statusWords } from '../plan/run-summary.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { footprintSections, MAX_UNBLOCKED, unblockedInOrder } from './footprint.ts';
import { firstOf, type Section, section, sectionLines } from './section.ts';
import { foldSteps, type ShownStep } from './similar-steps.ts';
import { coloured, indented, MARGIN, riskTag, type Style, spaced } from './style.ts';

const MAX_CHANGES = 3;
const MAX_IDS = 12;

export function clusterLine({ source, scope }: Pick<Outcome, 'source' | 'scope'>, style: Style): string {
  const where =
    source.type === 'dump' ? (source.layout ?? 'dump') : `Context ${source.context}, server ${source.server}`;
  return spaced([coloured(style.chalk.bold, `${where}, ${scope.description}`, style)]);
}

/** `allChanges` lists every change of a step, for a rescue, whose changes are of many kinds. */
export function stepsText(steps: StepRecord[], style: Style, allChanges = false): string {
  return spaced((style.why ? steps : foldSteps(steps)).map((step) => stepLines(step, style, allChanges)));
}

/** Prints a line or two for each step, before the user is asked about them one by one. */
export function overviewText(steps: StepRecord[], style: Style): string {
  if (steps.length < 2) return '';
  const lines = foldSteps(steps).flatMap((step) => [
    ...stepHeading(step, style),
    ...sectionLines([heldBackSection(step)], style),
  ]);
  return `${style.chalk.bold(`The plan has ${count(steps.length, 'step')}.`)}\n${lines.join('\n')}\n`;
}

/** Prints all the stages of a delete, before the user is asked about the first. */
export function orderText(stages: readonly Pick<StepRecord, 'summary'>[], style: Style): string {
  const lines = stages.flatMap(({ summary }) => indented(style, summary, MARGIN + 2, '   - '));
  return spaced([stages.length > 1 ? [style.chalk.bold('In this order:'), ...lines] : []]);
}

export function stepHeading(
  { id, risk, stage, status, summary, targets = [], similar }: ShownStep,
  style: Style,
): string[] {
  const { chalk } = style;
  const reach = targets.length > 1 ? `, ${count(targets.length, 'object')}` : '';
  return [
    `${chalk.bold(`Step ${id}${similar ? ` and ${similar.length} like it` : ''}`)}  ${stage && risk === 'repair' ? 'your delete' : riskTag(style, risk)}${reach}${status === 'held-back' ? chalk.yellow(', held back') : ''}`,
    ...indented(style, summary),
  ];
}

export function reasonSection({ cause, reason, overrules, stage }: StepRecord): Section {
  if (!overrules) return section(stage ? 'Why' : 'Cause', [`${cause ? `${cause}: ` : ''}${reason}`]);
  const found = overrules.map(({ code, confidence, summary }) => `${code}, ${confidence}: ${summary}`);
  const none = 'No cause was found. The deletion may simply not have finished yet.';
  return section('Overrules', found.length > 0 ? found : [none]);
}

/** Returns the sections that say what a step may cost and what it unblocks. `all` turns off every cut. */
export function effectSections(step: StepRecord, all: boolean): Section[] {
  const { externalIds = [], externalIdsUnread: unread, frees } = step;
  return [
    section('Risk', [step.loses]),
    section('External', [
      ...firstOf(externalIdTexts(externalIds), all ? Infinity : MAX_IDS, '--why'),
      !!unread &&
        `The external IDs of ${count(unread, 'object')} were not read yet. The run lists them when it ends.`,
    ]),
    ...footprintSections(step, all),
    section('Warning', [step.warning]),
    section('Safer', step.safer),
    section('Unblocks', [listOf(unblockedInOrder(frees).map(label), all ? Infinity : MAX_UNBLOCKED)]),
  ];
}

export function externalIdTexts(ids: NonNullable<StepRecord['externalIds']>): string[] {
  const several = new Set(ids.map(({ object }) => label(object))).size > 1;
  return ids.map(({ object, path, value }) => `${value} (${several ? `${label(object)}, ` : ''}${path})`);
}

const heldBackSection = ({ status, detail, allowedBy }: StepRecord): Section =>
  section('Held back', [
    status === 'held-back' && `${detail}${allowedBy ? ` Allow it with ${allowedBy}.` : ''}`,
  ]);

/** The summary of a stage of `delete` already names its first three objects. */
const isInSummary = ({ stage, status, changes }: StepRecord): boolean =>
  !!stage && status === 'planned' && changes.length <= 3;

/** Lists each change of a step with its object, so that a list that is cut short still says what is changed. */
export const changeSection = (step: StepRecord): Section =>
  section('Change', isInSummary(step) ? [] : step.changes.map(({ description }) => description));

/** Lists everything that a step creates, such as a grant, and its first other changes, each once for all its objects. */
function groupedChangeSection(step: StepRecord): Section {
  const parts = isInSummary(step) ? [] : step.changes.map(partsOfChange);
  const created = new Set(parts.flatMap(({ target, edit }) => (target ? [] : edit)));
  const edited = groupBy(
    parts.flatMap(({ target, edit }) => (target ? { target, edit } : [])),
    ({ edit }) => edit,
  );
  const edits = [...edited].map(
    ([edit, same]) =>
      `${listOf(
        same.map(({ target }) => label(target)),
        MAX_CHANGES,
      )}: ${edit}`,
  );
  return section('Change', [...created, ...firstOf(edits, MAX_CHANGES, '--why')]);
}

export function stepLines(step: StepRecord, style: Style, allChanges = false): string[] {
  const checks: Partial<Record<StepRecord['status'], string>> = {
    accepted: 'The API server would accept this step.',
    refused: `The API server would refuse this step: ${step.detail}`,
    unchecked: `Not checked. ${step.detail}`,
  };
  const changes = style.why
    ? section(
        'Change',
        step.changes.map(({ description, command }) => ({ text: description, command })),
      )
    : allChanges
      ? changeSection(step)
      : groupedChangeSection(step);
  return [
    ...stepHeading(step, style),
    ...sectionLines(
      [
        reasonSection(step),
        changes,
        ...effectSections(step, !!style.why),
        heldBackSection(step),
        section('Dry run', [checks[step.status]]),
      ],
      style,
    ),
  ];
}

/** Prints the result of a step as it ends, with the objects that it wrote to or was meant to unblock. */
export function resultLine(
  { id, status, detail, targets = [], frees, summary }: StepRecord,
  style: Style,
): string {
  const { chalk } = style;
  const colour = status === 'applied' ? chalk.green : status === 'failed' ? chalk.red : chalk.yellow;
  const objects = listOf((targets.length > 0 ? targets : frees).map(label), 1);
  const text = `Step ${id} ${statusWords(status)}: ${objects ? `${objects}.` : summary}${detail ? ` ${detail}` : ''}`;
  return `${coloured(colour, text, style).join('\n')}\n`;
}
