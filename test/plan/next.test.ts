import { expect, test } from 'vitest';
import { addToLedger, OUTDATED, withResults } from '../../src/plan/ledger.ts';
import { next as nextFor, withEntry } from '../../src/plan/next.ts';
import { planFor } from '../../src/plan/plan.ts';
import { startRun } from '../../src/plan/state.ts';
import { unblockGoal } from '../../src/plan/unblocking.ts';
import { policy } from '../apply/rig.ts';
import { ago, diagnosisOf, object, snapshotOf, terminating } from '../snapshot/build.ts';

const next = (...args) => nextFor(unblockGoal, ...args);
const claim = terminating(object('v1', 'PersistentVolumeClaim', 'shop/data', { spec: { volumeName: 'v' } }), [
  'departed.dev/hold',
]);
const volume = object('v1', 'PersistentVolume', 'v', { spec: { persistentVolumeReclaimPolicy: 'Delete' } });
const stuck = diagnosisOf(snapshotOf([claim, volume]));
const retaining = { ...policy, maxRisk: 'data-loss', retainVolumes: true, force: ['departed.dev/hold'] };
const tried = (entry, result) => withResults(entry, new Map([[entry.step.actions[0], result]]));

/** Plays a round that has no step to apply, and returns the next state and turn. */
function emptyRound(state, observation, now) {
  const [begun, { entries }] = next(state, observation, now);
  expect(entries).toEqual([]);
  return next(begun, observation, now);
}

test.for([
  ['done', { to: 'apply', entry: { id: 2 } }],
  ['skipped', { to: 'apply', entry: { id: 2 } }],
  ['failed', { to: 'report', entry: { id: 2, status: 'cancelled' } }],
])('a finalizer removal is applied only once its PV is retained: %s', ([status, turn]) => {
  const [state] = next(startRun('me', stuck, retaining, 60_000), stuck, 0);
  const [, { entry }] = next(state, stuck, 0);
  expect(entry.step.origin).toBe('retention');
  expect(next(withEntry(state, tried(entry, { status })), stuck, 0)[1]).toMatchObject(turn);
});

test.for([
  ['failed', (entry) => tried(entry, { status: 'failed' }), 3],
  ['was outdated', (entry) => tried(entry, { ...OUTDATED, detail: 'in any words' }), 3],
  ['was skipped', (entry) => tried(entry, { status: 'skipped', detail: OUTDATED.detail }), 1],
  ['was declined', (entry) => ({ ...entry, status: 'declined' }), 1],
])('how often a change that %s is proposed', ([, settle, times]) => {
  const steps = planFor(stuck, retaining).steps.slice(0, 1);
  let ledger = [];
  for (let round = 0; round < 5; round++) ledger = addToLedger(ledger, steps).map(settle);
  expect(ledger).toHaveLength(times);
});

test('no step starts after the timeout', () => {
  const state = { ...startRun('me', stuck, retaining, 60_000), rounds: 1 };
  expect(emptyRound(state, stuck, 60_001)[1]).toEqual({ to: 'end', ending: 'timeout' });
});

function leftBy(liveness, expiresIn) {
  const annotations = { 'stuckctl.io/temporary-other': JSON.stringify({ expiresAt: ago(-expiresIn) }) };
  const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'things.a.dev', {
    metadata: { annotations },
  });
  return { ...diagnosisOf(snapshotOf([crd])), runs: new Map([['other', liveness]]) };
}
const start = (observation) => startRun('me', observation, policy, 60_000);

test("another machine's run is watched until it renews its change", () => {
  const [state, turn] = emptyRound(start(leftBy('unknown', 20)), leftBy('unknown', 20), 0);
  expect(turn.to).toBe('look');
  expect(emptyRound(state, leftBy('unknown', 20), 500)[1].to).toBe('look');
  expect(emptyRound(state, leftBy('unknown', 40), 500)[1].to).toBe('end');
});

test.for([
  ['going', 20, []],
  ['dead', 20, ['leftover']],
  ['unknown', -1, ['leftover']],
])(
  'only a dead or expired run has its temporary change reverted: %s, expires in %i s',
  ([liveness, expiresIn, origins]) => {
    const observation = leftBy(liveness, expiresIn);
    const [, { entries }] = next(start(observation), observation, 0);
    expect(entries.map(({ step }) => step.origin)).toEqual(origins);
  },
);
