import { describe, expect, test } from 'vitest';
import { run } from '../cli/run.ts';
import { scenarios } from '../cluster/scenarios/all.ts';
import { recordingOf } from '../recordings/recording.ts';

const replay = async (command, name, ...args) =>
  JSON.parse(
    (await run([command, '--from', recordingOf(name), '--stuck-after=0s', '-ojson', ...args])).stdout,
  );
const keysIn = ({ causes }) => causes.map(({ key }) => key);

test.for(scenarios)(
  'a cause key of $name is the same in a narrower scope, and selects its cause',
  async ({ name, targets }) => {
    const whole = await replay('diagnose', name);
    expect(keysIn(whole)).toEqual(expect.arrayContaining(keysIn(await replay('diagnose', name, ...targets))));
    for (const cause of whole.causes.slice(0, 1))
      expect((await replay('diagnose', name, `--cause=${cause.key}`)).causes).toEqual([cause]);
  },
);

describe('an object with two causes', () => {
  test('is not listed as unblocked when --cause selects one, and the other cause is named', async () => {
    const { causes } = await replay('diagnose', 'leftover-webhook');
    const [missing, webhook] = ['controller-missing', 'webhook-unavailable'].map((wanted) =>
      causes.find(({ code }) => code === wanted),
    );
    const { notes } = await replay('diagnose', 'leftover-webhook', `--cause=${missing.key}`);
    expect(notes).toEqual([expect.stringContaining(webhook.key)]);
    const { steps } = await replay(
      'unblock',
      'leftover-webhook',
      `--cause=${missing.key}`,
      '--dry-run',
      '--max-risk=skip-cleanup',
    );
    expect(steps).toMatchObject([{ cause: 'controller-missing', frees: [], status: 'held-back' }]);
  });
});

test('a key that matches nothing is never reported as a clean cluster', async () => {
  const { code, stdout } = await run(['diagnose', '--demo', '--cause=000000']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^No such cause was found\..*there are 3 causes/s);
});
