import type { CatalogSource } from './entry.ts';

export function cite(repository: string, ...paths: string[]): CatalogSource[] {
  return paths.map((path) => ({ repository, path }));
}

/** For an entry that no upstream file confirms. Such an entry must not say that its controller runs in-cluster. */
export const UNSOURCED: CatalogSource[] = [];
