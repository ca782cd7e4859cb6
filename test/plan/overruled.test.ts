import { expect, test } from 'vitest';
import { everything } from '../../src/diagnosis/scope.ts';
import { planFor } from '../../src/plan/plan.ts';
import { SavedSteps, savedStepsOf } from '../../src/plan/saved.ts';
import {
  anything,
  FINALIZER,
  manages,
  operator,
  watchCounts,
  widget,
  widgetSnapshot,
} from '../attribution/builders.ts';
import { ago, diagnosisOf } from '../snapshot/build.ts';

const policy = {
  maxRisk: 'skip-cleanup',
  force: [FINALIZER],
  retainVolumes: false,
  grants: false,
  actOnGuesses: true,
};

/** Saves a plan in the `before` cluster, applies it in `after`, and returns why each step is held back. */
function refusals(before, after, query) {
  const first = diagnosisOf(before);
  const saved = new SavedSteps({ steps: savedStepsOf(first.view, planFor(first, policy).steps) });
  const { steps } = planFor(diagnosisOf(after, everything, query), { ...policy, saved });
  return steps.map(({ heldBack }) => heldBack?.reason);
}

const stuck = widget({ by: 'widgetd' });
const missing = widgetSnapshot([stuck], watchCounts(1));
const back = widgetSnapshot(
  [stuck, operator('ops/op', manages, { program: 'widgetd', age: 100 })],
  watchCounts(2),
);
const another = [expect.stringContaining('a different diagnosis')];

test('a forced removal runs if its diagnosis is unchanged, or the controller is now known to be missing', () => {
  expect(refusals(back, back)).toEqual([undefined]);
  expect(refusals(back, missing)).toEqual([undefined]);
});

test('a forced removal is held back if the controller is back, or may be', () => {
  const newcomer = operator('ops/op', anything, { program: 'v2', age: 10 });
  expect(refusals(missing, back)).toEqual(another);
  expect(refusals(missing, widgetSnapshot([stuck, newcomer], watchCounts(1)))).toEqual(another);
});

test('a longer --stuck-after does not hide a controller that is back', () => {
  expect(refusals(missing, back, { stuckAfter: 3_600_000 })).toEqual([
    expect.stringContaining('no longer diagnosed as stuck'),
  ]);
});

test('consent for one object does not cover another', () => {
  const widgets = ['a', 'b'].map((tenant) => widget({ by: 'widgetd', path: `${tenant}/w-${tenant}` }));
  const [a, b] = ['a', 'b'].map((tenant) =>
    operator(`${tenant}/op`, manages, { program: 'widgetd', boundIn: tenant }),
  );
  expect(
    refusals(widgetSnapshot([widgets, a], watchCounts(2)), widgetSnapshot([widgets, a, b], watchCounts(3))),
  ).toEqual(another);
});

test('an object that was not stuck yet may get the same diagnosis as the rest of its step', () => {
  const deleted = (name, seconds) => {
    const each = widget({ by: 'widgetd', path: `shop/${name}` });
    return { ...each, metadata: { ...each.metadata, deletionTimestamp: ago(seconds) } };
  };
  const running = operator('ops/op', manages, { program: 'widgetd' });
  const after = (seconds) =>
    widgetSnapshot([deleted('old', 600 + seconds), deleted('young', 30 + seconds), running], watchCounts(2));
  expect(refusals(after(0), after(120))).toEqual([undefined]);
});
