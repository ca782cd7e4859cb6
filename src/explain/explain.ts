import { type Catalog, entriesFor } from '../catalog/catalog.ts';
import type { CatalogEntry } from '../catalog/entry.ts';
import { causeNamed, causes } from '../causes/registry.ts';
import { UserError } from '../model/errors.ts';
import { printable } from '../text/terminal.ts';
import { finalizerGuide } from './finalizer.ts';
import { glossary, hyphenated, meaningsOf } from './glossary.ts';
import { nearMatches } from './near-matches.ts';
import { causeText, finalizerText, listText, termText } from './text.ts';

/** Explains a cause code, a finalizer or a term, or lists them all. The result ends with a newline. */
export function explain(topic: string | undefined, catalog: Catalog, format: 'text' | 'json'): string {
  const render = (lines: string[], data: object): string =>
    `${format === 'text' ? lines.join('\n') : JSON.stringify({ schemaVersion: 1, ...data }, null, 2)}\n`;

  const name = topic?.trim();
  if (!name) {
    return render(listText(catalog), {
      type: 'list',
      causes: causes.map(({ code, article }) => ({ code, title: article.title })),
      finalizers: catalog.map(({ finalizer, project, kinds }) => ({ finalizer, project, kinds })),
      terms: glossary,
    });
  }

  const cause = causeNamed(hyphenated(name));
  if (cause) return render(causeText(cause), { type: 'cause', code: cause.code, ...cause.article });

  const entries = entriesInEffect(catalog, name);
  if (entries.length > 0)
    return render(finalizerText(name, entries), {
      type: 'finalizer',
      finalizer: name,
      entries: entries.map((entry) => ({ ...entry, ...finalizerGuide(entry, name) })),
    });

  const meanings = meaningsOf(name);
  if (!meanings[0]) throw unknownTopic(name, catalog);
  return render(termText(meanings), {
    type: 'term',
    term: meanings[0].term,
    meanings: meanings.map(({ group, meaning }) => ({ group, meaning })),
  });
}

/** Returns the name of every cause, finalizer and term. A finalizer that ends in `*` is a prefix. */
export function topicsIn(catalog: Catalog): string[] {
  return [
    ...new Set([
      ...causes.map(({ code }) => code),
      ...catalog.map(({ finalizer }) => finalizer),
      ...glossary.map(({ term }) => term),
    ]),
  ];
}

/** Returns the finalizer's entries, without any that a better entry overrides for every kind. */
function entriesInEffect(catalog: Catalog, finalizer: string): CatalogEntry[] {
  const ranked = entriesFor(catalog, finalizer);
  return ranked.filter((entry, index) => {
    const better = ranked.slice(0, index);
    if (better.some((other) => !other.kinds)) return false;
    return entry.kinds?.some((kind) => !better.some((other) => other.kinds?.includes(kind))) ?? true;
  });
}

function unknownTopic(topic: string, catalog: Catalog): UserError {
  const near = nearMatches(hyphenated(topic), topicsIn(catalog));
  return new UserError(
    printable(`"${topic}" is not a cause, a term or a known finalizer`),
    near.length > 0
      ? printable(`Did you mean ${near.join(', ')}?`)
      : 'Run stuckctl explain for the list. stuckctl diagnose also handles unlisted finalizers.',
  );
}
