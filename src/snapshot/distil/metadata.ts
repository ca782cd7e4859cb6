import { at, isRecord, listAt, mapAt, nonEmpty, numberAt, textAt, textsAt } from '../json.ts';
import type { KubeObject, Manager, Owner } from '../schema/object.ts';

/** Annotations whose value rules read. Of any other, only the key is kept, or a plain yes or no. */
const TELLING_KEY =
  /pause|suspend|protect|prevent|skip|ignore|retain|polic|delet|reconcile|class$|attributes$|sync-options|owner|primary-resource|release-name|managed-by|tracking-id|targetNamespaces/i;
const PLAIN_VALUE = /^[\w./:,= -]{0,200}$/;
const FLAG_VALUE = /^(true|false|yes|no|on|off|enabled|disabled|)$/i;
const SECRET_KEY = /secret|token|password|credential/i;
export const OWN_PREFIX = 'stuckctl.io/';
const WITHHELD = '(withheld)';

export function distilMetadata(type: string, metadata: unknown): KubeObject {
  const name = textAt(metadata, 'name') ?? '';
  const namespace = textAt(metadata, 'namespace');
  return {
    type,
    namespace,
    name,
    // Manifests, and some aggregated APIs, have no UID.
    uid: textAt(metadata, 'uid') ?? `${type}/${namespace ?? ''}/${name}`,
    createdAt: textAt(metadata, 'creationTimestamp'),
    deletionTimestamp: textAt(metadata, 'deletionTimestamp'),
    gracePeriodSeconds: numberAt(metadata, 'deletionGracePeriodSeconds'),
    finalizers: nonEmpty(textsAt(metadata, 'finalizers')),
    owners: nonEmpty(listAt(metadata, 'ownerReferences').map(ownerOf)),
    labels: mapAt(metadata, 'labels'),
    annotations: annotationsOf(metadata),
    managers: nonEmpty(listAt(metadata, 'managedFields').map(managerOf)),
    body: undefined,
  };
}

function ownerOf(raw: unknown): Owner {
  return {
    apiVersion: textAt(raw, 'apiVersion') ?? '',
    kind: textAt(raw, 'kind') ?? '',
    name: textAt(raw, 'name') ?? '',
    uid: textAt(raw, 'uid') ?? '',
    blockOwnerDeletion: at(raw, 'blockOwnerDeletion') === true || undefined,
  };
}

function annotationsOf(metadata: unknown): Record<string, string> | undefined {
  const all = mapAt(metadata, 'annotations');
  if (!all) return undefined;
  // last-applied-configuration repeats the whole body, a Secret's data included.
  const entries = Object.entries(all).filter(([key]) => !key.endsWith('last-applied-configuration'));
  if (entries.length === 0) return undefined;
  return Object.fromEntries(entries.map(([key, value]) => [key, isTelling(key, value) ? value : WITHHELD]));
}

function isTelling(key: string, value: string): boolean {
  if (key.startsWith(OWN_PREFIX) || FLAG_VALUE.test(value)) return true;
  const name = key.slice(key.indexOf('/') + 1);
  return TELLING_KEY.test(name) && !SECRET_KEY.test(name) && PLAIN_VALUE.test(value);
}

function managerOf(raw: unknown): Manager {
  const fields = at(raw, 'fieldsV1');
  const owned = at(fields, 'f:metadata', 'f:finalizers');
  const keys = isRecord(owned) ? Object.keys(owned) : [];
  return {
    name: textAt(raw, 'manager') ?? '',
    time: textAt(raw, 'time'),
    finalizers: nonEmpty(keys.filter((key) => key.startsWith('v:"')).map((key) => key.slice(3, -1))),
    author: ['f:spec', 'f:data'].some((key) => at(fields, key, '.') !== undefined) || undefined,
  };
}
