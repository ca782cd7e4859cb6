import { expect, test } from 'vitest';
import { run } from '../cli/run.ts';
import { recordingOf } from '../recordings/recording.ts';

/** Returns the titles of the fixes that a recording's report prints, in order. */
async function fixTitles(name, ...flags) {
  const { stdout } = await run(['diagnose', '--from', recordingOf(name), '--stuck-after=0s', ...flags]);
  return [...stdout.matchAll(/^ {3}(First|Best fix|Then|Or|And) /gm)].map(([, title]) => title);
}

test('the advice to retain a disk comes before a fix that destroys it', async () => {
  expect(await fixTitles('finished-pod')).toEqual(['First', 'Best fix']);
});

test('an alternative that loses data is shown only with --why', async () => {
  expect(await fixTitles('silent-node')).toEqual(['Best fix']);
  expect(await fixTitles('silent-node', '--why')).toEqual(['Best fix', 'Or']);
});

test('the step that follows a check of the machine is "Then", and is always shown', async () => {
  expect(await fixTitles('orphaned-attachment')).toEqual(['First', 'Best fix', 'Then']);
});

test("the removal of a controller's second finalizer is a part of the alternative", async () => {
  expect(await fixTitles('namespace-finalizers')).toEqual(['Best fix', 'Or', 'And']);
});
