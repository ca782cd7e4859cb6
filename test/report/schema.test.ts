import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { causes } from '../../src/causes/registry.ts';
import { printed } from './printed.ts';
import { cause, clean, shop } from './samples.ts';
import { expectValidReport } from './schema.ts';

test('the schema lists exactly the cause codes', async () => {
  const path = new URL('../../docs/report.schema.json', import.meta.url);
  const codes = causes.map(({ code }) => `\n            "${code}"`).join();
  const listed = readFileSync(path, 'utf8').replace(
    /("code": \{\s*"enum": \[)[^\]]*?(\s*\])/,
    `$1${codes}$2`,
  );
  expect(listed).toContain(codes);
  await expect(listed).toMatchFileSnapshot(fileURLToPath(path));
});

test('reports are valid, parsed or as text', () => {
  expectValidReport(clean);
  expectValidReport(JSON.stringify(printed(shop)));
});

test('a later release may add keys anywhere', () => {
  const extend = (_key: string, value: unknown): unknown =>
    value?.constructor === Object ? { ...value, addedLater: 1 } : value;
  expectValidReport(JSON.stringify(printed(shop), extend));
});

test.each([
  ['another version', { schemaVersion: 2 }],
  ['no coverage', { coverage: undefined }],
  ['a code that does not exist', { causes: [{ ...cause([]), code: 'gremlins' }] }],
  ['a remedy with no risk', { causes: [{ ...cause([]), remedies: [{ summary: '', automatic: true }] }] }],
])('a report with %s is invalid', (_name, change) => {
  expect(() => expectValidReport({ ...shop, ...change })).toThrow('report.schema.json');
});
