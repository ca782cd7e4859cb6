import { scopeOf } from '../../src/diagnosis/scope.ts';
import { planFor } from '../../src/plan/plan.ts';
import { ownerReference } from '../cluster/api/ref.ts';
import { ago, diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';

// Two sample operators. The Crane operator is uninstalled. The Dock operator runs, and a Dock may wait for a Crane.

export const policy = {
  maxRisk: 'skip-cleanup',
  force: [],
  retainVolumes: false,
  grants: false,
  actOnGuesses: true,
};
export const verbs = ['get', 'list', 'watch', 'update', 'patch'];
export const roleFor = (plural) => [
  rule(`${plural}.example.com`, [plural, `${plural}/status`, `${plural}/finalizers`], verbs),
];
export const operators = [
  ...operator('crane-system/cranes', roleFor('cranes'), { gone: true }),
  ...operator('dock-system/docks', roleFor('docks')),
];
export const under = (owner, more) => ({ ownerReferences: [{ ...ownerReference(owner), ...more }] });
export const deletedRecently = { deletionTimestamp: ago(20) };
export const crane = (metadata) =>
  terminating(object('cranes.example.com/v1', 'Crane', 'shop/one'), ['cranes.example.com/cleanup'], metadata);
export const dock = (path, metadata, fields) =>
  terminating(object('docks.example.com/v1', 'Dock', path, fields), ['docks.example.com/cleanup'], metadata);
export const onCrane = { spec: { craneRef: { name: 'one', namespace: 'shop' } } };
export const disk = (namespace, metadata) => [
  object('v1', 'PersistentVolumeClaim', `${namespace}/data`, { metadata, spec: { volumeName: 'v-data' } }),
  object('v1', 'PersistentVolume', 'v-data', {
    spec: { persistentVolumeReclaimPolicy: 'Delete', claimRef: { namespace, name: 'data' } },
  }),
];
export const shop = scopeOf([], { namespace: 'shop' });
export const FINALIZER = 'cranes.example.com/cleanup';
export const planOf = (manifests, { scope, unread, ...more } = {}) =>
  planFor(diagnosisOf(snapshotOf([...operators, ...manifests], { unread }), scope), {
    ...policy,
    ...more,
  });
export const finalizerRemovalsIn = ({ steps }) =>
  steps.filter(({ actions }) => actions.some(({ finalizer }) => finalizer === FINALIZER));
export const riskOf = (...args) => finalizerRemovalsIn(planOf(...args)).map(({ risk }) => risk);
export const retainedVolumesIn = ({ steps }) =>
  steps.flatMap(({ origin, actions }) =>
    origin === 'retention' ? actions.map(({ target }) => target.name) : [],
  );
export const eventOn = ({ apiVersion, kind, metadata }, message, type = 'Normal') =>
  object('v1', 'Event', `${metadata.namespace ?? 'default'}/${metadata.name}.18a0`, {
    metadata: { creationTimestamp: ago(10) },
    involvedObject: { apiVersion, kind, ...metadata },
    type,
    reason: 'Waiting',
    message,
    lastTimestamp: ago(10),
  });
export const FOR_CRANE = 'waiting for Crane shop/one to be deleted';
export const retainingInShop = { scope: shop, retainVolumes: true, maxRisk: 'data-loss' };

export const manager = (name, ...plurals) =>
  operator(`${name}-system/${name}`, [
    rule(
      'docks.example.com',
      plurals.flatMap((each) => [each, `${each}/status`, `${each}/finalizers`]),
      verbs,
    ),
  ]);
export const terminatingOfKind = (kind, path, metadata, fields) =>
  terminating(object('docks.example.com/v1', kind, path, fields), ['docks.example.com/cleanup'], metadata);
