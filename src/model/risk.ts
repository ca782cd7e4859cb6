import type { Risk } from './report.ts';

/** The risk levels, from least to most harmful. */
export const risks = ['repair', 'skip-cleanup', 'data-loss'] as const satisfies Risk[];

export function exceeds(risk: Risk, limit: Risk): boolean {
  return risks.indexOf(risk) > risks.indexOf(limit);
}

export function highestRisk(levels: Iterable<Risk>): Risk {
  let result: Risk = 'repair';
  for (const level of levels) if (exceeds(level, result)) result = level;
  return result;
}
