import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { readManifests } from '../../src/dumps/manifests.ts';
import { directory, list, namespace, pod, yaml } from './samples.ts';

const manifests = (paths, recursive = false, piped = '') =>
  readManifests(paths, Readable.from([piped]), recursive);
const namesIn = async (...args) => (await manifests(...args)).map(({ name }) => name);

test('gives objects in the order in which kubectl would delete them', async () => {
  const root = directory({
    'b.yaml': `# Source: chart\n---\n${yaml(pod('shop/b2'))}---\n---\n${yaml(list([pod('shop/b1')]))}`,
    'a.json': namespace('a'),
    'c/d.yml': pod('shop/d'),
    'empty.yaml': '# switched off\n',
    'README.md': 'No manifest.',
  });
  expect(await namesIn([root])).toEqual(['a', 'b2', 'b1']);
  expect(await namesIn(['-', root], true, yaml(pod('x')))).toEqual(['x', 'a', 'b2', 'b1', 'd']);
  expect(await manifests([join(root, 'a.json'), join(root, 'c')])).toStrictEqual([
    { apiVersion: 'v1', kind: 'Namespace', name: 'a' },
    { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: 'd' },
  ]);
});

test('follows anchors and merge keys', async () => {
  const text = 'x-base: &base\n  name: web\nkind: Pod\napiVersion: v1\nmetadata:\n  <<: *base\n';
  expect(await namesIn(['-'], false, text)).toEqual(['web']);
});

test('accepts a repeated key and a tag, as kubectl does', async () => {
  const text = 'kind: Secret\napiVersion: v1\nmetadata: {name: a, name: web}\ndata: {x: !!binary eA==}\n';
  expect(await namesIn(['-'], false, text)).toEqual(['web']);
});

test.each([
  ['a: b\n c: d\n', /bad.yaml, line 2: not valid YAML/],
  [
    '---\n---\napiVersion: v1\nkind: Pod\nmetadata:\n  generateName: a-\n',
    /line 3: an object has no metadata.name/,
  ],
  [yaml(namespace('a')) + yaml(namespace('b')), /line 8: .*duplicated mapping key/],
  ['\nJust words\n', /line 2: not a Kubernetes object/],
])('one broken file fails the whole read (%#)', async (content, cause) => {
  const root = directory({ 'a.yaml': namespace('a'), 'bad.yaml': content });
  await expect(manifests([root])).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringMatching(cause),
  });
});

test('a missing file, a URL and no objects are errors', async () => {
  await expect(manifests([join(directory({}), 'gone')])).rejects.toThrow(/no such file/);
  await expect(manifests(['https://127.0.0.1/a.yaml'])).rejects.toThrow(/does not fetch URLs/);
  await expect(manifests(['-'])).rejects.toThrow(/no Kubernetes objects in standard input/);
});
