// The parts that the text reports of preflight and audit share.

import type { Report } from '../model/report.ts';
import type { Hazard } from '../preflight/hazard.ts';
import { label, listOf } from '../text/phrases.ts';
import { evidenceSection, fixSections } from './cause-sections.ts';
import { firstOf, type Section, section, sectionLines } from './section.ts';
import { indented, type Style } from './style.ts';

const MAX_DOUBTS = 6;
const TITLES: Partial<Record<Hazard['code'], string>> = {
  'strands-objects': 'Strands',
  'outlives-backend': 'Breaks',
  'detaches-mounted': 'Detaches',
};

export function hazardLines(
  { code, confidence, summary, objects, evidence, remedies }: Hazard,
  number: number,
  style: Style,
): string[] {
  const sections = [
    section(TITLES[code] ?? 'Would hang', [listOf(objects.map(label))]),
    evidenceSection(evidence),
    ...fixSections(remedies.map((remedy) => ({ ...remedy, automatic: false }))),
  ];
  return [
    `${style.chalk.bold(`${number}. ${code}`)}${style.chalk.dim(`, ${confidence}`)}`,
    ...indented(style, summary),
    ...sectionLines(sections, style),
  ];
}

export function doubtSection(title: string, doubts: Hazard[]): Section {
  const texts = doubts.map(({ summary, objects }) =>
    objects.length > 0 ? `${summary} Affects ${listOf(objects.map(label), 2)}.` : summary,
  );
  return section(title, firstOf(texts, MAX_DOUBTS));
}

export const unreadSection = ({ gaps }: Report['coverage']): Section =>
  section('Not read', [listOf([...new Set(gaps.map(({ resource }) => resource))], 6)]);
