import type { Catalog } from '../../catalog/catalog.ts';
import { at, isRecord, type Json, mapAt, nonEmpty, numberAt, textAt, textsAt } from '../../model/json.ts';
import type { KubeObject, Manager, Owner } from '../schema/object.ts';
import { distilAnnotations, distilMarks } from './annotations.ts';

/** Distils an ObjectMeta. This runs on every object, so it reads fields directly, which is faster than by path. */
export function distilMetadata(type: string, raw: unknown, catalog?: Catalog): KubeObject {
  const metadata = isRecord(raw) ? raw : {};
  const name = textAt(metadata.name) ?? '';
  const namespace = textAt(metadata.namespace);
  return {
    type,
    namespace,
    name,
    // Manifests, and some aggregated APIs, have no UID.
    uid: textAt(metadata.uid) ?? `${type}/${namespace ?? ''}/${name}`,
    createdAt: textAt(metadata.creationTimestamp),
    deletionTimestamp: textAt(metadata.deletionTimestamp),
    gracePeriodSeconds: numberAt(metadata.deletionGracePeriodSeconds),
    finalizers: metadata.finalizers ? nonEmpty(textsAt(metadata.finalizers)) : undefined,
    owners: eachOf(metadata.ownerReferences, ownerOf),
    labels: textMapOf(metadata.labels),
    annotations: distilAnnotations(textMapOf(metadata.annotations), catalog),
    marks: isRecord(metadata.marks)
      ? distilMarks(metadata.marks as Record<string, string>, catalog)
      : undefined,
    managers: eachOf(metadata.managedFields, managerOf),
    body: undefined,
  };
}

function eachOf<T>(list: unknown, distil: (entry: Json) => T): T[] | undefined {
  return Array.isArray(list)
    ? nonEmpty(list.map((entry) => distil(isRecord(entry) ? entry : {})))
    : undefined;
}

/** Returns a map of strings. Only a hand-written file has other values, so most maps need no copy. */
function textMapOf(map: unknown): Record<string, string> | undefined {
  if (!isRecord(map)) return undefined;
  return Object.values(map).every((value) => typeof value === 'string')
    ? (map as Record<string, string>)
    : mapAt(map);
}

function ownerOf(raw: Json): Owner {
  return {
    apiVersion: textAt(raw.apiVersion) ?? '',
    kind: textAt(raw.kind) ?? '',
    name: textAt(raw.name) ?? '',
    uid: textAt(raw.uid) ?? '',
    blockOwnerDeletion: raw.blockOwnerDeletion === true || undefined,
  };
}

function managerOf(raw: Json): Manager {
  const fields = raw.fieldsV1;
  const owned = at(fields, 'f:metadata', 'f:finalizers');
  const keys = isRecord(owned) ? Object.keys(owned) : [];
  return {
    name: textAt(raw.manager) ?? '',
    time: textAt(raw.time),
    finalizers: nonEmpty(keys.filter((key) => key.startsWith('v:"')).map((key) => key.slice(3, -1))),
    author:
      ['f:spec', 'f:data'].some((key) => at(fields, ...(raw.operation === 'Apply' ? [key] : [key, '.']))) ||
      // An object with no spec, such as a ServiceAccount, was authored by the manager that installed its release.
      !!at(fields, 'f:metadata', 'f:annotations', 'f:meta.helm.sh/release-name') ||
      undefined,
  };
}
