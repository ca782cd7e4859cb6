import { type BodySink, jsonSink, MalformedBody } from './body.ts';
import { fieldsOf, isFields, listOf, textOf, textsOf } from './fields.ts';
import {
  LAST_APPLIED,
  type Page,
  type RawManagedFields,
  type RawMetadata,
  type RawOwnerReference,
} from './metadata.ts';

export function jsonListSink<T>(convert: (item: unknown) => T): BodySink<Page<T>> {
  return jsonSink((document) => {
    const { kind, items, metadata } = fieldsOf(document);
    // Go writes an empty slice that was never allocated as null.
    const isEmptyList = items === null && textOf(kind)?.endsWith('List');
    if (!Array.isArray(items) && !isEmptyList) throw new MalformedBody('the answer is not a list');
    return {
      items: listOf(items).map((item) => convert(item)),
      resourceVersion: textOf(fieldsOf(metadata).resourceVersion) ?? '',
      continue: textOf(fieldsOf(metadata).continue) ?? '',
    };
  });
}

/** Gives what the protobuf decoder gives, from a PartialObjectMetadata or from a full object. */
export function metadataOf(item: unknown, details: boolean): RawMetadata {
  const fields = fieldsOf(item).metadata;
  if (!isFields(fields)) throw new MalformedBody('the answer lists an item without metadata');
  const grace = fields.deletionGracePeriodSeconds;
  const metadata: RawMetadata = {
    name: textOf(fields.name) ?? '',
    namespace: textOf(fields.namespace),
    uid: textOf(fields.uid) ?? '',
    resourceVersion: textOf(fields.resourceVersion),
    creationTimestamp: textOf(fields.creationTimestamp),
    deletionTimestamp: textOf(fields.deletionTimestamp),
    deletionGracePeriodSeconds: typeof grace === 'number' ? grace : undefined,
    finalizers: unlessEmpty(textsOf(fields.finalizers)),
    ownerReferences: unlessEmpty(listOf(fields.ownerReferences).map(ownerOf)),
  };
  if (details || metadata.deletionTimestamp) {
    metadata.labels = mapOf(fields.labels);
    metadata.annotations = mapOf(fields.annotations);
    metadata.managedFields = unlessEmpty(listOf(fields.managedFields).map(managedFieldsOf));
  }
  return metadata;
}

function unlessEmpty<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined;
}

function mapOf(value: unknown): Record<string, string> | undefined {
  const entries = Object.entries(fieldsOf(value))
    .filter(([key]) => key !== LAST_APPLIED)
    .map(([key, text]) => [key, textOf(text) ?? '']);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function ownerOf(value: unknown): RawOwnerReference {
  const { apiVersion, kind, name, uid, controller, blockOwnerDeletion } = fieldsOf(value);
  return {
    apiVersion: textOf(apiVersion) ?? '',
    kind: textOf(kind) ?? '',
    name: textOf(name) ?? '',
    uid: textOf(uid) ?? '',
    ...(typeof controller === 'boolean' && { controller }),
    ...(typeof blockOwnerDeletion === 'boolean' && { blockOwnerDeletion }),
  };
}

function managedFieldsOf(value: unknown): RawManagedFields {
  const { manager, operation, time, subresource, fieldsV1 } = fieldsOf(value);
  return {
    manager: textOf(manager),
    operation: textOf(operation),
    time: textOf(time),
    subresource: textOf(subresource),
    fieldsV1,
  };
}
