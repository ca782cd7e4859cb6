import type { Cause } from '../model/report.ts';
import { label } from '../text/phrases.ts';
import { block, bullets, type Style } from './style.ts';

const STANDINGS = {
  controller: 'the controller',
  'not-cleared': 'not ruled out',
  cleared: 'ruled out',
  departed: 'the controller, departed',
  idle: 'has no pod',
};

/** For --why: the rule that decided who answers for a finalizer, and each candidate with its evidence. */
export function reasoningLines({ attribution }: Cause, style: Style): string[] {
  if (!attribution) return [];
  const { rule, when, watches, candidates, omitted } = attribution;
  return [
    '',
    ...block(style, 'Decided by', [`${rule}: ${when}`]),
    ...block(style, 'Watches', [watches]),
    ...candidates.flatMap((candidate) => [
      ...block(style, 'Candidate', [
        `${label(candidate)}: ${STANDINGS[candidate.standing]}.`,
        candidate.rule && `${candidate.rule}: ${candidate.because}`,
      ]),
      ...bullets(
        style,
        '',
        candidate.evidence.map((each) => `${each.class} (${each.fact}): ${each.text}`),
      ),
    ]),
    ...block(style, 'Candidates', [
      candidates.length === 0 ? 'None was found.' : omitted ? `${omitted} more are not shown.` : undefined,
    ]),
  ];
}
