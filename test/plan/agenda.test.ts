import { expect, test } from 'vitest';
import { safeFirst } from '../../src/plan/agenda.ts';

const step = (key, risk, action, rest) => ({
  key,
  risk,
  actions: [{ do: action }],
  after: [],
  chainEnds: [key],
  frees: [],
  ...rest,
});
const order = (...steps) => safeFirst(steps).map(({ key }) => key);
const risky = step('risky', 'data-loss', 'delete', { frees: ['parent'] });

test('safe steps come first', () => {
  const steps = [risky, step('b', 'skip-cleanup', 'remove-finalizer'), step('a', 'repair', 'wake')];
  expect(order(...steps)).toEqual(['a', 'b', 'risky']);
});

test('a safe step stays behind a step that it needs, and a finalizer removal behind the step that unblocks its object', () => {
  const gated = step('gated', 'repair', 'scale', { after: ['risky'] });
  const parent = step('parent', 'skip-cleanup', 'remove-finalizer');
  expect(order(risky, gated, parent, step('free', 'repair', 'scale'))).toEqual([
    'free',
    'risky',
    'gated',
    'parent',
  ]);
});
