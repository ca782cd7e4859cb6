import { type Catalog, entriesFor } from '../catalog/catalog.ts';
import type { CatalogEntry } from '../catalog/entry.ts';
import { causeNamed, causes } from '../causes/registry.ts';
import { UserError } from '../model/errors.ts';
import { printable } from '../text/terminal.ts';
import { guideTo } from './finalizer.ts';
import { nearMatches } from './near.ts';
import { causeText, finalizerText, listText } from './text.ts';

/** Explains a cause code or a finalizer, or lists them all. The result ends with a newline. */
export function explain(topic: string | undefined, catalog: Catalog, format: 'text' | 'json'): string {
  const render = (lines: string[], data: object): string =>
    `${format === 'text' ? lines.join('\n') : JSON.stringify({ schemaVersion: 1, ...data }, null, 2)}\n`;

  const name = topic?.trim();
  if (!name) {
    return render(listText(catalog), {
      type: 'list',
      causes: causes.map(({ code, article }) => ({ code, title: article.title })),
      finalizers: catalog.map(({ finalizer, project, kinds }) => ({ finalizer, project, kinds })),
    });
  }

  const cause = causeNamed(name);
  if (cause) return render(causeText(cause), { type: 'cause', code: name, ...cause.article });

  const entries = entriesInEffect(catalog, name);
  if (entries.length === 0) throw unknownTopic(name, catalog);
  return render(finalizerText(name, entries), {
    type: 'finalizer',
    finalizer: name,
    entries: entries.map((entry) => ({ ...entry, ...guideTo(entry, name) })),
  });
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
  const near = nearMatches(topic, [
    ...causes.map(({ code }) => code),
    ...catalog.map((entry) => entry.finalizer),
  ]);
  return new UserError(
    printable(`no cause or known finalizer is called "${topic}"`),
    near.length > 0
      ? printable(`Did you mean ${near.join(', ')}?`)
      : 'Run stuckctl explain for the list. stuckctl diagnose also handles finalizers that are not in it.',
  );
}
