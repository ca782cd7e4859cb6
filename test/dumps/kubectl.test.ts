import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { snapshot as schema } from '../../src/snapshot/schema/snapshot.ts';
import {
  crd,
  idsIn,
  json,
  list,
  namespace,
  object,
  pod,
  readDirectory,
  readErrorsIn,
  readFile,
  readPiped,
  readsIn,
  widget,
  yaml,
} from './samples.ts';

const items = [namespace('shop'), pod('shop/web'), widget('shop/w1')];
const utf16 = (text) => Buffer.from(text, 'utf16le');

test('a List gives a valid snapshot that never claims to be complete', async () => {
  const snapshot = await readFile(yaml(list(items)));
  expect(schema.parse(snapshot)).toEqual(snapshot);
  expect(snapshot).toMatchObject({ source: { type: 'dump', layout: 'kubectl' }, discovered: false });
  expect(idsIn(snapshot)).toEqual(['namespaces/shop', 'pods/shop/web', 'widgets.example.com/shop/w1']);
  expect(new Set(snapshot.gaps.map(({ reason }) => reason))).toEqual(new Set(['not-collected']));
});

describe.each([
  ['YAML', yaml],
  ['JSON', json],
])('%s gives the same result', (_, write) => {
  const text = write(list(items));
  const bare = ({ kind, apiVersion, ...rest }) => list([rest], `${kind}List`, apiVersion);
  test.each([
    ['unchanged', text],
    ['with CRLF', text.replaceAll('\n', '\r\n')],
    ['with a BOM', `\uFEFF${text}`],
    ['in UTF-16', utf16(`\uFEFF${text.replaceAll('\n', '\r\n')}`)],
    ['in big-endian UTF-16', utf16(`\uFEFF${text}`).swap16()],
    ['gzipped', gzipSync(text)],
    [
      'below warnings',
      `Warning: v1 Endpoints is deprecated\nE0301 09:00:00.1 7 memcache.go:9] x: y\n${text}`,
    ],
    ['between prompts', `[me@host ~]$ kubectl get all -o yaml\n${text}[me@host ~]$ `],
    ['below a coloured prompt', `\x1b[32mme@host\x1b[0m:~$ oc get all\n${text}`],
    ['below a PowerShell prompt', `PS C:\\Users\\me> kubectl get all\n${text}PS C:\\Users\\me>`],
    ['in a Markdown fence', `Here it is:\n\`\`\`yaml\n${text}\`\`\`\n`],
    ['among empty documents', `---\n---\n# nothing\n---\n${items.map(write).join('---\n')}---\n`],
    ['appended with >>', items.map(write).join('')],
    ['appended with warnings', items.map(write).join('Warning: old: very\nNo resources found\n')],
    ['in typed lists without kinds', items.map(bare).map(write).join('')],
    ['as a bare array', write(items)],
    ['twice', text + text],
  ])('%s', async (_, content) => {
    expect(await readFile(content)).toEqual(await readFile(yaml(list(items))));
  });
});

test('a directory and standard input give the same objects', async () => {
  const files = { 'a.yml': items[0], 'deep/b.json': items[1], 'c.txt': items[2], 'notes.txt': 'Call me.' };
  const expected = await readFile(yaml(list(items)));
  expect(await readDirectory(files)).toEqual(expected);
  expect((await readPiped(json(list(items)))).objects).toEqual(expected.objects);
});

test('an empty List is valid input', async () => {
  expect((await readFile(yaml(list([])))).objects).toEqual([]);
});

test('text in a value is never taken for a prompt or a separator', async () => {
  const message = 'a\n---\nerror: b\u2028error: c\n$ kubectl get\napiVersion: v1';
  const status = { conditions: [{ type: 'Ready', status: 'False', message }] };
  for (const write of [yaml, json]) {
    const { objects } = await readFile(write(pod('shop/web', { status })));
    expect(objects[0].body.conditions[0].message).toBe(message);
  }
});

test('of two copies the newer resourceVersion wins, in either order', async () => {
  const older = widget('shop/w1', { resourceVersion: '99', finalizers: ['old'] });
  const newer = widget('shop/w1', { resourceVersion: '100', finalizers: ['new'] });
  for (const copies of [
    [older, newer],
    [newer, older],
  ]) {
    expect((await readFile(yaml(list(copies)))).objects).toMatchObject([{ finalizers: ['new'] }]);
  }
});

test('an object that two groups serve counts once', async () => {
  const copies = [
    object('v1', 'Event', 'shop/e'),
    object('events.k8s.io/v1', 'Event', 'shop/e'),
    namespace('shop'),
    { ...namespace('shop'), apiVersion: 'project.openshift.io/v1', kind: 'Project' },
  ];
  expect(idsIn(await readFile(yaml(list(copies))))).toEqual(['events/shop/e', 'namespaces/shop']);
});

test('no secret is kept', async () => {
  const secret = object('v1', 'Secret', 'shop/db', { data: { password: 'aHVudGVyMg==' } });
  expect(JSON.stringify(await readFile(yaml(secret)))).not.toContain('aHVudGVyMg');
});

describe('a list is only assumed to be complete', () => {
  test('in the one namespace seen', async () => {
    const snapshot = await readFile(yaml(list(items)));
    expect(readsIn(snapshot)).toEqual(['namespaces?', 'pods in shop?', 'widgets.example.com in shop?']);
  });

  test('cluster-wide when the dump spans namespaces', async () => {
    const snapshot = await readFile(yaml(list([pod('ops/ctl'), widget('shop/w1')])));
    expect(readsIn(snapshot)).toEqual(['pods?', 'widgets.example.com?']);
  });

  test('in directories that only look like a layout', async () => {
    const snapshot = await readDirectory({
      'shop/pods.json': list([pod('shop/web')], 'PodList'),
      'namespaces/shop/widgets.example.com/w1.yaml': widget('shop/w1'),
    });
    expect(snapshot.source.layout).toBe('kubectl');
    expect(readsIn(snapshot)).toEqual(['pods in shop?', 'widgets.example.com in shop?']);
    expect(readErrorsIn(snapshot)).toEqual([]);
  });
});

describe('a plural', () => {
  const shelf = object('example.com/v1', 'Shelf', 'shop/s');
  const typeOf = async (...more) => {
    const { objects, types } = await readFile(yaml(list([shelf, ...more])));
    const type = types.find(({ kind }) => kind === 'Shelf');
    expect(objects.find(({ name }) => name === 's').type).toBe(`${type.resource}.example.com`);
    return type;
  };

  test('is guessed', async () => {
    expect(await typeOf()).toMatchObject({ resource: 'shelfs', namespaced: true, version: 'v1' });
  });

  test('is corrected from a role', async () => {
    const rules = [{ apiGroups: ['example.com'], resources: ['widgets', 'shelves/status'], verbs: ['get'] }];
    const role = object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'r', { rules });
    expect((await typeOf(role)).resource).toBe('shelves');
  });

  test('is corrected from a CRD that comes later', async () => {
    expect(await typeOf(crd('Shelf', 'racks', ['rk']))).toMatchObject({
      resource: 'racks',
      shortNames: ['rk'],
    });
  });
});
