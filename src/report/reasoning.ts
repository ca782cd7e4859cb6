import type { Cause } from '../model/report.ts';
import { count, label } from '../text/phrases.ts';
import { section, sectionLines } from './section.ts';
import type { Style } from './style.ts';

const STANDINGS = {
  controller: 'the controller',
  'not-cleared': 'not ruled out',
  cleared: 'ruled out',
  departed: 'the controller, now deleted',
  idle: 'has no pod',
};

/** Prints, for --why, the rule that decided which controller handles a finalizer, and each candidate's evidence. */
export function reasoningLines({ attribution }: Cause, style: Style): string[] {
  if (!attribution) return [];
  const { rule, when, watches, candidates, omitted } = attribution;
  const sections = [
    section('Decided by', [`${rule}: ${when}`]),
    section('Watches', [watches]),
    ...candidates.flatMap((candidate) => [
      section('Candidate', [
        {
          text: `${label(candidate)}: ${STANDINGS[candidate.standing]}.`,
          notes: candidate.rule ? [`${candidate.rule}: ${candidate.because}`] : [],
        },
      ]),
      section(
        '',
        candidate.evidence.map((each) => `${each.class} (${each.fact}): ${each.text}`),
      ),
    ]),
    section('Candidates', [
      candidates.length === 0
        ? 'None was found.'
        : !!omitted && `${count(omitted, 'more is', 'more are')} not shown.`,
    ]),
  ];
  return ['', ...sectionLines(sections, style)];
}
