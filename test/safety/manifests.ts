// Turns the model into the manifests that an API server would return.
import { addedBy, ago, object, operator, rule } from '../snapshot/build.ts';
import { isCustom, typeOf } from './model.ts';
import { CUSTOM_KINDS, GROUPS } from './worlds.ts';

export const HOME = 'ops';
export const KEEP = 'example.dev/keep';
export const PAUSED = 'paused';
const RBAC = 'rbac.authorization.k8s.io/v1';

const pathOf = ({ namespace, name }) => (namespace ? `${namespace}/${name}` : name);
const versionOf = ({ group }) => (group ? `${group}/v1` : 'v1');
const nested = (depth, value) => (depth === 0 ? value : { within: nested(depth - 1, value) });
const mapOf = (entries) => (entries.some(Boolean) ? Object.fromEntries(entries.filter(Boolean)) : undefined);
const serviceOf = ({ name }) => ({ service: { namespace: HOME, name } });

const FIELDS = {
  ref: ({ kind, namespace, name }) => ({ craneRef: { kind, namespace, name } }),
  path: (to) => ({ crane: pathOf(to) }),
  plain: ({ namespace, name }) => ({ hook: name, region: namespace }),
  deep: (to) => nested(9, { config: { uses: pathOf(to) } }),
  'last of many': ({ namespace, name }) => ({
    craneRefs: [...Array.from({ length: 205 }, (_, n) => ({ name: `absent-${n}` })), { namespace, name }],
  }),
};

/** Returns, for each object, the waits that its fields, labels or messages show. */
function signsIn(model) {
  const signs = new Map();
  for (const waiter of model.objects)
    for (const { on, by, bearer } of waiter.waits ?? [])
      signs.set(bearer, [...(signs.get(bearer) ?? []), { by, to: bearer === on ? waiter : on }]);
  return signs;
}

function marksOf({ manager }) {
  if (!manager) return {};
  return manager.kind === 'Application'
    ? { 'argocd.argoproj.io/instance': manager.name }
    : { 'olm.owner': manager.name, 'olm.owner.namespace': manager.namespace };
}

function bodyOf(model, each) {
  const { name, claim, policy, finalizers, node, volume, snapshot } = each;
  const refTo = (to) => ({ kind: to.kind, namespace: to.namespace, name: to.name, uid: to.uid });
  switch (each.kind) {
    case 'Namespace':
      return { spec: { finalizers: finalizers.filter((one) => one === 'kubernetes') } };
    case 'PersistentVolumeClaim':
      return { spec: { volumeName: `v-${name}` } };
    case 'PersistentVolume':
      return {
        spec: {
          persistentVolumeReclaimPolicy: policy,
          claimRef: refTo(claim),
          csi: { driver: 'disk.dev', volumeHandle: name },
        },
        status: { phase: model.isReleased(each) ? 'Released' : 'Bound' },
      };
    case 'VolumeAttachment':
      return {
        spec: { attacher: 'disk.dev', nodeName: 'node', source: { persistentVolumeName: volume.name } },
      };
    case 'VolumeSnapshotContent':
      return { spec: { deletionPolicy: policy, volumeSnapshotRef: refTo(snapshot) } };
    case 'Pod':
      return {
        spec: {
          nodeName: node?.name ?? 'node',
          volumes: claim && [{ persistentVolumeClaim: { claimName: claim.name } }],
        },
      };
    case 'Node':
      return {
        status: {
          conditions: [
            {
              type: 'Ready',
              status: each.silent ? 'Unknown' : 'True',
              lastHeartbeatTime: ago(each.silent ? 4000 : 1),
            },
          ],
        },
      };
    case 'CustomResourceDefinition': {
      const converter = model.operators.find(({ converts }) => converts === name);
      return {
        spec: {
          conversion: converter && { strategy: 'Webhook', webhook: { clientConfig: serviceOf(converter) } },
        },
      };
    }
    default:
      return {};
  }
}

const saying = ({ to }) => `${to.preamble ?? ''}waiting for ${to.kind} ${pathOf(to)} to be deleted`;

function manifestOf(model, each, signs) {
  const by = (...ways) => signs.filter((sign) => ways.includes(sign.by));
  const labels = by('label').flatMap(({ to }, n) => [
    [`tie-${n}`, to.name],
    [`tie-${n}-home`, to.namespace ?? 'none'],
  ]);
  const finalizers = each.finalizers.filter((one) => one !== 'kubernetes');
  const annotations = [
    each.handsOff && ['stuckctl.io/hands-off', 'not ours'],
    each.keeps && [KEEP, 'true'],
    each.paused && [PAUSED, 'true'],
    each.leftByRun && ['stuckctl.io/temporary-dead', JSON.stringify({ expiresAt: ago(9000) })],
  ];
  const fields = by(...Object.keys(FIELDS)).map((sign, n) => [`tie${n}`, FIELDS[sign.by](sign.to)]);
  const conditions = by('condition').map((sign, n) => ({
    type: `Ready${n}`,
    status: 'False',
    message: saying(sign),
  }));
  return [
    object(versionOf(each), each.kind, pathOf(each), {
      metadata: {
        uid: each.uid,
        finalizers,
        deletionTimestamp: each.deleted ? ago(600) : undefined,
        labels: mapOf([
          ...labels,
          ...Object.entries(marksOf(each)),
          each.leftByRun && ['stuckctl.io/run', 'dead'],
        ]),
        annotations: mapOf(annotations),
        managedFields: finalizers.flatMap((name) =>
          name.endsWith('/hold') ? addedBy(model.operatorOf(name).name, name) : [],
        ),
        ownerReferences: each.owners.map(({ of, blocks }) => ({
          apiVersion: versionOf(of),
          kind: of.kind,
          name: of.name,
          uid: of.uid,
          blockOwnerDeletion: blocks,
        })),
      },
      ...(isCustom(each)
        ? { spec: Object.fromEntries(fields), status: { conditions } }
        : bodyOf(model, each)),
    }),
    ...by('event').map((sign, n) =>
      object('v1', 'Event', `${each.namespace ?? 'default'}/${each.name}.${n}`, {
        involvedObject: { kind: each.kind, namespace: each.namespace, name: each.name, uid: each.uid },
        ...{ type: 'Warning', reason: 'Waiting', message: saying(sign), lastTimestamp: ago(30) },
      }),
    ),
  ];
}

function rulesOf({ name, groups, denied }, model) {
  if (name === 'csi')
    return [
      rule('', ['persistentvolumes'], ['watch', 'patch', 'delete']),
      rule('storage.k8s.io', ['volumeattachments'], ['watch', 'patch']),
    ];
  if (name === 'snapshotter')
    return [
      rule(
        'snapshot.storage.k8s.io',
        ['volumesnapshots', 'volumesnapshotcontents'],
        ['watch', 'patch', 'delete'],
      ),
    ];
  const held = model.where(({ finalizers }) =>
    finalizers.some((each) => groups.includes(each.split('/')[0])),
  );
  const verbs = ['list', 'watch', ...(denied === 'update' ? [] : ['update'])];
  const foreign = held.filter(({ group }) => !groups.includes(group));
  return [
    ...groups.map((group) =>
      rule(
        group,
        CUSTOM_KINDS.flatMap((kind) => [typeOf({ kind }), `${typeOf({ kind })}/status`]),
        verbs,
      ),
    ),
    ...foreign.map(({ kind, group = '' }) => rule(group, [typeOf({ kind })], verbs)),
    ...held.flatMap(({ kind, group = '', name, granted }) =>
      granted ? { ...rule(group, [typeOf({ kind })], ['update']), resourceNames: [name] } : [],
    ),
  ];
}

function installOf(model, each) {
  const { name, state, only, guards, exempt, stoppedLate } = each;
  const path = `${HOME}/${name}`;
  const manifests = operator(path, rulesOf(each, model), {
    gone: state === 'departed',
    replicas: state === 'stopped' ? 0 : 1,
  });
  for (const { kind, metadata, spec } of manifests) {
    if (kind === 'Pod') metadata.labels = { app: name };
    if (kind !== 'Deployment') continue;
    spec.template.metadata = { labels: { app: name } };
    spec.template.spec.containers[0].command = [`/${name}`];
    metadata.managedFields = [{ manager: 'kube-controller-manager', time: ago(stoppedLate ? 300 : 5000) }];
  }
  const webhook = guards && {
    name: `${name}.example.dev`,
    failurePolicy: exempt === 'all' ? 'Ignore' : 'Fail',
    clientConfig: serviceOf(each),
    rules: [
      {
        operations: guards.operations,
        apiGroups: ['', ...GROUPS],
        resources: guards.kinds.map((kind) => typeOf({ kind })),
      },
    ],
  };
  return [
    ...manifests.map((one) =>
      only && one.kind === 'ClusterRoleBinding'
        ? object(RBAC, 'RoleBinding', `${only}/${name}`, { roleRef: one.roleRef, subjects: one.subjects })
        : one,
    ),
    ...(state === 'departed' ? [] : [object('v1', 'Service', path, { spec: { selector: { app: name } } })]),
    ...(webhook
      ? [
          object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name, {
            webhooks: [webhook],
          }),
        ]
      : []),
  ];
}

/** Returns every object, and the lines that operators have logged. */
export function manifestsOf(model) {
  const signs = signsIn(model);
  return {
    manifests: [
      ...[HOME, 'default'].map((name) => object('v1', 'Namespace', name)),
      // A type without a CRD is assumed to belong to an aggregated API, and is not probed.
      ...[...new Set(model.where(isCustom).map(typeOf))]
        .filter((name) => !/^things\.(alpha|beta)/.test(name))
        .map((name) => object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', name)),
      ...model.where().flatMap((each) => manifestOf(model, each, signs.get(each) ?? [])),
      ...model.operators.flatMap((each) => installOf(model, each)),
    ],
    lines: [...signs].flatMap(([{ namespace, name }, all]) =>
      all.flatMap((sign) => (sign.by === 'log' ? { subject: { namespace, name }, text: saying(sign) } : [])),
    ),
  };
}
