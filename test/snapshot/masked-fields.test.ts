import { expect, test } from 'vitest';
import { z } from 'zod';
import { parseSnapshot, SNAPSHOT_FORMAT } from '../../src/files/snapshot.ts';
import { distil } from '../../src/snapshot/distil/object.ts';
import { maskTexts } from '../../src/snapshot/mask.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { snapshot } from '../../src/snapshot/schema/snapshot.ts';
import { list, readDirectory } from '../dumps/samples.ts';
import { object, terminating } from './build.ts';

const LEAK = 'login failed with password=hunter2';

/** A value with every field that the schema allows, and the leak in every string. */
function filled(schema) {
  const { type, properties, additionalProperties, items, anyOf, format } = schema;
  if (anyOf) return filled(anyOf[0]);
  if (schema.enum || 'const' in schema) return schema.enum?.[0] ?? schema.const;
  if (type === 'array') return [filled(items)];
  if (type === 'object')
    return Object.fromEntries(
      Object.entries(properties ?? { key: additionalProperties }).map(([key, each]) => [key, filled(each)]),
    );
  return { string: format ? '2030-01-01T12:00:00Z' : LEAK, number: 1, integer: 1, boolean: true }[
    [type].flat()[0]
  ];
}

const leaksIn = (value, path = '') =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, each]) => leaksIn(each, /^\d/.test(key) ? path : `${path}.${key}`))
    : String(value).includes('hunter2')
      ? [path]
      : [];

test('no field of text in the schema escapes masking, even in a snapshot that was saved unmasked', async () => {
  const saved = { format: SNAPSHOT_FORMAT, version: 1, ...filled(z.toJSONSchema(snapshot)) };
  const isText = (path) => /(message|reason|\.text|detail|error|description)s?$/i.test(path);
  expect(leaksIn(saved).filter(isText).length).toBeGreaterThan(20);
  expect(leaksIn(await parseSnapshot(saved, 'a file')).filter(isText)).toEqual([]);
});

test('a log keeps the name of a Secret that exists, and loses any other value', async () => {
  const pod = object('v1', 'Pod', 'depot/op', { spec: { containers: [{ name: 'c' }] } });
  const items = [
    pod,
    object('v1', 'Secret', 'depot/gate1'),
    terminating(object('example.io/v1', 'Safe', 'depot/s1'), ['a/b']),
  ];
  const { answers } = await readDirectory({
    'all.json': list(items),
    'logs/depot/op/c.log': 'cannot open depot/s1 with secret=gate1 or secret=gate2\n',
  });
  expect(JSON.stringify(answers.logs)).toContain('secret=gate1 or secret=***');
});

test('the name of an absent Secret is kept if its namespace exists, and a login of the same form is masked', async () => {
  const message =
    'could not read secret: "depot/gate-login", tlsSecret=depot/gate-tls credentials=admin/hunter2';
  const masked = message.replace('admin/hunter2', '***');
  const safe = terminating(object('example.io/v1', 'Safe', 'shop/s1', { status: { message } }), ['a/b']);
  const others = [
    object('v1', 'Namespace', 'depot'),
    object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'admin'),
  ];
  const { objects } = await readDirectory({ 'all.json': list([safe, ...others]) });
  expect(objects.find(({ name }) => name === 's1').body.messages[0].text).toBe(masked);
  const index = new ObjectIndex(objects);
  expect(maskTexts(message, (word) => index.isName(word))).toBe(masked);
});

test('a field that is added later is masked by default', () => {
  expect(leaksIn(maskTexts({ pod: { remarks: [LEAK] }, verdict: LEAK }))).toEqual([]);
});

const leaking = { reason: LEAK, message: LEAK };
test.each([
  [
    'safes.example.io',
    { status: { ...leaking, conditions: [{ type: 'Ready', ...leaking }], error: leaking } },
  ],
  ['events', { ...leaking, source: { component: LEAK } }],
  ['pods', { status: { conditions: [leaking], containerStatuses: [{ state: { waiting: leaking } }] } }],
  ['volumeattachments.storage.k8s.io', { status: { detachError: leaking } }],
])('the reasons and messages of %s are masked', (type, fields) => {
  const distilled = distil(type, object('v1', 'Any', 'depot/a', fields));
  expect(JSON.stringify(distilled)).toContain('password=***');
  expect(leaksIn(distilled)).toEqual([]);
});

test('the name of a Secret that the object refers to stays in its status', () => {
  const message = 'cannot log in: secret=gate1 token=gate2';
  const safe = object('example.io/v1', 'Safe', 'depot/a', {
    spec: { secretName: 'gate1' },
    status: { message },
  });
  expect(distil('safes.example.io', safe).body.messages[0].text).toBe(
    'cannot log in: secret=gate1 token=***',
  );
});
