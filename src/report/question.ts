import type { Source } from '../model/report.ts';
import type { StepRecord } from '../plan/outcome.ts';
import { count } from '../text/phrases.ts';
import { printable, withoutColour, wrap } from '../text/terminal.ts';
import { destroyedSections } from './footprint.ts';
import { changeSection, effectSections, reasonSection, stepHeading, stepLines } from './plan.ts';
import { type Section, section, sectionLines } from './section.ts';
import { SCREEN_HEIGHT, type Style, WIDTH } from './style.ts';

/** One row is left for an answer that runs over the end of its line. */
const ROWS = SCREEN_HEIGHT - 1;
/** The card is shorter after `?`, so that half of the screen still shows the details. */
const ROWS_AFTER_DETAILS = 12;
/** The list of destroyed disks keeps room for a count and two disks. */
const MIN_DISK_ROWS = 6;

export interface Question {
  /** Everything that the user needs to answer. With the prompt, the card fits one screen. */
  card: string;
  /** Returns every detail, and then the essentials again. */
  details(): string;
  prompt: string;
  /** The name that must be typed in place of `y`. */
  name?: string;
}

const textOf = (lines: string[]): string => `\n${lines.join('\n')}\n`;
const contextOf = ({ context, server }: Source): Section =>
  section('Context', [`${context}, server ${server}`]);
const promptOf = (text: string): string => `${wrap(text, WIDTH - 4).join('\n')} `;
const yesOrNo = (question: string): string => promptOf(`${question} (? for details, q to quit) [y/N]`);

/** Counts the rows that lines take on the screen. The terminal wraps a line with a very long name. */
const rowsOf = (lines: string[], { width }: Style): number =>
  lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(withoutColour(line).length / width)), 0);

/** Cuts groups of lines so that they fit in `rows` with the prompt. */
function fitted(groups: string[][], rows: number, prompt: string, style: Style, disks?: string[]): string {
  const room = rows - rowsOf(prompt.split('\n'), style);
  for (let most = room; ; most--) {
    const lines = cutTo(groups, most, style, disks);
    if (rowsOf(lines, style) <= room || most <= 2) return textOf(lines);
  }
}

/** Shortens the longest groups, but `disks` only to MIN_DISK_ROWS. If that is not enough, drops the last groups. */
function cutTo(groups: string[][], room: number, style: Style, disks?: string[]): string[] {
  const limit = (lines: string[], most: number): number =>
    lines === disks ? Math.max(most, MIN_DISK_ROWS) : most;
  const height = (most: number): number =>
    groups.reduce((sum, lines) => sum + Math.min(lines.length, limit(lines, most)), 0);
  let most = room;
  while (most > 2 && height(most) > room) most--;
  if (height(most) > room && groups.length > 1) return cutTo(groups.slice(0, -1), room, style, disks);
  let spare = room - height(most);
  return groups.flatMap((lines) => {
    // The rows that an even cut leaves over go to the first groups that were cut.
    const extra = Math.max(0, Math.min(spare, lines.length - limit(lines, most)));
    spare -= extra;
    if (lines.length <= limit(lines, most) + extra) return lines;
    const shown = lines.slice(0, limit(lines, most) + extra - 1);
    const notice = section('', [`... ${count(lines.length - shown.length, 'more line')}, which ? shows`]);
    return [...shown, ...sectionLines([notice], style)];
  });
}

const linesOfEach = (sections: Section[], style: Style): string[][] =>
  sections.map((each) => sectionLines([each], style));

export function stepQuestion(step: StepRecord, source: Source, style: Style): Question {
  // Check the disks as well as the risk: the disks of a delete's own target do not raise the risk.
  const destroys = step.disks.some(({ retained, state }) => !retained && state !== 'gone');
  const name = step.risk === 'data-loss' || destroys ? nameToType(step, source) : undefined;
  const prompt =
    name === undefined
      ? yesOrNo(`Apply step ${step.id}?`)
      : promptOf(`Type ${name} to apply step ${step.id} (Enter to skip, ? for details, q to quit):`);
  const card = (...sections: Section[]): string[][] => [
    stepHeading(step, style),
    ...linesOfEach([contextOf(source), ...sections], style),
  ];
  const above = card(reasonSection(step), changeSection(step));
  const effects = linesOfEach(effectSections(step, false), style);
  // The effects name each disk too, but a cut could hide it.
  const fits = rowsOf([...above, ...effects, prompt.split('\n')].flat(), style) <= ROWS;
  const disks = fits ? [] : sectionLines(destroyedSections(step), style);
  const essentials = card(changeSection(step), section('Risk', [step.loses]));
  return {
    card: fitted([...above, disks, ...effects], ROWS, prompt, style, disks),
    details: () =>
      textOf(stepLines(step, { ...style, why: true })) +
      fitted(essentials, ROWS_AFTER_DETAILS, prompt, style),
    prompt,
    name,
  };
}

function nameToType({ targets: [first] = [] }: StepRecord, { context }: Source): string {
  const { kind, name } = first ?? { kind: 'context', name: context ?? '' };
  // Add the kind to a name that is also an answer, or that could be typed by habit.
  const word = /^(y|yes|n|no|q|quit|\?|)$/i.test(name.trim()) ? `${kind.toLowerCase()}/${name}` : name;
  return printable(word).replace(/\s+/g, ' ').trim();
}

export function retainQuestion(disks: string[], source: Source, style: Style): Question {
  const prompt = yesOrNo('Add a step that retains the data first?');
  const sections = [
    contextOf(source),
    section(
      'Risk',
      disks.map((disk) => `Destroys all data on ${disk}`),
    ),
    section('Change', [
      'With reclaim policy Retain, a disk stays until you delete it yourself. You still confirm each step.',
    ]),
  ];
  const groups = [
    [style.chalk.bold.red(`The plan destroys ${count(disks.length, 'disk')}.`)],
    ...linesOfEach(sections, style),
  ];
  return {
    card: fitted(groups, ROWS, prompt, style),
    details: () => textOf(groups.flat()) + fitted(groups, ROWS_AFTER_DETAILS, prompt, style),
    prompt,
  };
}
