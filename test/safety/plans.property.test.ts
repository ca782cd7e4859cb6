import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diagnose } from '../../src/diagnosis/diagnose.ts';
import { risks } from '../../src/model/risk.ts';
import { planFor } from '../../src/plan/plan.ts';
import { SavedSteps, savedStepsOf } from '../../src/plan/saved.ts';
import { additions, extend } from './additions.ts';
import { CLAIM_PROTECTION, finalizerOf } from './model.ts';
import { isBeyondContract, outcomeOf } from './outcome.ts';
import { forAll } from './property.ts';
import { read, scopeFor } from './scan.ts';
import { Tally } from './tally.ts';
import { crowded, GROUPS, modelOf, world } from './worlds.ts';

const policy = fc.record({
  maxRisk: fc.constantFrom(...risks, 'data-loss'),
  retainVolumes: fc.boolean(),
  force: fc.oneof(
    fc.constant([]),
    fc.subarray([...GROUPS.map(finalizerOf), 'orphan', 'foregroundDeletion', CLAIM_PROTECTION], {
      maxLength: 2,
    }),
  ),
  grants: fc.constant(true),
  actOnGuesses: fc.constant(true),
});

function planned(model, scope, allowed, reading = { whole: true }) {
  const judge = (view) => {
    const diagnosis = diagnose(view, { scope: scopeFor(scope), stuckAfter: 60_000 });
    return { view, report: diagnosis.report, steps: planFor(diagnosis, allowed).steps };
  };
  return read(model, judge, reading);
}

const allowedAmong = (steps) => steps.filter(({ heldBack }) => !heldBack);

/** Checks each step. A step may finish a deletion that an earlier step began, so the named objects accumulate. */
function checkPlan(given, allowed, tally, reading) {
  const { scope } = given;
  const model = modelOf(given);
  const [named, lost] = [new Map(), new Set()];
  for (const { goes, risk, actions, summary } of allowedAmong(
    planned(model, scope, allowed, reading).steps,
  )) {
    if (isBeyondContract(model, actions)) return;
    for (const each of goes) {
      named.set(each.uid, each);
      if (risk === 'data-loss') lost.add(each.uid);
    }
    const { went, losses, disks, handsOff, overrules, cases } = outcomeOf(model, actions, scope);
    const isElsewhere = ({ namespace }) => scope && namespace && namespace !== scope;
    const faults = [
      ...went.flatMap(({ uid }) => (named.has(uid) ? [] : `${uid} was deleted without being named`)),
      ...went.flatMap((each) =>
        isElsewhere(each) && !named.get(each.uid)?.outsideScope ? `${each.uid} is not marked as outside` : [],
      ),
      ...losses.flatMap(([{ uid }, loss]) => (lost.has(uid) ? [] : `${uid}: ${loss} at ${risk}`)),
      ...(allowed.retainVolumes ? disks.map(({ uid }) => `${uid} was not retained`) : []),
      ...handsOff.map(({ uid }) => `${uid} is hands-off`),
      ...(overrules && risk !== 'data-loss' ? ['it was stopped on purpose'] : []),
    ];
    if (faults.length > 0) expect.fail(`${faults.join(', ')} after "${summary}"`);
    tally.add(...cases, risk, ...actions.map((action) => action.do));
    if (went.length > 100) tally.add('a crowd went');
  }
}

test('no plan deletes an object that it did not name, or loses more than its risk allows', () => {
  const tally = new Tally();
  forAll([world, policy], 130, (given, allowed) => checkPlan(given, allowed, tally));
  tally.expectAtLeast(2, [
    ...[
      'scale',
      'grant',
      'bypass-webhook',
      'wake',
      'retain',
      'remove-finalizer',
      'delete',
      'take-back',
      'lift',
    ],
    ...['destroyed PersistentVolume', 'collected PersistentVolumeClaim', ...risks],
  ]);
});

test('a plan names every deletion among many similar objects too', () => {
  const tally = new Tally();
  const anything = policy.map((each) => ({ ...each, maxRisk: 'data-loss' }));
  for (const [size, runs] of [
    [25, 3],
    [110, 3],
    [520, 1],
  ])
    forAll([crowded(size), anything], runs, (given, allowed) => checkPlan(given, allowed, tally, {}));
  tally.expectAtLeast(1, ['a crowd went']);
});

test('a saved plan runs nothing outside itself, whatever has been added since', () => {
  const tally = new Tally();
  forAll([world, policy, additions], 50, (given, allowed, added) => {
    const model = modelOf(given);
    const before = planned(model, given.scope, allowed);
    const steps = JSON.parse(JSON.stringify(savedStepsOf(before.view, before.steps)));
    extend(model, added).settle();
    const now = planned(model, given.scope, { ...allowed, saved: new SavedSteps({ steps }) }).steps;
    const goes = new Set(steps.flatMap((step) => step.goes.map(({ uid }) => uid)));
    const lost = new Set(
      steps.flatMap((step) => (step.risk === 'data-loss' ? step.goes.map(({ uid }) => uid) : [])),
    );
    const writes = steps.flatMap(({ changes }) =>
      changes.map(({ action, target }) => `${action} ${target?.uid}`),
    );
    for (const { actions } of allowedAmong(now)) {
      if (isBeyondContract(model, actions)) return;
      for (const action of actions) expect(writes).toContain(`${action.do} ${action.target?.uid}`);
      const { went, losses } = outcomeOf(model, actions, given.scope);
      expect(went.flatMap(({ uid }) => (goes.has(uid) ? [] : uid))).toEqual([]);
      expect(losses.flatMap(([{ uid }]) => (lost.has(uid) ? [] : uid))).toEqual([]);
      tally.add('ran');
    }
    if (now.some(({ heldBack }) => heldBack?.reason.includes('has grown'))) tally.add('grown');
  });
  tally.expectAtLeast(1, ['ran', 'grown']);
});

test('every disk that is destroyed when all deletions finish was reported as at risk', () => {
  const tally = new Tally();
  forAll([world], 50, (given) => {
    // The report does not cover a deletion that has not begun, or one where only the disk is left.
    const operators = given.operators.map((each) => ({ ...each, guards: undefined, converts: undefined }));
    const model = modelOf({ ...given, operators, storage: ['running', given.storage[1]] });
    const { report } = planned(model, undefined, { maxRisk: 'repair', force: [] });
    const before = new Set(model.destroyed);
    for (const each of model.operators) Object.assign(each, { state: 'running', denied: undefined });
    model.orphans = true;
    model.settle();
    const gone = [...model.destroyed].flatMap((each) => (each.policy && !before.has(each) ? each.name : []));
    expect(report.disksAtRisk.map(({ volume }) => volume)).toEqual(expect.arrayContaining(gone));
    if (gone.length > 0) tally.add('destroyed');
  });
  tally.expectAtLeast(3, ['destroyed']);
});
