import { changesIn, type RunHistoryEntry, type StepSummary, statusWords } from '../plan/run-summary.ts';
import { count } from '../text/phrases.ts';
import { commandLine } from '../text/shell.ts';
import { printable } from '../text/terminal.ts';
import { changedSection, fileSections, leakSections, runSections } from './run-sections.ts';
import { type Section, section, sectionLines } from './section.ts';
import { coloured, indented, paragraphs, type Style } from './style.ts';

const MAX_IN_LIST = 3;

export const timeText = (time: string | undefined): string =>
  time?.replace(/^(\d{4}-\d\d-\d\d)T([\d:]{8}).*Z$/, '$1 $2 UTC') ?? 'at an unknown time';

export const commandText = ({ command, scope, controllerStopped }: RunHistoryEntry): string =>
  commandLine(command, ...scope, ...(controllerStopped ? ['--controller-stopped'] : []));

function whoText({ user, login, host }: RunHistoryEntry): string {
  const local = login ? `${login}@${host}` : host;
  return user && user !== login
    ? `${user}${local ? `, from ${local}` : ''}`
    : login
      ? `${local}`
      : `not recorded${host ? `, on ${host}` : ''}`;
}

/** Says who ran the command, where and why, and warns if the journal is incomplete. */
export function originSections(run: RunHistoryEntry): Section[] {
  const { journal, context, server, reason, complete, damagedLines } = run;
  return [
    section('Who', [journal && whoText(run)]),
    section('Context', [context && `${context}, server ${server}`]),
    section('Reason', [reason]),
    section('Warning', [
      !complete && 'The journal is incomplete: the run was killed, or is still running.',
      !!damagedLines && `${count(damagedLines, 'line')} of the journal could not be read.`,
    ]),
  ];
}

export const changedOrNothing = ({ steps }: RunHistoryEntry, most = Infinity, listedBy?: string): Section =>
  changesIn(steps).length > 0 ? changedSection(steps, most, listedBy) : section('Changed', ['Nothing.']);

function headLines(run: RunHistoryEntry, style: Style): string[] {
  return [
    ...coloured(style.chalk.bold, `${run.run} ${timeText(run.startedAt)} ${commandText(run)}`, style),
    ...sectionLines(originSections(run), style),
  ];
}

/** Prints the newest run last, where it stays on the screen. */
export function historyText(runs: readonly RunHistoryEntry[], style: Style): string {
  const summaries = runs.toReversed().map((run) => {
    const whole = `\`${style.program} history ${run.run}\``;
    const sections = [
      changedOrNothing(run, MAX_IN_LIST, whole),
      ...leakSections(run.leaks, false, whole),
      ...fileSections({ backups: run.backups }),
    ];
    return [...headLines(run, style), ...sectionLines(sections, style)];
  });
  const next = `To see one run in full: ${style.program} history ${printable(runs[0]?.run ?? 'RUN')}`;
  return `${paragraphs([...summaries, [next]])}\n`;
}

function stepLines({ id, status, detail, risk, at, summary, reason }: StepSummary, style: Style): string[] {
  const facts = [statusWords(status), risk, at && timeText(at)].filter(Boolean).join(', ');
  return [
    `${style.chalk.bold(`Step ${id}`)}  ${printable(facts)}`,
    ...indented(style, summary),
    ...sectionLines([section('Cause', [reason]), section('Detail', [detail])], style),
  ];
}

export function runText(run: RunHistoryEntry, style: Style): string {
  return `${paragraphs([
    headLines(run, style),
    ...run.steps.map((step) => stepLines(step, style)),
    sectionLines([changedOrNothing(run), ...runSections(run, undefined, true)], style),
  ])}\n`;
}
