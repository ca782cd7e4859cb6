import { MANAGED_BY_KEYS } from '../catalog/managed-by-markers.ts';
import { groupBy } from '../model/group-by.ts';
import { HANDS_OFF } from '../snapshot/hands-off.ts';
import { LAST_APPLIED, type RawManagedFields, type RawMetadata, type RawOwnerReference } from './metadata.ts';
import { BYTES, Cursor, malformed, VARINT } from './protobuf.ts';

// Field numbers are those of k8s.io/apimachinery, pkg/apis/meta/v1/generated.proto.
const NAME = (1 << 3) | BYTES;
const NAMESPACE = (3 << 3) | BYTES;
const UID = (5 << 3) | BYTES;
const RESOURCE_VERSION = (6 << 3) | BYTES;
const CREATION_TIMESTAMP = (8 << 3) | BYTES;
const DELETION_TIMESTAMP = (9 << 3) | BYTES;
const DELETION_GRACE_PERIOD = (10 << 3) | VARINT;
const LABEL = (11 << 3) | BYTES;
const ANNOTATION = (12 << 3) | BYTES;
const OWNER_REFERENCE = (13 << 3) | BYTES;
const FINALIZER = (14 << 3) | BYTES;
const MANAGED_FIELDS = (17 << 3) | BYTES;

/** Decodes an ObjectMeta. Labels, annotations and managedFields are most of its bytes, and are skipped by default. */
export function decodeMetadata(cursor: Cursor, details: boolean): RawMetadata {
  const start = cursor.at;
  let handsOff = false;
  let marks: RawMetadata['marks'];
  let writes: RawMetadata['writes'];
  // Initialize every key, so that all items share one V8 hidden class.
  const metadata: RawMetadata = {
    name: '',
    namespace: undefined,
    uid: '',
    resourceVersion: undefined,
    creationTimestamp: undefined,
    deletionTimestamp: undefined,
    deletionGracePeriodSeconds: undefined,
    finalizers: undefined,
    ownerReferences: undefined,
    marks: undefined,
    writes: undefined,
  };
  while (cursor.at < cursor.end) {
    const tag = cursor.varint();
    switch (tag) {
      case NAME:
        metadata.name = cursor.string();
        break;
      case NAMESPACE:
        metadata.namespace = decodeNamespace(cursor) || undefined;
        break;
      case UID:
        metadata.uid = cursor.string();
        break;
      case RESOURCE_VERSION:
        metadata.resourceVersion = cursor.string() || undefined;
        break;
      case CREATION_TIMESTAMP:
        metadata.creationTimestamp = decodeTime(cursor.message());
        break;
      case DELETION_TIMESTAMP:
        metadata.deletionTimestamp = decodeTime(cursor.message());
        break;
      case DELETION_GRACE_PERIOD:
        metadata.deletionGracePeriodSeconds = cursor.int64();
        break;
      case OWNER_REFERENCE:
        metadata.ownerReferences = append(metadata.ownerReferences, decodeOwner(cursor.message()));
        break;
      case FINALIZER:
        metadata.finalizers = append(metadata.finalizers, decodeFinalizer(cursor));
        break;
      case MANAGED_FIELDS:
        writes = append(writes, decodeWrite(cursor.message()));
        break;
      case LABEL:
      case ANNOTATION: {
        const entry = cursor.message();
        const key = wantedKeyOf(entry);
        if (key === HANDS_OFF) handsOff ||= tag === ANNOTATION;
        else if (MANAGED_BY_KEYS.has(key)) {
          marks ??= {};
          marks[key] = entry.find(2)?.rest() ?? '';
        }
        break;
      }
      default:
        cursor.skip(tag);
    }
  }
  if (details || handsOff || metadata.deletionTimestamp)
    addDetails(metadata, new Cursor(cursor.bytes, start, cursor.end));
  else {
    metadata.marks = marks;
    metadata.writes = writes;
  }
  return metadata;
}

const WANTED_KEYS = groupBy([HANDS_OFF, ...MANAGED_BY_KEYS], ({ length }) => length);

/** Compares bytes, since making a string of every key of every object would cost more than the rest of the scan. */
function wantedKeyOf(entry: Cursor): string {
  const key = entry.find(1);
  return (
    (key && WANTED_KEYS.get(key.end - key.at)?.find((wanted) => bytesEqual(key.bytes, key.at, wanted))) ?? ''
  );
}

/** Returns true if the bytes at `start` equal `text`. Always false for non-ASCII text. */
function bytesEqual(bytes: Buffer, start: number, text: string): boolean {
  for (let i = text.length - 1; i >= 0; i--) {
    const byte = bytes[start + i] as number;
    if (byte >= 0x80 || byte !== text.charCodeAt(i)) return false;
  }
  return true;
}

/** Appends an entry. A push onto an empty array would reserve 17 slots, and most of these lists have one entry. */
function append<T>(list: T[] | undefined, entry: T): T[] {
  if (!list) return [entry];
  list.push(entry);
  return list;
}

/** Returns a decoder for a field that often repeats between items, so that neighbours share one string. */
function internedDecoder(): (cursor: Cursor) => string {
  let last = '';
  return (cursor) => {
    const start = cursor.span();
    if (cursor.at - start !== last.length || !bytesEqual(cursor.bytes, start, last))
      last = cursor.bytes.toString(undefined, start, cursor.at);
    return last;
  };
}

const decodeNamespace = internedDecoder();
const decodeFinalizer = internedDecoder();
const decodeOwnerKind = internedDecoder();
const decodeOwnerVersion = internedDecoder();
const decodeManager = internedDecoder();

const MAX_CACHED_TIMES = 20_000;
/** Formatting a date costs more than the rest of an item, and objects are created in bursts. */
const formattedTimes = new Map<number, string>();

function decodeTime(cursor: Cursor): string | undefined {
  if (cursor.at === cursor.end) return undefined;
  const seconds = cursor.varint() === ((1 << 3) | VARINT) ? cursor.int64() : 0;
  let text = formattedTimes.get(seconds);
  if (text === undefined) {
    const date = new Date(seconds * 1000);
    // A huge grace period puts a deletionTimestamp far in the future, but never outside the range of a Date.
    if (Number.isNaN(date.getTime())) throw malformed();
    text = `${date.toISOString().slice(0, -5)}Z`;
    if (formattedTimes.size === MAX_CACHED_TIMES) formattedTimes.clear();
    formattedTimes.set(seconds, text);
  }
  return text;
}

function decodeOwner(cursor: Cursor): RawOwnerReference {
  const owner: RawOwnerReference = { apiVersion: '', kind: '', name: '', uid: '' };
  while (cursor.at < cursor.end) {
    const tag = cursor.varint();
    if (tag === ((1 << 3) | BYTES)) owner.kind = decodeOwnerKind(cursor);
    else if (tag === ((3 << 3) | BYTES)) owner.name = cursor.string();
    else if (tag === ((4 << 3) | BYTES)) owner.uid = cursor.string();
    else if (tag === ((5 << 3) | BYTES)) owner.apiVersion = decodeOwnerVersion(cursor);
    else if (tag === ((6 << 3) | VARINT)) owner.controller = cursor.varint() !== 0;
    else if (tag === ((7 << 3) | VARINT)) owner.blockOwnerDeletion = cursor.varint() !== 0;
    else cursor.skip(tag);
  }
  return owner;
}

function addDetails(metadata: RawMetadata, cursor: Cursor): void {
  while (cursor.at < cursor.end) {
    const tag = cursor.varint();
    if (tag === MANAGED_FIELDS) {
      metadata.managedFields = append(metadata.managedFields, decodeManagedFields(cursor.message()));
    } else if (tag === LABEL || tag === ANNOTATION) {
      const entry = cursor.message();
      const key = entry.find(1)?.rest() ?? '';
      if (key === LAST_APPLIED) continue;
      const map = tag === LABEL ? 'labels' : 'annotations';
      metadata[map] ??= {};
      metadata[map][key] = entry.find(2)?.rest() ?? '';
    } else {
      cursor.skip(tag);
    }
  }
}

function decodeWrite(cursor: Cursor): RawManagedFields {
  const write: RawManagedFields = { manager: undefined, time: undefined };
  while (cursor.at < cursor.end) {
    const tag = cursor.varint();
    if (tag === ((1 << 3) | BYTES)) write.manager = decodeManager(cursor) || undefined;
    else if (tag === ((4 << 3) | BYTES)) write.time = decodeTime(cursor.message());
    else cursor.skip(tag);
  }
  return write;
}

function decodeManagedFields(cursor: Cursor): RawManagedFields {
  const entry: RawManagedFields = {};
  while (cursor.at < cursor.end) {
    const tag = cursor.varint();
    if (tag === ((1 << 3) | BYTES)) entry.manager = cursor.string() || undefined;
    else if (tag === ((2 << 3) | BYTES)) entry.operation = cursor.string() || undefined;
    else if (tag === ((4 << 3) | BYTES)) entry.time = decodeTime(cursor.message());
    else if (tag === ((7 << 3) | BYTES)) entry.fieldsV1 = decodeFieldSet(cursor.message());
    else if (tag === ((8 << 3) | BYTES)) entry.subresource = cursor.string() || undefined;
    else cursor.skip(tag);
  }
  return entry;
}

const MAX_CACHED_FIELD_SETS = 200;
/** A field manager writes the same fields on all its objects, so they share one parsed copy. */
const parsedFieldSets = new Map<string, unknown>();

function decodeFieldSet(cursor: Cursor): unknown {
  const json = cursor.find(1)?.rest();
  if (!json) return undefined;
  const known = parsedFieldSets.get(json);
  if (known !== undefined) return known;
  try {
    const fields: unknown = JSON.parse(json);
    if (parsedFieldSets.size === MAX_CACHED_FIELD_SETS) parsedFieldSets.clear();
    parsedFieldSets.set(json, fields);
    return fields;
  } catch {
    // managedFields are only a hint, so drop this entry rather than fail the whole list.
    return undefined;
  }
}
