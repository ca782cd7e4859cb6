import type { Catalog } from '../catalog/catalog.ts';
import type { CatalogEntry } from '../catalog/entry.ts';
import type { Guide, GuideStep } from '../causes/article.ts';
import type { CauseRecord } from '../causes/cause.ts';
import { causes } from '../causes/registry.ts';
import { groupBy } from '../model/group-by.ts';
import { printable, wrap } from '../text/terminal.ts';
import { entryFacts, finalizerGuide } from './finalizer.ts';
import { glossary, type Term } from './glossary.ts';
import { wrapCommand } from './wrap-command.ts';

const WIDTH = 80;
const PLACEHOLDER_NOTE = 'Replace the words in capitals.';

/** Wraps text beside `lead`. A name or path that is too long for that column moves left, so that it stays whole. */
function hangingIndent(lead: string, text: string): string[] {
  const room = WIDTH - lead.length;
  const lines = text
    .split(new RegExp(`(?<=\\s)(\\S{${room + 1},})`))
    .flatMap((part, index) => (part.trim() || index === 0 ? wrap(part, index % 2 === 1 ? WIDTH : room) : []));
  return lines.map(
    (line, index) =>
      (index ? ' '.repeat(Math.max(0, Math.min(lead.length, WIDTH - line.length))) : lead) + line,
  );
}

function numbered(steps: GuideStep[]): string[] {
  return steps.flatMap(({ text, commands = [] }, index) => [
    ...hangingIndent(`  ${index + 1}. `, text),
    ...commands.flatMap((command) => wrapCommand('     $ ', printable(command), WIDTH)),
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
