import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../src/model/errors.ts';
import { snapshot as schema } from '../../src/snapshot/schema/snapshot.ts';
import {
  crd,
  json,
  list,
  object,
  pod,
  readErrorsIn,
  readPiped,
  readsIn,
  tar,
  widget,
  yaml,
} from './samples.ts';

// For a long search: FUZZ_RUNS=20000 FUZZ_SEED=$RANDOM npx vitest run test/dumps/properties --testTimeout 0
const options = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 100) };
const assertProperty = (...parts) => fc.assert(fc.asyncProperty(...parts), options);

const qualifiedName = fc
  .tuple(fc.constantFrom('ops', 'shop'), fc.constantFrom('a', 'no', '1e3', '007'))
  .map((p) => p.join('/'));
const anyObject = fc
  .tuple(
    fc.constantFrom(widget, (at, metadata) => pod(at, { metadata })),
    qualifiedName,
    fc.nat(200),
    fc.string({ unit: 'grapheme' }),
  )
  .map(([make, at, version, note]) => make(at, { resourceVersion: String(version), labels: { note } }));
const objects = fc.uniqueArray(anyObject, {
  minLength: 1,
  selector: ({ metadata }) => metadata.resourceVersion,
});
const timeless = ({ source, ...rest }) => rest;

async function validOrRefused(bytes) {
  try {
    const snapshot = await readPiped(bytes);
    schema.parse(snapshot);
    return snapshot;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return undefined;
  }
}

test('format, encoding, order and chunk boundaries change nothing', () => {
  const write = fc.constantFrom(
    (items) => yaml(list(items)),
    (items) => items.map(yaml).join('---\n'),
    (items) => items.map((item) => JSON.stringify(item)).join('\n'),
  );
  const encode = fc.constantFrom(
    (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
    (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
    (text) => gzipSync(text),
    (text) => tar({ 'dump.yaml': text }),
  );
  return assertProperty(
    objects,
    write,
    encode,
    fc.array(fc.nat(1500)),
    async (items, written, encoded, cuts) => {
      const bytes = await encoded(written(items.toReversed()));
      const ends = [...cuts.sort((a, b) => a - b), bytes.length + 1500];
      const chunks = ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
      expect(timeless(await readPiped(...chunks))).toEqual(timeless(await readPiped(json(list(items)))));
    },
  );
});

test('damaged bytes give a valid snapshot or a refusal, and both occur', async () => {
  const pack = fc.constantFrom(
    yaml,
    json,
    (value) => gzipSync(json(value)),
    (value) => tar({ 'a.json': value }),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
  const outcomes = new Set();
  await assertProperty(
    objects,
    pack,
    edits,
    fc.option(fc.nat(), { freq: 2 }),
    async (items, packed, changes, end) => {
      const bytes = Buffer.from(await packed(list(items)));
      expect((await readPiped(bytes)).objects).not.toEqual([]);
      for (const [offset, byte] of changes) bytes[offset % bytes.length] = byte;
      const snapshot = await validOrRefused(end === null ? bytes : bytes.subarray(0, end % bytes.length));
      outcomes.add(snapshot ? 'read' : 'refused');
    },
  );
  expect(outcomes).toEqual(new Set(['read', 'refused']));
});

test('fields of any type give a valid snapshot', () => {
  const base = fc.constantFrom(
    pod('a/b'),
    widget('a/b'),
    crd('Widget', 'widgets'),
    object('v1', 'Event', 'a/b'),
  );
  const field = fc.constantFrom(
    'deletionTimestamp',
    'deletionGracePeriodSeconds',
    'creationTimestamp',
    'namespace',
    'uid',
  );
  const value = fc.oneof(
    fc.jsonValue(),
    fc.date().map((date) => date.toJSON()),
  );
  return assertProperty(base, field, value, value, async (item, key, first, second) => {
    const odd = { ...item, metadata: { ...item.metadata, [key]: first }, spec: second, status: second };
    expect(await validOrRefused(json(odd))).toBeDefined();
  });
});

test('a list that is cut anywhere never proves that one of its objects is absent', () => {
  const pods = list([pod('ops/a'), pod('ops/b')], 'PodList');
  const path = fc.constantFrom('namespaces/ops/core/pods.yaml', 'cluster-resources/pods/ops.json');
  return assertProperty(path, fc.nat(), async (name, end) => {
    const text = name.endsWith('.json') ? json(pods) : yaml(pods);
    const cut = text.slice(0, end % text.length);
    const snapshot = await readPiped(await tar({ [name]: cut, 'w.yaml': widget('shop/w1') }));
    if (snapshot.objects.length === 3) return;
    expect(readsIn(snapshot)).not.toContain('pods in ops');
    expect(readErrorsIn(snapshot)).toHaveLength(1);
  });
});

test.each([' ', '\n', '{\n', '"', '\\"', '$ ', '\x1b[', '---\n', '- ', 'a:', '[] '])(
  // A pattern that backtracks would take hours on these, and so never finish.
  'a megabyte of %j is refused',
  async (unit) => {
    for (const start of ['', '{"a": "', 'a: b\n'])
      await expect(readPiped(start + unit.repeat(2 ** 20 / unit.length))).rejects.toThrow(UserError);
  },
);
