import type { Report } from '../model/report.ts';
import type { Hazard } from '../preflight/hazard.ts';
import { label, listOf } from '../text/phrases.ts';
import { wrap } from '../text/terminal.ts';
import { evidenceTexts, remedyLines } from './cause-text.ts';
import { block, bullets, type Style } from './style.ts';

// What the texts of preflight and audit have in common.

const MOST_DOUBTS = 6;
const HEADINGS: Partial<Record<Hazard['code'], string>> = {
  'strands-objects': 'Strands',
  'outlives-backend': 'Breaks',
  'detaches-mounted': 'Detaches',
};

export function hazardLines(
  { code, confidence, summary, objects, evidence, remedies }: Hazard,
  number: number,
  style: Style,
): string[] {
  const heading = HEADINGS[code] ?? 'Would hang';
  return [
    `${style.chalk.bold(`${number}. ${code}`)}${style.chalk.dim(`, ${confidence}`)}`,
    ...wrap(summary, style.width - 3).map((line) => `   ${line}`),
    ...block(style, heading, [listOf(objects.map(label))]),
    ...bullets(style, 'Why', evidenceTexts(evidence)),
    ...remedies.flatMap((remedy, index) =>
      remedyLines({ ...remedy, automatic: false }, index === 0 ? 'Best fix' : 'Otherwise', style),
    ),
  ];
}

export function doubtTexts(doubts: Hazard[]): string[] {
  const more = doubts.length - MOST_DOUBTS;
  return [
    ...doubts
      .slice(0, MOST_DOUBTS)
      .map(({ summary, objects }) =>
        objects.length > 0 ? `${summary} That concerns ${listOf(objects.map(label), 2)}.` : summary,
      ),
    ...(more > 0 ? [`And ${more} more, which -o json lists.`] : []),
  ];
}

export function unreadLines({ gaps }: Report['coverage'], style: Style): string[] {
  return block(style, 'Not read', [listOf([...new Set(gaps.map(({ resource }) => resource))], 6)]);
}

export function paragraphs(sections: string[][]): string {
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}
