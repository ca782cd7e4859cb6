import type { Target } from '../actions/definition.ts';
import { RESCUED_FROM } from '../actions/rescued-from.ts';
import { stringifyExact } from '../model/exact-json.ts';
import {
  at,
  isRecord,
  type Json,
  listAt,
  mapAt,
  nonEmpty,
  recordAt,
  recordsAt,
  textAt,
  textsAt,
} from '../model/json.ts';
import type { Replacement } from '../plan/rescue/task.ts';
import { Finalizers } from '../snapshot/finalizers.ts';
import { MARKER_PREFIX } from '../snapshot/marker.ts';
import { isSecretKey } from '../snapshot/secrets/keys.ts';
import { apiVersionOf, splitTypeKey, Types } from '../snapshot/types.ts';
import { pointAtSameSnapshot } from './same-snapshot.ts';

/** The annotation that stores the omitted fields as JSON, keyed by path. */
const LEFT_OUT = 'stuckctl.io/left-out';

type Path = string[];

/** Omitted metadata: server-set fields, and owners, whose absence would make the garbage collector delete it again. */
const OMITTED_METADATA = [
  'uid',
  'resourceVersion',
  'generation',
  'selfLink',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'ownerReferences',
];

const annotation = (key: string): Path => ['metadata', 'annotations', key];
const under = (parent: Path, ...keys: string[]): Path[] => keys.map((key) => [...parent, key]);
const JOB_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];

/** Fields that Kubernetes assigned to the original, and that are rejected or harmful in a recreated object. */
const ASSIGNED_FIELDS = new Map<string, (raw: unknown) => Path[]>([
  // A pod that is assigned to a deleted node is deleted.
  [
    Types.pod,
    () => [...under(['spec'], 'nodeName', 'ephemeralContainers'), annotation('kubernetes.io/config.mirror')],
  ],
  [
    Types.service,
    (raw) => (at(raw, 'spec', 'clusterIP') === 'None' ? [] : under(['spec'], 'clusterIP', 'clusterIPs')),
  ],
  // With the UID of a deleted PVC, the PV would be released and its disk reclaimed.
  [Types.volume, () => under(['spec', 'claimRef'], 'uid', 'resourceVersion')],
  [
    Types.claim,
    () => ['bind-completed', 'bound-by-controller'].map((key) => annotation(`pv.kubernetes.io/${key}`)),
  ],
  // An immutable Secret could not be given its data back.
  ['secrets', () => [['immutable'], annotation('kubernetes.io/service-account.uid')]],
  [
    'jobs.batch',
    (raw) =>
      at(raw, 'spec', 'manualSelector')
        ? []
        : [
            ['spec', 'selector'],
            ...under(['metadata', 'labels'], ...JOB_LABELS),
            ...under(['spec', 'template', 'metadata', 'labels'], ...JOB_LABELS),
          ],
  ],
]);

/** The server refuses a Secret of these types without these keys, and the type cannot be changed later. */
const REQUIRED_KEYS = new Map([
  ['kubernetes.io/tls', ['tls.crt', 'tls.key']],
  ['kubernetes.io/dockerconfigjson', ['.dockerconfigjson']],
  ['kubernetes.io/dockercfg', ['.dockercfg']],
  ['kubernetes.io/basic-auth', ['username']],
  ['kubernetes.io/ssh-auth', ['ssh-privatekey']],
]);

/** Returns the whole object as a manifest that `kubectl apply` can recreate it from. */
export function restorable(
  { type, kind, version }: Pick<Target, 'type' | 'kind' | 'version'>,
  raw: unknown,
): Json {
  // The items of a list may have no apiVersion or kind.
  const apiVersion = apiVersionOf({ ...splitTypeKey(type), version });
  const object: Json = { apiVersion, kind, ...structuredClone(recordAt(raw)) };
  const metadata = recordAt(object, 'metadata');
  // The journal records the field managers. Their field lists could be too large for an annotation.
  delete metadata.managedFields;
  const leftOut: Json = type === 'secrets' ? removeSecretData(object) : pointAtSameSnapshot(type, object);
  // If the restored object kept a run's marker, the next unblock would revert it.
  const markers = Object.keys(recordAt(metadata, 'annotations')).filter((key) =>
    key.startsWith(MARKER_PREFIX),
  );
  for (const path of [
    ...under(['metadata'], ...OMITTED_METADATA),
    ...markers.map(annotation),
    ...(ASSIGNED_FIELDS.get(type)?.(raw) ?? []),
  ]) {
    const [parent, key = ''] = [at(object, ...path.slice(0, -1)), path.at(-1)];
    if (!isRecord(parent) || !(key in parent)) continue;
    leftOut[path.join('.')] = parent[key];
    delete parent[key];
  }
  metadata.annotations = { ...recordAt(metadata, 'annotations'), [LEFT_OUT]: stringifyExact(leftOut) };
  return object;
}

/** Returns the manifest of the object that immediately replaces the old one. References to live owners are kept. */
export function successorOf({ target, owners }: Pick<Replacement, 'target' | 'owners'>, raw: unknown): Json {
  const object = restorable(target, raw);
  const metadata = recordAt(object, 'metadata');
  const { [LEFT_OUT]: _, ...annotations } = recordAt(metadata, 'annotations');
  metadata.annotations = { ...annotations, [RESCUED_FROM]: target.uid };
  metadata.ownerReferences = nonEmpty(
    recordsAt(raw, 'metadata', 'ownerReferences').filter(({ uid }) => owners.some((owner) => owner === uid)),
  );
  // The DELETE added these two finalizers, and they would set the propagation policy of the next DELETE.
  metadata.finalizers = nonEmpty(
    textsAt(metadata, 'finalizers').filter(
      (name) => name !== Finalizers.foreground && name !== Finalizers.orphan,
    ),
  );
  // Generations restart at 1, and a controller that has observed a higher one would ignore the next edits.
  // The DELETE incremented the generation, so a controller that had observed the previous one was up to date.
  const current = Number(at(raw, 'metadata', 'generation')) - 1;
  for (const each of [at(object, 'status'), ...listAt(object, 'status', 'conditions')])
    if (isRecord(each) && typeof each.observedGeneration === 'number')
      each.observedGeneration = each.observedGeneration >= current ? 1 : 0;
  if (target.type === Types.volume) {
    recordAt(object, 'spec').persistentVolumeReclaimPolicy = 'Retain';
    // Without its UID here, a live PVC would stay Lost. Under Retain, the UID of a deleted PVC is harmless.
    recordAt(object, 'spec', 'claimRef').uid = textAt(raw, 'spec', 'claimRef', 'uid');
  }
  return object;
}

/** Removes a Secret's data, and the copies that tools keep in annotations. Returns only the removed keys. */
function removeSecretData(secret: Json): Json {
  const data = mapAt(secret, 'data') ?? {};
  const values = Object.values(data)
    .flatMap((value) => [value, Buffer.from(value, 'base64').toString().trim()])
    .filter(Boolean);
  const annotations = recordAt(secret, 'metadata', 'annotations');
  // A copy may be compressed or contain older data, so treat any document or blob as a copy.
  const copies = Object.entries(mapAt(annotations) ?? {})
    .filter(
      ([key, text]) =>
        key !== 'kubernetes.io/service-account.name' &&
        (/[{\n]|[\w+/=]{64}/.test(text) ||
          isSecretKey(key.slice(key.indexOf('/') + 1)) ||
          values.some((value) => text.includes(value))),
    )
    .map(([key]) => key);
  for (const key of copies) delete annotations[key];
  // Ignore short values: a user name, for example, is often also the application's name.
  const labels = recordAt(secret, 'metadata', 'labels');
  for (const [key, text] of Object.entries(mapAt(labels) ?? {}))
    if (values.some((value) => value.length >= 12 && text.includes(value))) delete labels[key];
  const required = REQUIRED_KEYS.get(textAt(secret, 'type') ?? '');
  secret.data = required && Object.fromEntries(required.map((key) => [key, btoa('{}')]));
  return { dataKeys: Object.keys(data), annotationKeys: copies };
}
