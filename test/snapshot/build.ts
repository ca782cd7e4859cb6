import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { diagnose } from '../../src/diagnosis/diagnose.ts';
import { everything } from '../../src/diagnosis/scope.ts';
import { evidenceLines } from '../../src/messages/log-evidence.ts';
import { distil } from '../../src/snapshot/distil/object.ts';
import { namesAmong, wordsIn } from '../../src/snapshot/names.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { keyOf, noAnswers } from '../../src/snapshot/question.ts';
import { Types, typeKey } from '../../src/snapshot/types.ts';
import { View } from '../../src/snapshot/view.ts';
import { groupOf, pluralOf } from '../cluster/api/ref.ts';

// Builds snapshots for tests of the pure rules. Kubernetes' own behaviour is tested on the real control plane.

const NOW = Date.parse('2030-01-01T12:00:00Z');
export const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();

export function object(apiVersion, kind, path, { metadata, ...rest } = {}) {
  const [name, namespace] = path.split('/').reverse();
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, uid: `${kind}:${path}`, creationTimestamp: ago(86_400), ...metadata },
    ...rest,
  };
}

export const addedBy = (manager, finalizer, time = ago(80_000)) => ({
  manager,
  time,
  fieldsV1: { 'f:metadata': { 'f:finalizers': { [`v:"${finalizer}"`]: {} } } },
});

export function terminating(manifest, finalizers, metadata = {}) {
  return {
    ...manifest,
    metadata: { ...manifest.metadata, deletionTimestamp: ago(600), finalizers, ...metadata },
  };
}

/** Returns a ServiceAccount with its role, and a Deployment with `replicas` ready pods or, if `gone`, an expired Lease. */
export function operator(path, rules, { gone, left = 900, replicas = 1, env = [] } = {}) {
  const [namespace, name] = path.split('/');
  const rbac = 'rbac.authorization.k8s.io/v1';
  const role = `${namespace}-${name}`;
  const spec = {
    serviceAccountName: name,
    nodeName: 'node',
    containers: [{ name: 'manager', image: 'operator:1', command: ['/manager'], env }],
  };
  const expiredLease = object('coordination.k8s.io/v1', 'Lease', `${path}.${rules[0]?.apiGroups[0]}`, {
    spec: { holderIdentity: `${name}-7f6b8c9d5-q4w2z_1`, renewTime: ago(left), leaseDurationSeconds: 15 },
  });
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  return [
    object('v1', 'ServiceAccount', path),
    object(rbac, 'ClusterRole', role, { rules }),
    object(rbac, 'ClusterRoleBinding', role, {
      roleRef: { kind: 'ClusterRole', name: role },
      subjects: [{ kind: 'ServiceAccount', namespace, name }],
    }),
    gone ? expiredLease : object('apps/v1', 'Deployment', path, { spec: { replicas, template: { spec } } }),
    ...(gone || replicas === 0 ? [] : [object('v1', 'Pod', `${path}-5d9c7b6f4-x2k8p`, { spec, status })]),
  ];
}

export const rule = (group, resources, verbs) => ({ apiGroups: [group], resources, verbs });

/** `logs` maps an operator's path to its log. `unread` are types that the metadata scan could not list. */
export function snapshotOf(manifests, { logs = {}, unread = [] } = {}) {
  const typeOf = (manifest) => ({
    group: groupOf(manifest),
    version: 'v1',
    resource: pluralOf(manifest),
    singular: manifest.kind.toLowerCase(),
    kind: manifest.kind,
    namespaced: !!manifest.metadata.namespace,
    shortNames: [],
  });
  const spaces = [...new Set(manifests.flatMap(({ metadata }) => metadata.namespace ?? []))];
  const all = [...spaces.map((name) => object('v1', 'Namespace', name)), ...manifests];
  const kept = [
    object('v1', 'Secret', 'a/b'),
    object('v1', 'Pod', 'a/b'),
    object('apps/v1', 'Deployment', 'a/b'),
  ];
  const types = [...new Map([...kept, ...all].map(typeOf).map((type) => [typeKey(type), type])).values()];
  const known = new Set(all.map(({ metadata }) => metadata.name));
  const hasSecret = (name) => all.some(({ kind, metadata }) => kind === 'Secret' && metadata.name === name);
  const objects = all
    .map((manifest) => {
      const distilled = distil(typeKey(typeOf(manifest)), manifest, undefined, types);
      const words = wordsIn(distilled.type, manifest);
      if (words) distilled.body.values = namesAmong(words, known, types, hasSecret).values;
      return distilled;
    })
    .filter(({ type }) => !unread.includes(type));
  const answers = noAnswers();
  const names = new Set(objects.filter((each) => each.deletionTimestamp).map(({ name }) => name));
  for (const pod of objects.filter(({ type }) => type === Types.pod)) {
    const log = logs[`${pod.namespace}/${pod.body.pod.template.serviceAccount}`] ?? '';
    answers.logs[
      keyOf({ ask: 'logs', namespace: pod.namespace, pod: pod.name, container: 'manager', previous: false })
    ] = evidenceLines(log, names, ago(0), false);
  }
  for (const { type, namespace, name } of objects.filter((each) => each.type === Types.lease))
    answers.secondLook[keyOf({ ask: 'secondLook', type, namespace, name })] = { changed: false };
  return {
    source: { type: 'cluster', context: 'unit', serverVersion: 'v1.34.3', observedAt: ago(0) },
    types,
    discovered: true,
    reads: types
      .map(typeKey)
      .filter((type) => !unread.includes(type))
      .map((type) => ({ type, bodies: true })),
    gaps: unread.map((resource) => ({ resource, reason: 'error', message: 'failed' })),
    objects,
    answers,
    failures: {},
  };
}

export function diagnosisOf(snapshot, scope = everything, query = {}) {
  return diagnose(new View(snapshot, new ObjectIndex(snapshot.objects), builtInCatalog), {
    scope,
    stuckAfter: 60_000,
    ...query,
  });
}
