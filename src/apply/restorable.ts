import type { Target } from '../actions/definition.ts';
import { RESCUED_FROM } from '../actions/successor.ts';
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

/** Holds, as JSON, each field that was left out, under its path. */
const LEFT_OUT = 'stuckctl.io/left-out';

type Path = string[];

/** The server's own, and the owners, for whose absence the garbage collector would delete it again. */
const METADATA = [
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

/** What Kubernetes gave the first object, and refuses or punishes in a second. */
const ASSIGNED = new Map<string, (raw: unknown) => Path[]>([
  // A pod on a node that is gone is deleted.
  [
    Types.pod,
    () => [...under(['spec'], 'nodeName', 'ephemeralContainers'), annotation('kubernetes.io/config.mirror')],
  ],
  [
    Types.service,
    (raw) => (at(raw, 'spec', 'clusterIP') === 'None' ? [] : under(['spec'], 'clusterIP', 'clusterIPs')),
  ],
  // With the UID of a PVC that is gone, the volume is released and its disk reclaimed.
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

/** The whole object, as a manifest from which `kubectl apply` creates it again. */
export function restorable(
  { type, kind, version }: Pick<Target, 'type' | 'kind' | 'version'>,
  raw: unknown,
): Json {
  // The items of a list may not say what they are.
  const apiVersion = apiVersionOf({ ...splitTypeKey(type), version });
  const object: Json = { apiVersion, kind, ...structuredClone(recordAt(raw)) };
  const metadata = recordAt(object, 'metadata');
  // The journal has the managers. Their field lists could outgrow an annotation.
  delete metadata.managedFields;
  const leftOut: Json = type === 'secrets' ? withholdData(object) : pointAtSameSnapshot(type, object);
  // With a run's marker on it, the next unblock would revert the restored object.
  const markers = Object.keys(recordAt(metadata, 'annotations')).filter((key) =>
    key.startsWith(MARKER_PREFIX),
  );
  for (const path of [
    ...under(['metadata'], ...METADATA),
    ...markers.map(annotation),
    ...(ASSIGNED.get(type)?.(raw) ?? []),
  ]) {
    const [parent, key = ''] = [at(object, ...path.slice(0, -1)), path.at(-1)];
    if (!isRecord(parent) || !(key in parent)) continue;
    leftOut[path.join('.')] = parent[key];
    delete parent[key];
  }
  metadata.annotations = { ...recordAt(metadata, 'annotations'), [LEFT_OUT]: stringifyExact(leftOut) };
  return object;
}

/** The backup, as the object that takes the place of the old one at once, among its living owners. */
export function successorOf({ target, owners }: Pick<Replacement, 'target' | 'owners'>, raw: unknown): Json {
  const object = restorable(target, raw);
  const metadata = recordAt(object, 'metadata');
  const { [LEFT_OUT]: _, ...annotations } = recordAt(metadata, 'annotations');
  metadata.annotations = { ...annotations, [RESCUED_FROM]: target.uid };
  metadata.ownerReferences = nonEmpty(
    recordsAt(raw, 'metadata', 'ownerReferences').filter(({ uid }) => owners.some((owner) => owner === uid)),
  );
  // These two came with the DELETE, and would decide the policy of the next.
  metadata.finalizers = nonEmpty(
    textsAt(metadata, 'finalizers').filter(
      (name) => name !== Finalizers.foreground && name !== Finalizers.orphan,
    ),
  );
  // Generations start again at 1, and a controller that has seen a higher one would pass over the next edits.
  // The DELETE counted as one, so whoever had seen the one before it was up to date.
  const current = Number(at(raw, 'metadata', 'generation')) - 1;
  for (const each of [at(object, 'status'), ...listAt(object, 'status', 'conditions')])
    if (isRecord(each) && typeof each.observedGeneration === 'number')
      each.observedGeneration = each.observedGeneration >= current ? 1 : 0;
  if (target.type === Types.volume) {
    recordAt(object, 'spec').persistentVolumeReclaimPolicy = 'Retain';
    // Without the UID of its living PVC, that would stay Lost. Under Retain, the UID of a gone one does no harm.
    recordAt(object, 'spec', 'claimRef').uid = textAt(raw, 'spec', 'claimRef', 'uid');
  }
  return object;
}

/** Takes the data out of a Secret, with the copies that tools keep in annotations. Gives only their keys. */
function withholdData(secret: Json): Json {
  const data = mapAt(secret, 'data') ?? {};
  const values = Object.values(data)
    .flatMap((value) => [value, Buffer.from(value, 'base64').toString().trim()])
    .filter(Boolean);
  const annotations = recordAt(secret, 'metadata', 'annotations');
  // A copy may be of earlier data, or compressed, so any document or blob counts as one.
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
  // A short value, such as a user name, is often the name of the application too.
  const labels = recordAt(secret, 'metadata', 'labels');
  for (const [key, text] of Object.entries(mapAt(labels) ?? {}))
    if (values.some((value) => value.length >= 12 && text.includes(value))) delete labels[key];
  const required = REQUIRED_KEYS.get(textAt(secret, 'type') ?? '');
  secret.data = required && Object.fromEntries(required.map((key) => [key, btoa('{}')]));
  return { dataKeys: Object.keys(data), annotationKeys: copies };
}
