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

test('but not before a step that they need, nor a removal before what its object waits on', () => {
  const gated = step('gated', 'repair', 'scale', { after: ['risky'] });
  const parent = step('parent', 'skip-cleanup', 'remove-finalizer');
  expect(order(risky, gated, parent, step('free', 'repair', 'scale'))).toEqual([
    'free',
    'risky',
    'gated',
    'parent',
  ]);
});
