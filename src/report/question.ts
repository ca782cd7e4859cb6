import type { Source } from '../model/report.ts';
import type { StepRecord } from '../plan/outcome.ts';
import { count } from '../text/phrases.ts';
import { printable, wrap } from '../text/terminal.ts';
import { destroysLines } from './goes.ts';
import { causeSections, changeBullets, headOf, lossSections, stepLines } from './plan.ts';
import { block, bullets, type Style, WIDTH } from './style.ts';

/** One row of the 24 is left for an answer that runs over the end of its line. */
const ROWS = 23;
/** After `?`, so that half of the screen is left to the details. */
const ROWS_AGAIN = 12;

/** Enough for a count and two disks. */
const FIRM_ROWS = 6;

export interface Question {
  /** All that it takes to answer. With the prompt, it fits one screen. */
  card: string;
  /** Everything, and then the essentials again. */
  details(): string;
  prompt: string;
  /** What has to be typed in place of `y`. */
  name?: string;
}

const textOf = (lines: string[]): string => `\n${lines.join('\n')}\n`;
const contextOf = ({ context, server }: Source, style: Style): string[] =>
  block(style, 'Context', [`${context}, server ${server}`]);
const promptOf = (text: string): string => `${wrap(text, WIDTH - 4).join('\n')} `;
const yesOrNo = (question: string): string => promptOf(`${question} (? for details, q to quit) [y/N]`);

/**
 * Shortens the longest sections until all fit above the prompt, and `firm` to no fewer than FIRM_ROWS. Only if
 * that is not enough do the last ones go.
 */
function fitted(sections: string[][], rows: number, prompt: string, style: Style, firm?: string[]): string {
  const room = rows - prompt.split('\n').length;
  const limit = (lines: string[], most: number): number =>
    lines === firm ? Math.max(most, FIRM_ROWS) : most;
  const height = (most: number): number =>
    sections.reduce((sum, lines) => sum + Math.min(lines.length, limit(lines, most)), 0);
  let most = room;
  while (most > 2 && height(most) > room) most--;
  if (height(most) > room) return fitted(sections.slice(0, -1), rows, prompt, style, firm);
  let spare = room - height(most);
  return textOf(
    sections.flatMap((lines) => {
      // The rows that an even cut leaves over go to the first sections that lack some.
      const extra = Math.max(0, Math.min(spare, lines.length - limit(lines, most)));
      spare -= extra;
      if (lines.length <= limit(lines, most) + extra) return lines;
      const shown = lines.slice(0, limit(lines, most) + extra - 1);
      return [
        ...shown,
        ...block(style, '', [`... ${count(lines.length - shown.length, 'more line')}, which ? shows`]),
      ];
    }),
  );
}

export function stepQuestion(step: StepRecord, source: Source, style: Style): Question {
  // The disks of a delete's own target add no risk to a repair that lets them go.
  const destroys = step.disks.some(({ retained, state }) => !retained && state !== 'gone');
  const name = step.risk === 'data-loss' || destroys ? nameToType(step, source) : undefined;
  const prompt =
    name === undefined
      ? yesOrNo(`Apply step ${step.id}?`)
      : promptOf(`Type ${name} to apply step ${step.id} (Enter to skip, ? for details, q to quit):`);
  const top = [headOf(step, style), contextOf(source, style)];
  const changes = changeBullets(step, style);
  const above = [...top, ...causeSections(step, style), changes];
  const losses = lossSections(step, style, Infinity);
  // The sections below name each disk too, but a cut could hide it.
  const fits = [...above, ...losses].flat().length + prompt.split('\n').length <= ROWS;
  const disks = fits ? [] : destroysLines(step, style);
  const essentials = [...top, changes, block(style, 'May lose', [step.loses])];
  return {
    card: fitted([...above, disks, ...losses], ROWS, prompt, style, disks),
    details: () => textOf(stepLines(step, style, Infinity)) + fitted(essentials, ROWS_AGAIN, prompt, style),
    prompt,
    name,
  };
}

function nameToType({ targets: [first] = [] }: StepRecord, { context }: Source): string {
  const { kind, name } = first ?? { kind: 'context', name: context ?? '' };
  // A name that is also an answer, or that could be typed by habit, takes its kind.
  const word = /^(y|yes|n|no|q|quit|\?|)$/i.test(name.trim()) ? `${kind.toLowerCase()}/${name}` : name;
  return printable(word).replace(/\s+/g, ' ').trim();
}

export function retainQuestion(disks: string[], source: Source, style: Style): Question {
  const prompt = yesOrNo('Plan to switch to Retain first?');
  const sections = [
    [style.chalk.bold.red(`The plan destroys ${count(disks.length, 'disk')}.`)],
    contextOf(source, style),
    bullets(
      style,
      'May lose',
      disks.map((disk) => `All data on ${disk}`),
    ),
    block(style, 'Change', [
      'With reclaim policy Retain, a disk stays until you delete it yourself. Each step is still confirmed in its turn.',
    ]),
  ];
  return {
    card: fitted(sections, ROWS, prompt, style),
    details: () => textOf(sections.flat()) + fitted(sections, ROWS_AGAIN, prompt, style),
    prompt,
  };
}
