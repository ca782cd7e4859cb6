import type { CauseRecord } from '../causes/cause.ts';
import { causes } from '../causes/registry.ts';
import { causeText } from './text.ts';

const EXAMPLE = 'rbac-gap';

/** Returns the example's title and its first step, which are the parts that the rest of the page does not have. */
function excerpt(): string[] {
  const lines = causes.filter(({ code }) => code === EXAMPLE).flatMap(causeText);
  const start = lines.findIndex((line) => line.startsWith('  1. ')) - 1;
  const end = lines.findIndex((line, index) => index > start && (line === '' || line.startsWith('  2. ')));
  return [...lines.slice(0, 1), '...', ...lines.slice(start, end), '...'];
}

function section({ code, article }: CauseRecord): string[] {
  return [
    `## ${code}`,
    '',
    article.meaning,
    '',
    ...article.fixes.map(({ risk, text }) => `- \`${risk}\`: ${text}`),
    '',
  ];
}

/** Returns the content of docs/causes.md. */
export function causesPage(): string {
  return [
    '<!-- Generated from src/causes. To update: npm run test:fast -- --update -->',
    '',
    '# Causes',
    '',
    '`stuckctl explain` prints the commands to confirm and fix a cause by hand:',
    '',
    '```console',
    `$ stuckctl explain ${EXAMPLE}`,
    ...excerpt(),
    '```',
    '',
    'Fixes are listed by [risk level](reference.md#risk-levels), safest first.',
    '',
    ...causes.flatMap(section),
  ].join('\n');
}
