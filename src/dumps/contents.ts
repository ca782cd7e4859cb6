import type { Catalog } from '../catalog/catalog.ts';
import type { Gap } from '../model/report.ts';
import type { ObjectType, Read } from '../snapshot/schema/snapshot.ts';
import type { DumpedObject } from './dumped-object.ts';
import { describeFlaw, type Flaw } from './flaw.ts';
import type { Layout } from './layouts/role.ts';
import type { LogTails } from './logs.ts';
import type { Discovery } from './types/discovery.ts';

/** What the files read so far have given. An archive has them in any order, so nothing is judged yet. */
export interface Contents {
  /** It tells which annotations keep their value. */
  catalog?: Catalog;
  layouts: Set<Layout>;
  /** By group, kind, namespace and name. */
  dumpedObjects: Map<string, DumpedObject>;
  /** Each holds only if the dump proves to have that layout. */
  reads: (Read & { layout: Layout })[];
  /** A `foreign` file shows no trace of a stored object. Within a layout that is normal, and no gap. */
  gaps: (Gap & { foreign?: boolean })[];
  discovery: Discovery;
  definedTypes: ObjectType[];
  /** Plurals that paths gave away, by group and kind. */
  plurals: Map<string, string>;
  logs: LogTails;
  /** Some file held a Kubernetes list, if only an empty one. */
  hasList?: boolean;
  serverVersion?: string;
  /** When the collector says that it ran. */
  statedAt?: number;
  /** The time in the dump's name, read as UTC though its zone is unknown. */
  namedAt?: number;
  /** When the newest file of objects was written. */
  modifiedAt: number;
}

export function noContents(catalog?: Catalog): Contents {
  return {
    catalog,
    layouts: new Set(),
    dumpedObjects: new Map(),
    reads: [],
    gaps: [],
    discovery: { types: [], partial: false },
    definedTypes: [],
    plurals: new Map(),
    logs: { tails: new Map(), bytes: 0, dropped: 0, unplaced: 0, pages: [] },
    modifiedAt: 0,
  };
}

export function unreadable(label: string, flaw: Flaw): Gap {
  return { resource: label, reason: 'unreadable', message: describeFlaw(label, flaw) };
}
