import { readFileSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { Limits } from '../../src/dumps/limits.ts';
import { writeSnapshot } from '../../src/files/snapshot.ts';
import { UserError } from '../../src/model/errors.ts';
import { commandEnvironment, spawnCommand, stuckctlBin } from '../cluster/command.ts';
import {
  directory,
  idsIn,
  json,
  list,
  pod,
  read,
  readDirectory,
  readErrorsIn,
  readFile,
  readPiped,
  tar,
  widget,
  yaml,
} from './samples.ts';

const good = widget('shop/w1');
const GOOD = ['widgets.example.com/shop/w1'];

async function refusal(reading) {
  const error = await reading.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  return error.message;
}

describe.each([
  ['bad indentation', 'kind: Secret\ndata:\n  a: b\n c: hunter2\n', /line 4: not valid YAML/],
  ['an unknown alias', 'kind: Secret\ndata:\n  a: *hunter2\n', /line 3: not valid YAML/],
  ['an unknown tag', 'kind: Secret\na: !hunter2 b\nc: d\n', /line 2: not valid YAML/],
  [
    'a stray JSON token',
    '{\n"kind": "Secret",\n"a": hunter2\n}',
    /line 1: the JSON .* has an unexpected token/,
  ],
  ['UTF-16 and no BOM', Buffer.from('kind: hunter2\n', 'utf16le'), /UTF-16 with a BOM/],
  ['a missing comma', '{\n"kind": "Secret"\n"a": "hunter2"\n}', /line 3: not valid JSON/],
  ['truncated JSON', '{\n"kind": "Secret",\n"a": "hunter2', /line 3: the JSON is truncated/],
  ['no name', '\napiVersion: v1\nkind: Secret\na: hunter2\n', /line 2: an object has no metadata.name/],
  ['an item without a kind', 'kind: List\nitems:\n- a: hunter2\n', /line 1: item 1 of the list has no kind/],
  ["kubectl's table", 'NAME      STATUS\nhunter2   Terminating\n', /no Kubernetes objects found/],
  ['deep JSON', `${'{"a":'.repeat(100_000)}`, /nested deeper than the limit of 200/],
  ['deep YAML', `a: ${'['.repeat(100_000)}`, /nested deeper than the limit of 200/],
  ['an alias to itself', 'a: &a\n  b: *a\n', /nested deeper than the limit of 200/],
  [
    'aliases that multiply',
    Array.from({ length: 30 }, (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]`).join(
      '\n',
    ),
    /aliases expand by more than the limit of 16 MiB/,
  ],
])('a file with %s', (_, content, cause) => {
  test('is refused as the only input, and its content is not quoted', async () => {
    const message = await refusal(readFile(content));
    expect(message).toMatch(cause);
    expect(message).not.toContain('hunter2');
  });

  test('is a gap in a directory', async () => {
    const snapshot = await readDirectory({ 'bad.yaml': content, 'good.yaml': good });
    expect(idsIn(snapshot)).toEqual(GOOD);
    expect(snapshot.gaps[0]).toMatchObject({ reason: 'unreadable', message: expect.stringMatching(cause) });
    expect(snapshot.gaps[0].message).toContain('bad.yaml');
  });
});

test('the other documents in a file are read despite a broken one', async () => {
  const snapshot = await readFile(`Warning: old\na: [\n---\n${yaml(good)}`);
  expect(idsIn(snapshot)).toEqual(GOOD);
  expect(readErrorsIn(snapshot)).toEqual([expect.stringContaining('line 2')]);
});

test('a truncated YAML list loses its last item, and is a gap', async () => {
  const text = yaml(list([good, pod('shop/web')]));
  const snapshot = await readFile(text.slice(0, text.lastIndexOf('    uid')));
  expect(idsIn(snapshot)).toEqual(GOOD);
  expect(readErrorsIn(snapshot)).toEqual([expect.stringContaining('the list is truncated')]);
});

test('input with no objects is refused with the reason', async () => {
  expect(await refusal(readPiped())).toBe('cannot read standard input: the input is empty');
  expect(await refusal(read(join(directory({}), 'gone')))).toMatch(/gone: no such file or directory/);
  expect(await refusal(readDirectory({ 'kubelet.log': 'x' }))).toMatch(/no Kubernetes objects in/);
  expect(await refusal(readPiped(Buffer.from('PK\x03\x04')))).toMatch(/zip is not supported/);
});

test('a file past the size limit is refused', async () => {
  const root = directory({ 'big.yaml': '', 'good.yaml': good });
  truncateSync(join(root, 'big.yaml'), Limits.fileBytes + 1);
  expect(readErrorsIn(await read(root))).toEqual([expect.stringContaining('limit of 256 MiB')]);
  const member = gzipSync(Buffer.alloc(2 ** 24, ' '));
  expect(await refusal(readPiped(...Array(1000).fill(member)))).toContain('limit of 256 MiB');
});

test('a small gzip with more items than fit in the heap is refused with the reason', async () => {
  const root = directory({
    'items.json.gz': gzipSync(`{"kind":"List","items":[${'{},'.repeat(5_000_000)}{}]}`),
  });
  const args = ['--max-old-space-size=128', stuckctlBin, 'diagnose', '--from', join(root, 'items.json.gz')];
  const { code, stderr } = await spawnCommand(process.execPath, args, { env: commandEnvironment() }).done;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/parsing needs about \d+ MiB of memory/)]);
});

test('an archive is refused as soon as a header declares a size above the limit', async () => {
  const header = (await tar({ 'a.log': '' })).subarray(0, 512);
  header.write('777777777777', 124);
  header.fill(' ', 148, 156);
  header.write(
    `${header
      .reduce((sum, byte) => sum + byte)
      .toString(8)
      .padStart(6, '0')}\0`,
    148,
  );
  expect(await refusal(readPiped(header))).toContain('limit of 32 GiB');
});

test('a truncated archive gives its earlier files, and a gap', async () => {
  const numbers = Array.from({ length: 300_000 }, (_, n) => n).join('\n');
  const whole = await tar({ 'a.yaml': good, 'b.log': numbers, 'c.yaml': pod('shop/web') });
  for (const bytes of [whole, gzipSync(whole)]) {
    const snapshot = await readFile(bytes.subarray(0, bytes.length / 2));
    expect(idsIn(snapshot)).toEqual(GOOD);
    expect(readErrorsIn(snapshot)).toEqual([expect.stringContaining('truncated')]);
  }
});

test('symlinks are not followed, and macOS ._ files are skipped', async () => {
  const outside = directory({ 'pod.yaml': pod('shop/web') });
  const root = directory({ 'good.yaml': good, '._good.yaml': '\0\x05' });
  symlinkSync(join(outside, 'pod.yaml'), join(root, 'file.yaml'));
  symlinkSync(outside, join(root, 'directory'));
  const archive = await tar({ 'good.yaml': good }, { links: { 'file.yaml': join(outside, 'pod.yaml') } });
  for (const snapshot of [await read(root), await readFile(archive)]) {
    expect([idsIn(snapshot), readErrorsIn(snapshot)]).toEqual([GOOD, []]);
  }
});

describe.each(['saved.json', 'saved.json.gz'])('the snapshot %s', (name) => {
  async function saved() {
    const snapshot = await readFile(json(good));
    const path = join(directory({}), name);
    await writeSnapshot(path, snapshot);
    return { snapshot, bytes: readFileSync(path) };
  }

  test('is recognised by its content', async () => {
    const { snapshot, bytes } = await saved();
    expect(await readFile(bytes)).toEqual(snapshot);
    expect(await readPiped(bytes)).toEqual(snapshot);
  });

  test('is refused when truncated', async () => {
    const { bytes } = await saved();
    expect(await refusal(readFile(bytes.subarray(0, -40)))).toContain('truncated');
  });
});
