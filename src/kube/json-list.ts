import { MANAGED_BY_KEYS } from '../catalog/managed-by-markers.ts';
import { at, isRecord, listAt, nonEmpty, recordAt, textAt, textsAt } from '../model/json.ts';
import { HANDS_OFF } from '../snapshot/hands-off.ts';
import { type BodySink, jsonSink, MalformedBody } from './body.ts';
import {
  LAST_APPLIED,
  type Page,
  type RawManagedFields,
  type RawMetadata,
  type RawOwnerReference,
} from './metadata.ts';

export function jsonListSink<T>(convert: (item: unknown) => T): BodySink<Page<T>> {
  return jsonSink((document) => {
    const { kind, items, metadata } = recordAt(document);
    // Go writes an empty slice that was never allocated as null.
    const isEmptyList = items === null && textAt(kind)?.endsWith('List');
    if (!Array.isArray(items) && !isEmptyList) throw new MalformedBody('the response is not a list');
    return {
      items: listAt(items).map((item) => convert(item)),
      resourceVersion: textAt(metadata, 'resourceVersion') ?? '',
      continue: textAt(metadata, 'continue') ?? '',
    };
  });
}

/** Returns the same metadata as the protobuf decoder, from a PartialObjectMetadata or a full object. */
export function metadataOf(item: unknown, details: boolean): RawMetadata {
  const fields = at(item, 'metadata');
  if (!isRecord(fields)) throw new MalformedBody('the response lists an item without metadata');
  const grace = fields.deletionGracePeriodSeconds;
  const metadata: RawMetadata = {
    name: textAt(fields.name) ?? '',
    namespace: textAt(fields.namespace),
    uid: textAt(fields.uid) ?? '',
    resourceVersion: textAt(fields.resourceVersion),
    creationTimestamp: textAt(fields.creationTimestamp),
    deletionTimestamp: textAt(fields.deletionTimestamp),
    deletionGracePeriodSeconds: typeof grace === 'number' ? grace : undefined,
    finalizers: nonEmpty(textsAt(fields.finalizers)),
    ownerReferences: nonEmpty(listAt(fields.ownerReferences).map(ownerOf)),
  };
  if (details || metadata.deletionTimestamp || at(fields.annotations, HANDS_OFF) !== undefined) {
    metadata.labels = mapOf(fields.labels);
    metadata.annotations = mapOf(fields.annotations);
    metadata.managedFields = nonEmpty(listAt(fields.managedFields).map(managedFieldsOf));
  } else {
    metadata.writes = nonEmpty(
      listAt(fields.managedFields)
        .map(managedFieldsOf)
        .map(({ manager, time }) => ({ manager, time })),
    );
    const all = Object.entries({ ...mapOf(fields.labels), ...mapOf(fields.annotations) });
    const marks = all.filter(([key]) => MANAGED_BY_KEYS.has(key));
    if (marks.length > 0) metadata.marks = Object.fromEntries(marks);
  }
  return metadata;
}

function mapOf(value: unknown): Record<string, string> | undefined {
  const entries = Object.entries(recordAt(value))
    .filter(([key]) => key !== LAST_APPLIED)
    .map(([key, text]) => [key, textAt(text) ?? '']);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function ownerOf(value: unknown): RawOwnerReference {
  const { apiVersion, kind, name, uid, controller, blockOwnerDeletion } = recordAt(value);
  return {
    apiVersion: textAt(apiVersion) ?? '',
    kind: textAt(kind) ?? '',
    name: textAt(name) ?? '',
    uid: textAt(uid) ?? '',
    ...(typeof controller === 'boolean' && { controller }),
    ...(typeof blockOwnerDeletion === 'boolean' && { blockOwnerDeletion }),
  };
}

function managedFieldsOf(value: unknown): RawManagedFields {
  const { manager, operation, time, subresource, fieldsV1 } = recordAt(value);
  return {
    manager: textAt(manager),
    operation: textAt(operation),
    time: textAt(time),
    subresource: textAt(subresource),
    fieldsV1,
  };
}
