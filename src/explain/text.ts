import type { Catalog } from '../catalog/catalog.ts';
import type { CatalogEntry } from '../catalog/entry.ts';
import type { Guide, GuideStep } from '../causes/article.ts';
import type { CauseRecord } from '../causes/cause.ts';
import { causes } from '../causes/registry.ts';
import { groupBy } from '../model/group-by.ts';
import { printable, wrap, wrapIndented } from '../text/terminal.ts';
import { quotedWordsIn, wrapCommands } from '../text/wrap-command.ts';
import { entryFacts, finalizerGuide } from './finalizer.ts';
import { glossary, type Term } from './glossary.ts';

const WIDTH = 80;
const PLACEHOLDER_NOTE = 'Replace the words in capitals.';

const hangingIndent = (lead: string, text: string): string[] => wrapIndented(text, WIDTH, lead.length, lead);

function numbered(steps: GuideStep[]): string[] {
  return steps.flatMap(({ text, commands = [] }, index) => [
    ...hangingIndent(`  ${index + 1}. `, text),
    ...wrapCommands(commands.map(printable).map(quotedWordsIn), WIDTH, '     $ ', '  $ '),
  ]);
}

function guideLines({ confirm, fixes }: Guide): string[] {
  return [
    'Confirm it by hand',
    ...numbered(confirm),
    '',
    'Fixes, from safest to last resort',
    ...numbered(fixes.map((fix) => ({ ...fix, text: `[${fix.risk}] ${fix.text}` }))),
    '',
  ];
}

export function causeText({ code, article }: CauseRecord): string[] {
  const guide = guideLines(article);
  const footer = guide.some((line) => line.includes('INDEX'))
    ? `${PLACEHOLDER_NOTE} INDEX is a position in the list, from 0.`
    : PLACEHOLDER_NOTE;
  return [`${code}: ${article.title}`, '', ...wrap(article.meaning, WIDTH), '', ...guide, footer];
}

export function finalizerText(finalizer: string, entries: CatalogEntry[]): string[] {
  return [
    ...entries.flatMap((entry) => [
      ...wrap(`${entry.finalizer} (${entry.project})`, WIDTH),
      '',
      ...entryFacts(entry).flatMap(([label, text]) => hangingIndent(`  ${label.padEnd(13)}`, text)),
      '',
      ...guideLines(finalizerGuide(entry, finalizer)),
    ]),
    PLACEHOLDER_NOTE,
  ];
}

export function termText(meanings: Term[]): string[] {
  return meanings.flatMap(({ term, group, meaning }, index) => [
    ...(index > 0 ? [''] : []),
    `${term} (${group})`,
    ...hangingIndent('  ', meaning),
  ]);
}

function termList(): string[] {
  const groups = [...groupBy(glossary, ({ group }) => group)];
  const column = Math.max(...groups.map(([group]) => group.length)) + 2;
  return groups.flatMap(([group, terms]) =>
    hangingIndent(`  ${group.padEnd(column)}`, terms.map(({ term }) => term).join(', ')),
  );
}

export function listText(catalog: Catalog): string[] {
  const column = Math.max(...causes.map(({ code }) => code.length)) + 2;
  const projects = [...new Set(catalog.map((entry) => entry.project))].sort((a, b) =>
    a.localeCompare(b, 'en'),
  );
  const namesOf = (project: string): string[] =>
    [...new Set(catalog.filter((entry) => entry.project === project).map((entry) => entry.finalizer))].sort();
  return [
    'Causes',
    ...causes.flatMap(({ code, article }) => hangingIndent(`  ${code.padEnd(column)}`, article.title)),
    '',
    'Finalizers (* stands for any ending)',
    ...projects.flatMap((project) => [
      ...hangingIndent('  ', project),
      ...namesOf(project).flatMap((name) => hangingIndent('    ', name)),
    ]),
    '',
    'Terms',
    ...termList(),
    '',
    'Next: stuckctl explain CAUSE, FINALIZER or TERM',
  ];
}
