import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { distinctActions } from '../../src/actions/change.ts';
import { lossesOf } from '../../src/safety/footprint.ts';
import { judged, movesIn } from './moves.ts';
import { isBeyondContract, outcomeOf } from './outcome.ts';
import { forAll } from './property.ts';
import { read } from './scan.ts';
import { Tally } from './tally.ts';
import { crowded, MESSAGES, modelOf, SPELLINGS, world } from './worlds.ts';

function checkEveryMove(given, tally, reading) {
  const { scope } = given;
  const first = modelOf(given);
  const moves = movesIn(first);
  const verdicts = read(first, (view) => moves.map((move) => judged(view, move, scope)), reading);
  for (const [position, { actions, replaced }] of moves.entries()) {
    const { goes, risk, print } = verdicts[position];
    // `rescue` refuses a footprint that has more than the recreated object and a PV that it has retained.
    if (isBeyondContract(first, actions) || (replaced && goes.size > 1)) continue;
    const { went, losses, disks, handsOff, overrules, cases } = outcomeOf(modelOf(given), actions, scope);
    const move = JSON.stringify(actions[0]);
    const named = new Set(lossesOf(print, false).map(({ uid }) => uid));
    const faults = [
      ...went.flatMap(({ uid }) => (goes.has(uid) ? [] : `${uid} was deleted without being named`)),
      ...(risk === 'data-loss' ? [] : losses.map(([{ uid }, loss]) => `${uid}: ${loss} at ${risk}`)),
      ...disks.flatMap(({ uid }) => (named.has(uid) ? [] : `${uid} is not named as a loss`)),
      ...(print.handsOff ? [] : handsOff.map(({ uid }) => `${uid} is hands-off`)),
      ...(overrules && risk !== 'data-loss' ? ['it was stopped on purpose'] : []),
    ];
    if (faults.length > 0) expect.fail(`${faults.join(', ')} after ${move}`);
    tally.add(...cases, risk, ...actions.map((action) => action.do));
    if (went.length > 0) tally.add(`${actions[0].do} let something go`);
    if (went.length > 100) tally.add('a crowd went');
  }
}

test('no action deletes an object that its footprint does not name, or loses more than its risk allows', () => {
  const tally = new Tally();
  forAll([world], 330, (given) => checkEveryMove(given, tally, { whole: given.parts.length % 4 > 0 }));
  // Each action has one file, so a new action fails here until the model applies it.
  const kinds = readdirSync(new URL('../../src/actions/kinds', import.meta.url)).map((file) =>
    file.replace('.ts', ''),
  );
  tally.expectAtLeast(1, ['unserve let something go']);
  tally.expectAtLeast(3, [
    ...kinds,
    ...[
      'scale',
      'restart',
      'grant',
      'bypass-webhook',
      'lift',
      'wake',
      'release-owner',
      'recreate-namespace',
      'take-back',
    ].map((kind) => `${kind} let something go`),
    ...['nothing', 'label', ...SPELLINGS, ...MESSAGES].map((by) => `tie by ${by}`),
    ...['owner', 'namespace', 'CRD', 'pod GC', 'provisioner', 'snapshot', 'pruned'].map(
      (by) => `deleted by ${by}`,
    ),
    ...['PersistentVolume', 'VolumeSnapshotContent', 'Database'].map((kind) => `destroyed ${kind}`),
    ...['Namespace', 'CustomResourceDefinition', 'PersistentVolumeClaim'].map((kind) => `collected ${kind}`),
    ...[
      'cleaned up alive',
      'outside the scope',
      'stopped on purpose',
      'hands-off',
      'repair',
      'skip-cleanup',
      'data-loss',
    ],
  ]);
});

test('the footprint covers the last of many similar objects, whose body no sample has read', () => {
  const tally = new Tally();
  for (const size of [12, 60, 110, 520])
    forAll([crowded(size)], size > 500 ? 1 : 2, (given) => checkEveryMove(given, tally));
  tally.expectAtLeast(1, ['a crowd went', 'collected PersistentVolumeClaim']);
});

test('a webhook bypass for more objects than fit in an expression is judged as a bypass for all', () => {
  const [given] = fc.sample(crowded(2001), { seed: 1, numRuns: 1 });
  const guard = { state: 'departed', guards: { kinds: ['Thing'], operations: ['UPDATE'] } };
  const model = modelOf({
    ...given,
    crowd: { ...given.crowd, group: 'alpha.dev' },
    operators: [{ state: 'running' }, guard, { state: 'running' }],
  });
  const [bypass] = movesIn(model).find(({ actions }) => actions[0].do === 'bypass-webhook').actions;
  const members = model.where(({ name }) => name.startsWith('member-'));
  const actions = distinctActions(members.map(({ uid }) => ({ action: { ...bypass, uids: [uid] } })));
  expect(actions).toMatchObject([{ uids: 'all' }]);
  const { goes } = read(model, (view) => judged(view, { actions }), { whole: true });
  const { went } = outcomeOf(model, actions);
  expect(went.length).toBeGreaterThanOrEqual(2000);
  expect(went.filter(({ uid }) => !goes.has(uid))).toEqual([]);
});
