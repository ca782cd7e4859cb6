import { expect, test } from 'vitest';
import { releaseManifests } from '../../src/apply/delete/helm-manifest.ts';

const KEEP = 'helm.sh/resource-policy';
const object = (name, more = '') => `apiVersion: v1\nkind: Secret\nmetadata:\n  name: ${name}\n${more}`;
const keptIn = (...documents) =>
  releaseManifests(documents.map((each) => `---\n# Source: a.yaml\n${each}\n`).join('')).map(
    ({ name, resourcePolicy }) => [name, resourcePolicy !== undefined],
  );

test('accepts the YAML that Helm accepts', () => {
  const documents = [
    '',
    object('a', '  labels: {x: a, x: b}'),
    object('b', 'data: {x: !!binary eA==, y: !local z}'),
  ];
  expect(keptIn(...documents, object('c') + object('d'))).toEqual([
    ['a', false],
    ['b', false],
    ['d', false],
  ]);
});

test('reads the resource policy from the document, whatever its value, and not from a List item', () => {
  const item = (name, annotations) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name, annotations } });
  const list = (items, annotations) => ({ apiVersion: 'v1', kind: 'List', metadata: { annotations }, items });
  const documents = [
    item('a', { [KEEP]: null }),
    list([item('b')], { [KEEP]: 'keep' }),
    list([item('c', { [KEEP]: 'keep' })]),
  ];
  expect(keptIn(...documents.map((each) => JSON.stringify(each)))).toEqual([
    ['a', true],
    ['b', true],
    ['c', false],
  ]);
});

test('quotes no value in an error', () => {
  const parse = () => keptIn(object('a', 'data: {x: *hunter2}'));
  expect(parse).toThrow(/line 7 of the release's manifest$/);
});
