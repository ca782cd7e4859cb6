import { expect, test } from 'vitest';
import { mendsFor, mentionsIn } from '../../src/plan/rescue/references.ts';

const uid = '0b9f6c1e-old';
const target = { type: 'widgets.acme.io', kind: 'Widget', version: 'v1', namespace: 'shop', name: 'w', uid };
const search = { target, dependents: [], bound: [], boundNames: [], deletedAt: '2030-01-01T12:00:00Z' };
const labelled = { metadata: { labels: { 'acme.io/widget-uid': uid } } };
const pointing = (metadata) => ({ metadata, spec: { widget: { name: 'w', uid } } });
const later = { creationTimestamp: '2030-01-01T12:00:01Z' };

function mended(objects, allRead = true) {
  const mentions = objects.flatMap((raw, index) =>
    mentionsIn(search, { ...target, name: `other-${index}`, uid: `uid-${index}` }, raw),
  );
  expect(mentions.length).toBeGreaterThanOrEqual(objects.length);
  return mendsFor(mentions, target, allRead).flatMap(({ paths }) => paths.map((path) => path.at(-1)));
}

test('a label is mended only if nothing could select by its old value', () => {
  expect(mended([labelled])).toEqual(['acme.io/widget-uid']);
  expect(mended([labelled], false)).toEqual([]);
  expect(mended([labelled, { spec: { selector: `acme.io/widget-uid=${uid}` } }])).toEqual([]);
  expect(mended([labelled, { spec: { selector: { name: 'w', uid } } }])).toEqual([]);
});

test('a reference is mended unless its object is being deleted, or was made after the deletion', () => {
  expect(mended([pointing({})])).toEqual(['uid']);
  expect(mended([pointing({ deletionTimestamp: search.deletedAt }), pointing(later)])).toEqual([]);
  expect(mended([pointing({ ...later, annotations: { 'stuckctl.io/rescued-from': 'x' } })])).toEqual(['uid']);
});
