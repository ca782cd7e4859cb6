// Scans the model as src/collect scans a cluster: metadata first, and then only the bodies that are asked for.
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { destroys, prunes } from '../../src/catalog/cleanup.ts';
import { coverOf, scopeOf } from '../../src/diagnosis/scope.ts';
import { rolesAllow } from '../../src/rbac/grants.ts';
import { distilMetadata } from '../../src/snapshot/distil/metadata.ts';
import { distil } from '../../src/snapshot/distil/object.ts';
import { namesAmong, wordsIn } from '../../src/snapshot/names.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { noAnswers } from '../../src/snapshot/question.ts';
import { typeKey } from '../../src/snapshot/types.ts';
import { View } from '../../src/snapshot/view.ts';
import { groupOf } from '../cluster/api/ref.ts';
import { ago } from '../snapshot/build.ts';
import { KEEP, manifestsOf } from './manifests.ts';
import { finalizerOf, typeOf } from './model.ts';
import { CUSTOM_KINDS, GROUPS } from './worlds.ts';

const keep = { annotation: KEEP, value: 'true' };
const CLEANUPS = { Database: destroys('its tables', keep), Application: prunes('what it installed', keep) };

/** The catalog has no entry for an Installer, although an Installer prunes too. */
export const catalog = [
  ...GROUPS.flatMap((group) =>
    Object.entries(CLEANUPS).map(([kind, cleanup]) => ({
      ...{ finalizer: finalizerOf(group), project: group, kinds: [kind], loss: 'external', cleanup },
      controller: { description: 'its operator', runs: 'in-cluster' },
    })),
  ),
  ...builtInCatalog,
];

/** A star marks a cluster-scoped kind. */
const KINDS = {
  '': 'Namespace* Node* PersistentVolume* PersistentVolumeClaim Pod ConfigMap Secret Event Service ServiceAccount',
  apps: 'Deployment',
  'coordination.k8s.io': 'Lease',
  'storage.k8s.io': 'VolumeAttachment*',
  'snapshot.storage.k8s.io': 'VolumeSnapshot VolumeSnapshotContent*',
  'apiextensions.k8s.io': 'CustomResourceDefinition*',
  'admissionregistration.k8s.io': 'ValidatingWebhookConfiguration*',
  'rbac.authorization.k8s.io': 'ClusterRole* ClusterRoleBinding* RoleBinding',
  ...Object.fromEntries(GROUPS.map((group) => [group, CUSTOM_KINDS.join(' ').replace('Fleet', 'Fleet*')])),
};
const types = Object.entries(KINDS).flatMap(([group, words]) =>
  words.split(' ').map((word) => {
    const kind = word.replace('*', '');
    const names = { kind, resource: typeOf({ kind }), singular: kind.toLowerCase(), shortNames: [] };
    return { ...names, group, version: 'v1', namespaced: kind === word };
  }),
);

const FIELD_SELECTORS = {
  'involvedObject.name': (raw) => raw.involvedObject.name,
  'spec.nodeName': (raw) => raw.spec?.nodeName,
};

function isAskedFor({ ask, type, namespace, name, fieldSelector }, each) {
  const [field, value] = fieldSelector?.split('=') ?? [];
  return (
    each.type === type &&
    (!namespace || each.raw.metadata.namespace === namespace) &&
    (ask === 'bodies' || each.raw.metadata.name === name) &&
    (FIELD_SELECTORS[field]?.(each.raw) ?? value) === value
  );
}

/** Returns the server's answer to a dry run that an unavailable webhook rejects. */
function refusalOf(model, { type, namespace, name, finalizer, ownerUid }) {
  const [object] =
    model.where?.((each) => typeOf(each) === type && each.namespace === namespace && each.name === name) ??
    [];
  const operator = object && model.guardOf(object, (finalizer ?? ownerUid) ? 'UPDATE' : 'DELETE');
  const cause = 'failed to call webhook: Post "https://webhook": connect: connection refused';
  return (
    operator && {
      outcome: 'refused',
      message: `Internal error occurred: failed calling webhook "${operator.name}.example.dev": ${cause}`,
    }
  );
}

/**
 * Returns the result of `judge` once it asks for nothing more. `unlisted` types are missing from the metadata scan,
 * and no body of an `unread` type can be read. With `whole`, every body is read at the start, which is quicker.
 */
export function read(source, judge, { unlisted = [], unread = [], whole = false } = {}) {
  const { manifests, lines = [] } = Array.isArray(source) ? { manifests: source } : manifestsOf(source);
  const stored = manifests
    .map((raw) => ({ raw, type: typeOf({ kind: raw.kind, group: groupOf(raw) }) }))
    .filter(({ type }) => !unlisted.includes(type));
  const objects = new ObjectIndex(stored.map(({ type, raw }) => distilMetadata(type, raw.metadata, catalog)));
  const readBody = ({ type, raw }) => {
    const object = distil(type, raw, catalog, types);
    const words = wordsIn(type, raw);
    if (words) Object.assign(object.body, namesAmong(words, objects.names(), types));
    objects.put(object);
  };
  if (whole) for (const each of stored) if (!unread.includes(each.type)) readBody(each);
  const gapIn = (resource) => ({ resource, reason: 'forbidden', message: 'forbidden' });
  const snapshot = {
    source: { type: 'cluster', context: 'model', serverVersion: 'v1.34.3', observedAt: ago(0) },
    ...{ types, discovered: true, failures: {}, gaps: unlisted.map(gapIn) },
    reads: types.map(typeKey).flatMap((type) => (unlisted.includes(type) ? [] : { type })),
    answers: { ...noAnswers(), logs: { operators: lines } },
  };
  // Only a refusal is worth another round.
  const isWorthAsking = (view, question) => {
    const { ask, type } = question;
    if (ask === 'dryRun') return !!refusalOf(source, question);
    if (ask === 'access') return !rolesAllow(view, question);
    return ['bodies', 'object'].includes(ask) && (!whole || [...unlisted, ...unread].includes(type));
  };
  for (;;) {
    const view = new View(snapshot, objects, catalog);
    const result = judge(view);
    const wanted = [...view.wanted].filter(([, question]) => isWorthAsking(view, question));
    if (wanted.length === 0) return result;
    for (const [key, question] of wanted) {
      const { ask, type } = question;
      if (ask === 'dryRun') snapshot.answers.dryRun[key] = refusalOf(source, question);
      else if (ask === 'access') snapshot.answers.access[key] = { allowed: false };
      else if ([...unlisted, ...unread].includes(type)) snapshot.failures[key] = gapIn(type);
      else {
        const found = stored.filter((each) => isAskedFor(question, each));
        found.forEach(readBody);
        snapshot.answers[ask][key] = ask === 'bodies' || (found.length > 0 ? 'present' : 'absent');
      }
    }
  }
}

export const scopeFor = (namespace) => scopeOf([], { namespace });
export const premisesFor = (namespace) => ({ covers: coverOf(scopeFor(namespace), []) });
