import { expect, test } from 'vitest';
import { run } from '../cli/run.ts';

test('the teardown order is printed first in CI, and not at all elsewhere', async () => {
  expect((await run(['diagnose', '--demo'])).stdout).not.toContain('teardown');
  const { stdout } = await run(['diagnose', '--demo', '-n', 'cnv', '-omarkdown'], { CI: 'true' });
  expect(/^### .*/m.exec(stdout)[0]).toContain('teardown order');
  expect([...stdout.matchAll(/^kubectl delete (\w+)/gm)].map(([, type]) => type)).toEqual([
    'dataimportcrons',
    'hyperconvergeds',
    'deployments',
  ]);
});
