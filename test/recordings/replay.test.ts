import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { run } from '../cli/run.ts';
import { scenarios } from '../cluster/scenarios/all.ts';
import { mistakes } from '../diagnosis/verdict.ts';
import { expectationOf, recordingOf } from './recording.ts';

async function replay(name, ...command) {
  const { stdout, stderr } = await run([
    ...command,
    '--from',
    recordingOf(name),
    '--stuck-after=0s',
    '-ojson',
  ]);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

describe.for(scenarios)('the recording of $name', (scenario) => {
  test('reports the expected cause, and none for the healthy twins', async () => {
    expect(mistakes(await replay(scenario.name, 'diagnose'), scenario)).toEqual([]);
  });

  test('matches the pinned causes and plan', async () => {
    const { objects, edges, causes } = await replay(scenario.name, 'diagnose');
    const { steps, manual } = await replay(scenario.name, 'unblock', '--dry-run', '--max-risk=data-loss');
    const pinned = {
      objects: Object.fromEntries(objects.map(({ id, state, causes }) => [id, [state, ...causes].join(' ')])),
      edges: edges.map(({ from, type, to, via }) => `${from} ${type} ${to}${via ? ` (${via})` : ''}`),
      causes: causes.map(({ attribution, ...cause }) => ({ ...cause, rule: attribution?.rule })),
      steps: steps.map(({ targets, goes, disks, unread, ...step }) => ({
        ...step,
        frees: step.frees.map(({ id }) => id),
        goes: goes.map(({ id, as }) => `${id} ${as}`),
        ...(disks.length + unread.length > 0 && { disks, unread }),
      })),
      manual: manual.map(({ id }) => id),
    };
    await expect(dump(pinned, { lineWidth: -1 })).toMatchFileSnapshot(expectationOf(scenario.name));
  });
});
