import { expect, test } from 'vitest';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { ownerReference } from '../cluster/api/ref.ts';
import { diagnosisOf, object, snapshotOf, terminating } from '../snapshot/build.ts';

const of = (name, namespace) => ({
  annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace },
});
const stuck = (path, metadata) =>
  terminating(object('v1', 'ConfigMap', path), ['example.com/hold'], metadata);
const instance = (name, more) => ({ labels: { 'app.kubernetes.io/instance': name, ...more } });
const ownedBy = (owner) => ({ ownerReferences: [ownerReference(owner)] });

const parent = object('example.com/v1', 'Widget', 'a/parent', { metadata: of('shop', 'a') });
const between = object('example.com/v1', 'Widget', 'a/between', { metadata: ownedBy(parent) });
const rival = object('example.com/v1', 'Widget', 'a/rival', { metadata: of('blog', 'a') });
const synced = object('example.com/v1', 'Widget', 'a/app', {
  metadata: { labels: { 'argocd.argoproj.io/instance': 'shop' } },
});
const manifests = [
  synced,
  stuck('a/of-synced', { ...instance('shop'), ...ownedBy(synced) }),
  object('v1', 'Secret', 'a/sh.helm.release.v1.idle.v3'),
  parent,
  between,
  rival,
  stuck('a/own', of('shop', 'a')),
  stuck('b/abroad', of('shop', 'a')),
  stuck('a/grandchild', ownedBy(between)),
  stuck('a/orphan', instance('shop')),
  stuck('a/namesake', of('shop', 'b')),
  stuck('b/labelled', instance('shop')),
  stuck('a/operators', instance('shop', { 'app.kubernetes.io/managed-by': 'shop-operator' })),
  stuck('a/rivals', { ...instance('shop'), ...ownedBy(rival) }),
  stuck('a/stranger'),
  stuck('a/synced', instance('shop', { 'argocd.argoproj.io/instance': 'shop' })),
  stuck('c/no-release', instance('shop')),
];

const diagnosed = (flags, options, mayBeGone) =>
  diagnosisOf(snapshotOf(manifests, options), scopeOf([], flags, mayBeGone));
const inScope = (...args) =>
  diagnosed(...args)
    .inScope.map(({ name }) => name)
    .sort();

test('a release covers its annotated objects, their dependents, and the objects that its workloads left', () => {
  expect(inScope({ release: 'shop', namespace: 'a' })).toEqual(['abroad', 'grandchild', 'orphan', 'own']);
  expect(inScope({ release: 'shop', namespace: 'b' })).toEqual(['labelled', 'namesake']);
  expect(inScope({ release: 'blog' })).toEqual(['rivals']);
});

test("other objects in the release's namespace are outside the scope", () => {
  const { view, bounds, stakes } = diagnosed({ release: 'shop', namespace: 'a' });
  const covered = (name) =>
    [bounds, stakes].map(({ covers }) =>
      covers(view.objects.get({ type: 'configmaps', namespace: 'a', name })),
    );
  expect([covered('own'), covered('stranger')]).toEqual([
    [true, true],
    [false, false],
  ]);
});

test('a release with no terminating object is found by its Secret, and is a gap if Secrets cannot be read', () => {
  expect(inScope({ release: 'idle', namespace: 'a' })).toEqual([]);
  const blind = diagnosed({ release: 'idle', namespace: 'a' }, { unread: ['secrets'] });
  expect(blind.report).toMatchObject({ objects: [], coverage: { complete: false } });
});

test('a release that no longer exists is not an error while waiting for its uninstall', () => {
  expect(inScope({ release: 'gone', namespace: 'a' }, {}, true)).toEqual([]);
});

test.each([
  [{ release: 'shpo', namespace: 'a' }, 'shpo was not found in namespace a'],
  [{ release: 'shop', namespace: 'c' }, 'shop was not found in namespace c'],
  [{ release: 'idle', namespace: 'b' }, 'idle was not found in namespace b'],
  [{ release: 'shop' }, 'exists in namespaces a and b'],
  [{ release: 'shop', allNamespaces: true }, 'cannot be combined with -A'],
  [{ release: 'a/shop' }, 'not the name of a Helm release'],
  [{ release: '' }, 'not the name of a Helm release'],
])('%j is refused', (flags, message) => {
  expect(() => diagnosed(flags)).toThrow(message);
});
