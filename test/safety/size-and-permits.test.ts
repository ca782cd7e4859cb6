import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { guardedWrite } from '../../src/apply/guarded-write.ts';
import { dryRunPermit } from '../../src/safety/authorize.ts';

test('src/safety/ stays small enough to review in one sitting', () => {
  const folder = new URL('../../src/safety/', import.meta.url);
  const lines = readdirSync(folder).map(
    (file) => readFileSync(new URL(file, folder), 'utf8').split('\n').length - 1,
  );
  expect(lines.reduce((sum, each) => sum + each)).toBeLessThanOrEqual(1500);
});

test.for([
  ['for another object', 'other', true],
  ['of a dry run', 'settings', false],
])('a permit %s allows no write', async ([, name, dryRun]) => {
  const ref = { type: 'configmaps', namespace: 'shop', name: 'settings' };
  const permit = dryRunPermit([{ changes: { ...ref, name } }]);
  await expect(guardedWrite(permit, { dryRun }, ref, {}, () => ({}))).rejects.toThrow('without a permit');
});
