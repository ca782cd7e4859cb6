import { expect, test } from 'vitest';
import { uidMentionsIn, uidUpdatesFor } from '../../src/plan/rescue/references.ts';

const uid = '0b9f6c1e-old';
const target = { type: 'widgets.acme.io', kind: 'Widget', version: 'v1', namespace: 'shop', name: 'w', uid };
const search = { target, dependents: [], bound: [], boundNames: [], deletedAt: '2030-01-01T12:00:00Z' };
const reference = { name: 'w', uid };
const pointing = (metadata) => ({ metadata, spec: { widget: reference } });
const later = { creationTimestamp: '2030-01-01T12:00:01Z' };

function updatedFields(objects, overrides = {}) {
  const mentions = objects.flatMap((raw, index) =>
    uidMentionsIn(search, { ...target, name: `other-${index}`, uid: `uid-${index}`, ...overrides }, raw),
  );
  expect(mentions.length).toBeGreaterThanOrEqual(objects.length);
  return uidUpdatesFor(mentions, target).flatMap(({ paths }) => paths.map((path) => path.at(-1)));
}

const owned = { metadata: { ownerReferences: [reference] } };
const workload = { type: 'statefulsets.apps' };

test.for([
  ['the pod template of a workload', { spec: { template: owned } }, workload],
  ['a template in a custom resource', { spec: { podTemplate: { spec: { source: reference } } } }],
  ['an embedded object', { spec: { resources: [owned] } }],
  ['a selector', { spec: { selector: reference } }],
  ['a label', { metadata: { labels: { 'acme.io/widget-uid': uid } } }],
  ['an annotation', { metadata: { annotations: { 'acme.io/previous-uid': uid } } }],
  ['the spec of a built-in kind', pointing({}), workload],
  ['another namespace', pointing({}), { namespace: 'depot' }],
  ['a cluster-scoped object', owned, { namespace: undefined }],
])('the old UID is reported but not updated in %s', ([, raw, overrides]) =>
  expect(updatedFields([raw], overrides)).toEqual([]),
);

test("an object's own owner reference is updated", () =>
  expect(updatedFields([owned], workload)).toEqual(['uid']));

test('a reference is updated unless its object is terminating, or was created after the deletion', () => {
  expect(updatedFields([pointing({})])).toEqual(['uid']);
  expect(updatedFields([pointing({ deletionTimestamp: search.deletedAt }), pointing(later)])).toEqual([]);
  expect(updatedFields([pointing({ ...later, annotations: { 'stuckctl.io/rescued-from': 'x' } })])).toEqual([
    'uid',
  ]);
});
