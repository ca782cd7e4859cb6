import { expect, test } from 'vitest';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { releaseContentOf, uninstallOf } from '../../src/preflight/uninstall.ts';
import { revisionOf, uninstalledReleaseOf } from '../../src/snapshot/managed-by.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { View } from '../../src/snapshot/view.ts';
import { ownerReference } from '../cluster/api/ref.ts';
import { object, snapshotOf } from '../snapshot/build.ts';

const release = { name: 'shop', namespace: 'shop' };
const marks = { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'shop' };

/** `by` wrote the release's annotations, `keptBy` the resource policy, and `also` other fields. */
function member(path, by, { keptBy, also, ...metadata } = {}) {
  const annotations = { ...marks, ...(keptBy && { 'helm.sh/resource-policy': 'keep' }) };
  const managedFields = [by, keptBy, also].flatMap((manager) => (manager ? { manager } : []));
  const manifest = object('v1', 'Service', path, { metadata: { annotations, managedFields, ...metadata } });
  return { ...manifest, written: { installedBy: by ? [by] : [], keptBy: keptBy ? [keptBy] : [] } };
}
const record = (manager, kind = 'ConfigMap') =>
  object('v1', kind, 'shop/sh.helm.release.v1.shop.v3', { metadata: { managedFields: [{ manager }] } });

function argumentsFor(manifests) {
  const snapshot = snapshotOf(manifests);
  const view = new View(snapshot, new ObjectIndex(snapshot.objects), builtInCatalog);
  const installed = manifests.flatMap(({ metadata, written }) =>
    written ? { ref: snapshot.objects.find(({ uid }) => uid === metadata.uid), ...written } : [],
  );
  return [view, release, installed, 'background'];
}

function sorted(...manifests) {
  const { roots, kept, notKept, uncertain } = releaseContentOf(...argumentsFor(manifests));
  const lists = { roots, kept, notKept, uncertain };
  return Object.entries(lists)
    .filter(([, list]) => list.length > 0)
    .map(([name, list]) => `${name} ${list.map((each) => (each.object ?? each).name)}`);
}

test.each(['fleetagent', 'Helm'])(
  'a program that embeds Helm is trusted, with a release record by %s',
  (agent) => {
    const members = [
      member('shop/a', 'fleetagent'),
      member('shop/b', 'fleetagent', { keptBy: 'fleetagent' }),
      member('shop/c', 'fleetagent', { keptBy: 'helm-janitor' }),
      member('far/d', 'helm-reflector'),
    ];
    expect(sorted(record(agent), ...members)).toEqual(['roots a,c', 'kept b', 'notKept c', 'uncertain d']);
  },
);

test('a copied object is not part of the release, and an adopted object is once Helm has written to it', () => {
  const owner = member('shop/a', 'helm');
  expect(
    sorted(
      record('Helm'),
      owner,
      member('shop/child', 'operator', { ownerReferences: [ownerReference(owner)] }),
      member('restored/a', 'helm'),
      member('far/own', 'helm'),
      member('shop/adopted', 'kubectl-annotate', { also: 'helm' }),
      member('shop/marked', 'kubectl-annotate'),
      member('shop/stripped'),
    ),
  ).toEqual(['roots a,own,adopted', 'uncertain a,marked,stripped']);
});

test('copies that remain after an uninstall are not mistaken for a release', () => {
  const content = releaseContentOf(...argumentsFor([member('shop/copy', 'operator')]));
  expect(content).toMatchObject({ roots: [], recorded: false, isUninstalled: true });
});

test('a release with no record in the cluster is not called uninstalled', () => {
  const stored = uninstallOf(...argumentsFor([member('shop/a', 'helm')]));
  expect(stored).toMatchObject({ roots: [{ name: 'a' }], recorded: false, isUninstalled: false });
  const kept = argumentsFor([member('shop/a', 'helm', { keptBy: 'helm' })]);
  expect(() => uninstallOf(...kept)).toThrow('has nothing left to delete');
  expect(releaseContentOf(...kept).isUninstalled).toBe(true);
  expect(() => uninstallOf(...argumentsFor([]))).toThrow('was not found');
});

test('a release counts as uninstalled only if it has no record, and the object has the keep policy', () => {
  const isUninstalled = (...manifests) => {
    const [view, , [{ ref }]] = argumentsFor(manifests);
    return !!uninstalledReleaseOf(view, ref, 'shop');
  };
  const kept = member('shop/a', 'helm', { keptBy: 'helm' });
  expect([
    isUninstalled(kept),
    isUninstalled(kept, record('Helm')),
    isUninstalled(member('shop/a', 'helm')),
  ]).toEqual([true, false, false]);
  expect(revisionOf(argumentsFor([record('Helm')])[0], { tool: 'helm', ...release })).toBe(3);
});
