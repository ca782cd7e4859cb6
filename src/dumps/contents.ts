import type { Catalog } from '../catalog/catalog.ts';
import type { Gap } from '../model/report.ts';
import type { ObjectType, Read } from '../snapshot/schema/snapshot.ts';
import type { DumpedObject } from './dumped-object.ts';
import { describeFileError, type FileError } from './file-error.ts';
import type { Layout } from './layouts/role.ts';
import type { LogTails } from './logs.ts';
import type { DumpDiscovery } from './types/discovery.ts';

/** The data from the files read so far. An archive's files come in any order, so nothing is interpreted yet. */
export interface Contents {
  /** Decides which annotations keep their value. */
  catalog?: Catalog;
  layouts: Set<Layout>;
  /** Keyed by group, kind, namespace and name. */
  dumpedObjects: Map<string, DumpedObject>;
  /** Each read counts only if the dump turns out to have its layout. */
  reads: (Read & { layout: Layout })[];
  /** A `foreign` file has no sign of a stored object. In a known layout that is normal, and not a gap. */
  gaps: (Gap & { foreign?: boolean })[];
  discovery: DumpDiscovery;
  definedTypes: ObjectType[];
  /** Resource plurals taken from file paths, keyed by group and kind. */
  plurals: Map<string, string>;
  logs: LogTails;
  /** True if any file contained a Kubernetes list, even an empty one. */
  hasList?: boolean;
  serverVersion?: string;
  /** The capture time that the dump tool recorded. */
  statedAt?: number;
  /** The time in the dump's name, read as UTC though its zone is unknown. */
  namedAt?: number;
  /** When the newest file of objects was written. */
  modifiedAt: number;
}

export function emptyContents(catalog?: Catalog): Contents {
  return {
    catalog,
    layouts: new Set(),
    dumpedObjects: new Map(),
    reads: [],
    gaps: [],
    discovery: { types: [], partial: false },
    definedTypes: [],
    plurals: new Map(),
    logs: { tails: new Map(), bytes: 0, dropped: 0, withoutPod: 0, webPages: [] },
    modifiedAt: 0,
  };
}

export function unreadableGap(label: string, fileError: FileError): Gap {
  return { resource: label, reason: 'unreadable', message: describeFileError(label, fileError) };
}
