import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { formats } from '../../src/report/formats.ts';
import { run, stuckIn } from '../faults/run.ts';

const DEPTH = 10_000;

test.each([
  ['chain', (index) => index - 1],
  ['ring', (index) => (index + DEPTH - 1) % DEPTH],
])('an owner %s 10,000 deep overflows no stack in any format', async (shape, ownerOf) => {
  const link = (index) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    name: `link-${index}`,
    uid: `uid-${index}`,
  });
  const items = Array.from({ length: DEPTH }, (_, index) => {
    const { apiVersion, kind, ...identity } = link(index);
    const metadata = {
      ...identity,
      namespace: 'shop',
      deletionTimestamp: '2020-01-01T00:00:00Z',
      finalizers: [shape === 'chain' && index === DEPTH - 1 ? 'example.com/hold' : 'foregroundDeletion'],
      ownerReferences: ownerOf(index) < 0 ? [] : [{ ...link(ownerOf(index)), blockOwnerDeletion: true }],
    };
    return { apiVersion, kind, metadata };
  });
  const directory = mkdtempSync(join(tmpdir(), 'stuckctl-chain-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const dump = join(directory, 'dump.json');
  writeFileSync(dump, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));

  const reports = formats.map((format) => `--report=${format}=${join(directory, `report.${format}`)}`);
  const { code, stdout, stderr } = await run(undefined, ['diagnose', '--from', dump, '-ojson', ...reports]);
  expect([code, stderr]).toEqual([2, '']);
  expect(stuckIn(JSON.parse(stdout))).toHaveLength(DEPTH);
  expect(JSON.parse(stdout).causes).toHaveLength(1);
});
