import { changesIn, type RunAccount, type StepAccount } from '../plan/account.ts';
import { count, label, listOf } from '../text/phrases.ts';
import { commandLine } from '../text/shell.ts';
import { printable, wrap } from '../text/terminal.ts';
import { filesLines, leakLines } from './ending.ts';
import { statusWords } from './plan.ts';
import { block, bullets, type Style } from './style.ts';

const MOST_IN_LIST = 3;

export const timeText = (time: string | undefined): string =>
  time?.replace(/^(\d{4}-\d\d-\d\d)T([\d:]{8}).*Z$/, '$1 $2 UTC') ?? 'at an unknown time';

export const commandText = ({ command, scope, controllerStopped }: RunAccount): string =>
  commandLine(command, ...scope, ...(controllerStopped ? ['--controller-stopped'] : []));

export function whoText({ user, login, host }: RunAccount): string {
  const local = login ? `${login}@${host}` : host;
  return user && user !== login
    ? `${user}${local ? `, from ${local}` : ''}`
    : login
      ? `${local}`
      : `not recorded${host ? `, on ${host}` : ''}`;
}

/** What keeps the record from being the whole truth. */
export function caveatsOf({ complete, damagedLines }: RunAccount): string[] {
  return [
    !complete && 'Its journal has no end: the run was killed, or is still going.',
    !!damagedLines && `${count(damagedLines, 'line')} of its journal could not be read.`,
  ].filter((text) => text !== false);
}

function headLines(run: RunAccount, style: Style): string[] {
  return [
    ...wrap(`${run.run} ${timeText(run.startedAt)} ${commandText(run)}`, style.width).map((line) =>
      style.chalk.bold(line),
    ),
    ...block(style, 'Who', [whoText(run)]),
    ...block(style, 'Context', [`${run.context}, server ${run.server}`]),
    ...block(style, 'Reason', [run.reason]),
    ...block(style, 'Warning', caveatsOf(run)),
  ];
}

/** The newest comes last, where it stays on the screen. */
export function historyText(runs: readonly RunAccount[], style: Style): string {
  const summaries = runs.toReversed().map((run) => {
    const changes = changesIn(run.steps);
    const more = changes.length - MOST_IN_LIST;
    return [
      ...headLines(run, style),
      ...bullets(style, 'Changed', [
        ...(changes.length > 0 ? changes.slice(0, MOST_IN_LIST) : ['Nothing.']),
        ...(more > 0 ? [`And ${count(more, 'more change')}.`] : []),
      ]),
      ...leakLines(run.leaks, style, MOST_IN_LIST),
      ...filesLines({ backups: run.backups }, style),
    ].join('\n');
  });
  return `${summaries.join('\n\n')}\n\nFor all of one run: ${style.program} history ${printable(runs[0]?.run ?? 'RUN')}\n`;
}

function stepLines({ id, status, detail, risk, at, summary, reason }: StepAccount, style: Style): string[] {
  const facts = [statusWords(status), risk, at && timeText(at)].filter(Boolean).join(', ');
  return [
    `${style.chalk.bold(`Step ${id}`)}  ${printable(facts)}`,
    ...wrap(summary, style.width - 3).map((line) => `   ${line}`),
    ...block(style, 'Cause', [reason]),
    ...block(style, 'Detail', [detail]),
  ];
}

export function runText(run: RunAccount, style: Style): string {
  const changes = changesIn(run.steps);
  const reverted = (failed: boolean): string[] =>
    run.takenBack.flatMap((each) =>
      !!each.failure === failed ? [label(each), each.failure].filter(Boolean).join(': ') : [],
    );
  const sections = [
    headLines(run, style),
    ...run.steps.map((step) => stepLines(step, style)),
    [
      ...bullets(style, 'Changed', changes.length > 0 ? changes : ['Nothing.']),
      ...bullets(style, 'Reverted', reverted(false)),
      ...bullets(style, 'To revert', reverted(true)),
      ...block(style, 'Not gone', [listOf(run.remaining.map(label), 10)]),
      ...bullets(style, 'Leftovers', run.remnants.map(label)),
      ...bullets(
        style,
        'Left',
        (run.leftovers ?? []).map((each) => `${label(each)}: ${each.reason}`),
      ),
      ...leakLines(run.leaks, style, Number.POSITIVE_INFINITY),
      ...filesLines(run, style),
    ],
  ];
  return `${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
