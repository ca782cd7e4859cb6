import { expect, test } from 'vitest';
import { run } from '../faults/run.ts';

test('--exit-zero exits with 0 even if a dry run leaves objects stuck', async () => {
  const codeOf = async (...args) => (await run('', ['unblock', ...args])).code;
  expect(await codeOf('--demo', '--dry-run')).toBe(2);
  expect(await codeOf('--demo', '--dry-run', '--exit-zero')).toBe(0);
});

test.for([['pvc'], ['pvc/data', '-A'], [], ['pvc/data', '--reason= ']])(
  'rescue %j is a usage error',
  async (args) => {
    const { code, stderr } = await run('', ['rescue', ...args]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: .*(name|target|empty)/)]);
  },
);
