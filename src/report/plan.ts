import type { Outcome, StepRecord } from '../plan/outcome.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { remedyLines } from './cause-text.ts';
import { goesSections } from './goes.ts';
import { foldSteps, type Shown } from './like-steps.ts';
import { block, bullets, commandLines, riskTag, type Style } from './style.ts';

const MOST_CHANGES = 4;

const indented = (text: string, style: Style): string[] =>
  wrap(text, style.width - 3).map((line) => `   ${line}`);

function paragraphs(sections: string[][]): string {
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join('\n')}\n\n`)
    .join('');
}

export function clusterLine({ source, scope }: Pick<Outcome, 'source' | 'scope'>, style: Style): string {
  const where =
    source.type === 'dump' ? (source.layout ?? 'dump') : `Context ${source.context}, server ${source.server}`;
  return paragraphs([
    wrap(`${where}, ${scope.description}`, style.width).map((line) => style.chalk.bold(line)),
  ]);
}

/** An `outline` has every change and no command, for steps whose changes are of many kinds. */
export function stepsText(steps: StepRecord[], style: Style, outline = false): string {
  return paragraphs(foldSteps(steps).map((step) => stepLines(step, style, MOST_CHANGES, outline)));
}

/** A line or two for each step, before they are put one by one. */
export function overviewText(steps: StepRecord[], style: Style): string {
  if (steps.length < 2) return '';
  const lines = foldSteps(steps).flatMap((step) => [...headOf(step, style), ...skippedLines(step, style)]);
  return `${style.chalk.bold(`The plan has ${count(steps.length, 'step')}.`)}\n${lines.join('\n')}\n`;
}

/** The whole of a delete, before its first stage is put to the user. */
export function orderText(stages: readonly Pick<StepRecord, 'summary'>[], style: Style): string {
  const lines = stages.flatMap(({ summary }) =>
    wrap(summary, style.width - 5).map((line, row) => `   ${row === 0 ? '-' : ' '} ${line}`),
  );
  return paragraphs([stages.length > 1 ? [style.chalk.bold('In this order:'), ...lines] : []]);
}

export function headOf(
  { id, risk, stage, status, summary, targets = [], alike }: Shown,
  style: Style,
): string[] {
  const { chalk } = style;
  const reach = targets.length > 1 ? `, ${count(targets.length, 'object')}` : '';
  return [
    `${chalk.bold(`Step ${id}${alike ? ` and ${alike.length} like it` : ''}`)}  ${stage && risk === 'repair' ? 'your delete' : riskTag(style, risk)}${reach}${status === 'held-back' ? chalk.yellow(', skipped') : ''}`,
    ...indented(summary, style),
  ];
}

export function causeSections({ cause, reason, overrules, stage }: StepRecord, style: Style): string[][] {
  if (!overrules) return [block(style, stage ? 'Why' : 'Cause', [`${cause ? `${cause}: ` : ''}${reason}`])];
  const found = overrules.map(({ code, confidence, summary }) => `${code}, ${confidence}: ${summary}`);
  const none = 'No cause was found. The deletion may simply not have finished yet.';
  return [bullets(style, 'Overrules', found.length > 0 ? found : [none])];
}

/** All that a step costs and brings. A question shortens each section by itself. */
export function lossSections(step: StepRecord, style: Style, most: number): string[][] {
  const { externalIds = [], externalIdsUnread: unread, frees } = step;
  return [
    block(style, 'May lose', [step.loses]),
    [
      ...externalLines(style, externalIds, most * 3, '-o json'),
      ...block(style, externalIds.length > 0 ? '' : 'External', [
        unread
          ? `The identifiers of ${count(unread, 'object')} were not read. The run lists them at its end.`
          : undefined,
      ]),
    ],
    ...goesSections(step, style),
    block(style, 'Warning', [step.warning]),
    bullets(style, 'Safer', [...step.safer]),
    block(style, 'Frees', [
      frees.length > 0 ? `${count(frees.length, 'object')}: ${listOf(frees.map(label))}` : undefined,
    ]),
  ];
}

/** `rest` says where those beyond the first `most` can be found. */
export function externalLines(
  style: Style,
  ids: NonNullable<StepRecord['externalIds']>,
  most: number,
  rest: string,
): string[] {
  const several = new Set(ids.map(({ object }) => label(object))).size > 1;
  const items = ids
    .slice(0, most)
    .map(({ object, path, value }) => `${value} (${several ? `${label(object)}, ` : ''}${path})`);
  return bullets(
    style,
    'External',
    ids.length > most ? [...items, `And ${ids.length - most} more, which ${rest} lists.`] : items,
  );
}

function skippedLines({ status, detail, allowedBy }: StepRecord, style: Style): string[] {
  return block(style, 'Skipped', [
    status === 'held-back' ? `${detail}${allowedBy ? ` Allow it with ${allowedBy}.` : ''}` : undefined,
  ]);
}

/** The summary of a stage names its first three objects. */
const isToldBySummary = ({ stage, status, changes }: StepRecord): boolean =>
  !!stage && status === 'planned' && changes.length <= 3;

export function changeBullets(step: StepRecord, style: Style): string[] {
  const changes = isToldBySummary(step) ? [] : step.changes;
  return bullets(
    style,
    'Change',
    changes.map(({ description }) => description),
  );
}

function changeLines(step: StepRecord, style: Style, most: number): string[] {
  if (isToldBySummary(step) && most === MOST_CHANGES) return [];
  const shown = step.changes.slice(0, step.changes.length > most ? 2 : most);
  return [
    ...shown.flatMap(({ description, command }, index) => [
      ...block(style, index === 0 ? 'Change' : '', [description]),
      ...commandLines(style, command, 16),
    ]),
    ...block(style, '', [
      shown.length < step.changes.length
        ? `And ${count(step.changes.length - shown.length, 'more change')}, which -o json lists.`
        : undefined,
    ]),
  ];
}

export function stepLines(step: StepRecord, style: Style, most = MOST_CHANGES, outline = false): string[] {
  const checks: Partial<Record<StepRecord['status'], string>> = {
    accepted: 'The server would accept it.',
    refused: `The server would refuse it: ${step.detail}`,
    unchecked: `Not checked. ${step.detail}`,
  };
  return [
    ...headOf(step, style),
    ...causeSections(step, style).flat(),
    ...(outline ? changeBullets(step, style) : changeLines(step, style, most)),
    ...lossSections(step, style, most).flat(),
    ...skippedLines(step, style),
    ...block(style, 'Dry run', [checks[step.status]]),
  ];
}

/** An object's id without its API group. */
function shortId(id: string): string {
  return id.replace(/^([^./]+)[^/]*/, '$1');
}

/** The causes that `unblock` has no step for, with what a person can do about them. */
export function instructionsText({ manual, refused, command }: Outcome, style: Style): string {
  return paragraphs([
    ...refused.map(({ reason, command }) => [
      style.chalk.bold.red('Refused'),
      ...indented(reason, style),
      ...(command ? commandLines(style, command, 5) : []),
    ]),
    ...manual.map((cause) => [
      `${style.chalk.bold('No automatic step')}  ${cause.code}, ${cause.confidence}`,
      ...indented(cause.summary, style),
      // Nobody has run diagnose before a delete.
      ...bullets(style, 'Why', command === 'delete' ? cause.evidence.map(({ text }) => text) : []),
      ...block(style, 'Holds', [listOf(cause.blocks.map(shortId))]),
      ...cause.remedies.flatMap((remedy, index) =>
        remedyLines(remedy, index === 0 ? 'Best fix' : 'Otherwise', style),
      ),
    ]),
  ]);
}

export function statusWords(status: string): string {
  return status === 'uncertain' ? 'may have been applied' : status === 'held-back' ? 'skipped' : status;
}

export function resultLine({ id, status, detail }: StepRecord, style: Style): string {
  const colour =
    status === 'applied' ? style.chalk.green : status === 'failed' ? style.chalk.red : style.chalk.yellow;
  return wrap(`Step ${id} ${statusWords(status)}${detail ? `: ${detail}` : '.'}`, style.width)
    .map((line) => `${colour(line)}\n`)
    .join('');
}
