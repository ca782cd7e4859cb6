import { argoCd } from './entries/argo-cd.ts';
import { aws } from './entries/aws.ts';
import { azure } from './entries/azure.ts';
import { clusterApi } from './entries/cluster-api.ts';
import { crossplane } from './entries/crossplane.ts';
import { csi } from './entries/csi.ts';
import { databases } from './entries/databases.ts';
import { flux } from './entries/flux.ts';
import { google } from './entries/google.ts';
import { karpenter } from './entries/karpenter.ts';
import { kubernetes } from './entries/kubernetes.ts';
import { monitoring } from './entries/monitoring.ts';
import { networking } from './entries/networking.ts';
import { platforms } from './entries/platforms.ts';
import { rook } from './entries/rook.ts';
import { secrets } from './entries/secrets.ts';
import { storage } from './entries/storage.ts';
import { workloads } from './entries/workloads.ts';
import type { CatalogEntry } from './entry.ts';

export type Catalog = readonly CatalogEntry[];

export const builtInCatalog: Catalog = [
  ...kubernetes,
  ...csi,
  ...storage,
  ...rook,
  ...databases,
  ...argoCd,
  ...flux,
  ...crossplane,
  ...clusterApi,
  ...karpenter,
  ...aws,
  ...azure,
  ...google,
  ...networking,
  ...platforms,
  ...monitoring,
  ...secrets,
  ...workloads,
];

const builtIn: ReadonlySet<CatalogEntry> = new Set(builtInCatalog);

function matchesFinalizer(entry: CatalogEntry, finalizer: string): boolean {
  return entry.finalizer.endsWith('*')
    ? finalizer.startsWith(entry.finalizer.slice(0, -1))
    : entry.finalizer === finalizer;
}

function specificity(entry: CatalogEntry): number {
  return entry.finalizer.endsWith('*') ? entry.finalizer.length : Number.MAX_SAFE_INTEGER;
}

/**
 * Returns every entry that matches the finalizer, best first. The order is: the user's before built-in, an exact
 * name before the longest prefix, an entry with kinds before one without, and then catalog order.
 */
export function entriesFor(catalog: Catalog, finalizer: string): CatalogEntry[] {
  return catalog
    .filter((entry) => matchesFinalizer(entry, finalizer))
    .sort(
      (a, b) =>
        Number(builtIn.has(a)) - Number(builtIn.has(b)) ||
        specificity(b) - specificity(a) ||
        Number(!a.kinds) - Number(!b.kinds),
    );
}

/** Returns the best entry for a finalizer. If `kind` is not given, prefers an entry that applies to all kinds. */
export function findCatalogEntry(
  catalog: Catalog,
  finalizer: string,
  kind?: string,
): CatalogEntry | undefined {
  const entries = entriesFor(catalog, finalizer);
  if (kind === undefined) return entries.find((entry) => !entry.kinds) ?? entries[0];
  return entries.find((entry) => !entry.kinds || entry.kinds.includes(kind));
}
