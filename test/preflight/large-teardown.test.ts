import { expect, test } from 'vitest';
import { teardownOf } from '../../src/preflight/teardown.ts';
import { teardownAdvice } from '../../src/report/teardown.ts';
import { deletedOperator, watchCounts, widget, widgetSnapshot } from '../attribution/builders.ts';
import { printed } from '../report/printed.ts';
import { diagnosisOf, object } from '../snapshot/build.ts';

const widgets = Array.from({ length: 300 }, (_, index) => widget({ by: 'widgetd', path: `shop/w-${index}` }));
const diagnosed = (...more) =>
  diagnosisOf(widgetSnapshot([widgets, deletedOperator('ops/old', 'widgetd'), ...more], watchCounts(1)));

test('many objects are deleted with --all if the namespace has no others of their type', () => {
  expect(printed(teardownOf(diagnosed())).commands[0]).toBe(
    'kubectl delete widgets.acme.io --all -n shop --wait --timeout=5m',
  );
});

test('with a live object of the same type they are deleted by name, and the text shortens the list', () => {
  const diagnosis = diagnosed(object('acme.io/v1', 'Widget', 'shop/live'));
  const teardown = teardownOf(diagnosis);
  expect(printed(teardown).commands.join()).not.toMatch(/--all|live/);
  expect(teardownAdvice({ ...diagnosis.report, teardown }).commands.length).toBeLessThan(7);
});
