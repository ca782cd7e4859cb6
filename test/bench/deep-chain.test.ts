import { expect, test } from 'vitest';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { diagnose } from '../../src/diagnosis/diagnose.ts';
import { everything } from '../../src/diagnosis/scope.ts';
import { render } from '../../src/report/formats.ts';
import { styleOf } from '../../src/report/style.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { noAnswers } from '../../src/snapshot/question.ts';
import { View } from '../../src/snapshot/view.ts';

const DEPTH = 10_000;
const link = (index) => ({ name: `link-${index}`, uid: `uid-${index}` });
const ownedBy = (index) => [
  { apiVersion: 'v1', kind: 'ConfigMap', ...link(index), blockOwnerDeletion: true },
];

/** ConfigMaps in foreground deletion, each the owner of the next. */
function chain() {
  return Array.from({ length: DEPTH }, (_, index) => ({
    type: 'configmaps',
    namespace: 'deep',
    ...link(index),
    deletionTimestamp: '2025-01-01T00:00:00Z',
    finalizers: ['foregroundDeletion'],
    owners: index > 0 ? ownedBy(index - 1) : undefined,
  }));
}

async function diagnoseAndPrint(objects) {
  const type = { group: '', version: 'v1', namespaced: true, shortNames: [] };
  const snapshot = {
    source: { type: 'cluster', context: 'lab', observedAt: '2025-01-01T01:00:00Z' },
    types: [
      { ...type, resource: 'configmaps', singular: 'configmap', kind: 'ConfigMap' },
      { ...type, resource: 'namespaces', singular: 'namespace', kind: 'Namespace', namespaced: false },
    ],
    discovered: true,
    reads: ['configmaps', 'namespaces'].map((key) => ({ type: key, bodies: false })),
    gaps: [],
    answers: noAnswers(),
    failures: {},
    objects: [{ type: 'namespaces', name: 'deep', uid: 'uid-deep' }, ...objects],
  };
  const view = new View(snapshot, new ObjectIndex(snapshot.objects), builtInCatalog);
  const { report } = diagnose(view, { scope: everything, stuckAfter: 0 });
  return { report, text: await render('text', report, styleOf(false), []) };
}

test('an owner chain 10,000 deep is followed to its end', async () => {
  const objects = chain();
  objects[DEPTH - 1].finalizers = ['example.com/cleanup'];
  const { report, text } = await diagnoseAndPrint(objects);

  expect(report.causes.map(({ holds }) => holds)).toEqual([['configmaps/deep/link-9999']]);
  expect(report.causes[0].blocks).toHaveLength(DEPTH);
  expect(text).toContain('deep/link-0');
  expect(text).toContain('example.com/cleanup');
  expect(text.split('\n').length).toBeLessThan(60);
});

test('the same chain, closed into a ring, is one cycle', async () => {
  const objects = chain();
  objects[0].owners = ownedBy(DEPTH - 1);
  const { report, text } = await diagnoseAndPrint(objects);

  expect(report.causes.map(({ code }) => code)).toEqual(['ownership-cycle']);
  expect(report.causes[0].blocks).toHaveLength(DEPTH);
  expect(text.split('\n').length).toBeLessThan(60);
});
