import { UserError } from '../model/errors.ts';
import { at, textAt } from '../model/json.ts';
import { apiVersionOf, splitTypeKey, Types } from '../snapshot/types.ts';
import { listOf } from '../text/phrases.ts';
import { type Contents, unreadableGap } from './contents.ts';
import { type DumpedObject, detachedCopy, dumpedObjectOf, supersedes } from './dumped-object.ts';
import { FileError } from './file-error.ts';
import { type Item, isList, itemsIn, listedKind } from './items.ts';
import { streamedReads } from './layouts/cluster-info.ts';
import type { FileRole, ObjectsRole } from './layouts/role.ts';
import { Limits } from './limits.ts';
import type { Document, Parsed } from './text/document.ts';
import { builtInType } from './types/built-in.ts';
import { typeDefinedBy } from './types/discovery.ts';
import { kindKey } from './types/resolve.ts';

export interface Origin {
  label: string;
  modifiedAt: number;
  role?: FileRole & ObjectsRole;
  /** True if neither the file's path nor its text suggests that it has objects from a cluster. */
  foreign?: boolean;
}

const NO_OBJECTS = 'no Kubernetes objects found (expected YAML or JSON, in UTF-8 or UTF-16 with a BOM)';

/** Adds a file's objects, the lists that the file covers, and its first error. */
export function addObjects(
  contents: Contents,
  { documents, flaws, skipped = [] }: Parsed,
  origin: Origin,
): void {
  const role = origin.role && matchesLayout(origin.role, documents) ? origin.role : undefined;
  const loose = !role || role.ambiguous === true;
  const { items, flaw } = itemsOf(documents, origin.role?.type);
  const added = items.map((item) => addItem(contents, item, loose));
  const fitsPath = role !== undefined && learnPlurals(contents, added, role);

  if (!loose) contents.layouts.add(role.layout);
  if (documents.length > 0) contents.modifiedAt = Math.max(contents.modifiedAt, origin.modifiedAt);
  contents.hasList ||= documents.some(({ value }) => isList(value) && !!textAt(value, 'kind'));

  const first = flaws[0] ?? flaw;
  if (first) contents.gaps.push({ ...unreadableGap(origin.label, first), foreign: origin.foreign });
  else if (fitsPath) addRead(contents, documents, role);
  addStreamedReads(contents, documents);

  // Skipped prose and kubectl messages are a gap only if they name a terminating object.
  const stuck =
    skipped.length > 0 ? added.filter(({ object }) => object.deletionTimestamp).slice(0, 100) : [];
  const unread = skipped.filter(
    ({ text, fenced }) => fenced || stuck.some(({ object }) => text.includes(object.name)),
  );
  if (unread.length === 0) return;
  contents.logs.withoutPod++;
  const message = `skipped the text at ${unread.length > 1 ? 'lines' : 'line'} ${listOf(unread.map(({ line }) => `${line}`))}, which is not a Kubernetes object`;
  contents.gaps.push({ resource: origin.label, reason: 'not-collected', message, foreign: origin.foreign });
}

/** Returns the documents' objects. `type` comes from the file's path, and supplies the kind of items without one. */
function itemsOf(documents: Document[], type = ''): { items: Item[]; flaw?: FileError } {
  if (documents.length === 0) return { items: [], flaw: new FileError(NO_OBJECTS) };
  const builtIn = builtInType(type);
  const implied = builtIn && { apiVersion: apiVersionOf(builtIn), kind: builtIn.kind };
  const items: Item[] = [];
  let flaw: FileError | undefined;
  for (const { value, line } of documents) {
    for (const item of itemsIn(value, implied)) {
      if ('problem' in item) flaw ??= new FileError(item.problem, line);
      else items.push(item);
    }
  }
  return { items, flaw };
}

/** Records the plural in the file's path for the objects that match the path. Returns true if all of them match. */
function learnPlurals(
  contents: Contents,
  objects: DumpedObject[],
  { type, namespace }: ObjectsRole,
): boolean {
  if (!type) return false;
  const { group, resource } = splitTypeKey(type);
  const kind = builtInType(type)?.kind;
  const fitting = objects.filter(
    (each) =>
      each.group === group &&
      (!kind || each.kind === kind) &&
      (!namespace || each.object.namespace === namespace),
  );
  for (const each of fitting) contents.plurals.set(kindKey(each), resource);
  return fitting.length === objects.length;
}

function addRead(contents: Contents, documents: Document[], role: FileRole & ObjectsRole): void {
  const { layout, type, namespace, covers } = role;
  if (!type || !covers || !documents.every(isLastPage)) return;
  // A plain List comes from `kubectl get`, and may have been filtered by a selector.
  const assumed = covers === 'some' || textAt(documents[0]?.value, 'kind') === 'List';
  contents.reads.push({ layout, type, namespace, bodies: true, assumed });
}

function addStreamedReads(contents: Contents, documents: Document[]): void {
  const reads = streamedReads(documents.map(({ value }) => value));
  if (!reads) return;
  contents.layouts.add('cluster-info');
  for (const read of detachedCopy(reads)) contents.reads.push({ ...read, layout: 'cluster-info' });
}

/** Returns true if the file has the structure that its layout writes at this path. */
function matchesLayout({ covers }: ObjectsRole, documents: Document[]): boolean {
  const value = documents[0]?.value;
  if (documents.length !== 1) return false;
  if (covers === 'typed-list') return listedKind(value) !== undefined;
  if (covers === 'list') return isList(value) && !Array.isArray(value);
  return covers === 'all' ? isList(value) : true;
}

function isLastPage({ value }: Document): boolean {
  return !textAt(value, 'metadata', 'continue') && !at(value, 'metadata', 'remainingItemCount');
}

function addItem(contents: Contents, item: Item, loose: boolean): DumpedObject {
  const dumped = dumpedObjectOf(item, loose, contents.catalog);
  const { type, namespace, name } = dumped.object;
  const key = JSON.stringify([kindKey(dumped), namespace, name]);
  const known = contents.dumpedObjects.get(key);
  if (!known || supersedes(dumped, known)) contents.dumpedObjects.set(key, dumped);
  const defined = type === Types.crd ? typeDefinedBy(item.raw) : undefined;
  if (defined) contents.definedTypes.push(detachedCopy(defined));
  if (contents.dumpedObjects.size > Limits.objects) {
    throw new UserError(
      `the dump exceeds the limit of ${Limits.objects.toLocaleString('en')} objects`,
      'Leave out the type with the most objects, usually events.',
    );
  }
  return dumped;
}
