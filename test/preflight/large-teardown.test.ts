import { expect, test } from 'vitest';
import { teardownOf } from '../../src/preflight/teardown.ts';
import { teardownTold } from '../../src/report/teardown.ts';
import { counted, departed, sceneOf, widget } from '../attribution/parts.ts';
import { printed } from '../report/printed.ts';
import { diagnosisOf, object } from '../snapshot/build.ts';

const crowd = Array.from({ length: 300 }, (_, index) => widget({ by: 'widgetd', path: `shop/w-${index}` }));
const diagnosed = (...more) =>
  diagnosisOf(sceneOf([crowd, departed('ops/old', 'widgetd'), ...more], counted(1)));

test('a crowd that is all of its type in a namespace is deleted without names', () => {
  expect(printed(teardownOf(diagnosed())).commands[0]).toBe(
    'kubectl delete widgets.acme.io --all -n shop --wait --timeout=5m',
  );
});

test('beside a live one it is named, and the text tells only the ends of the list', () => {
  const diagnosis = diagnosed(object('acme.io/v1', 'Widget', 'shop/live'));
  const teardown = teardownOf(diagnosis);
  expect(printed(teardown).commands.join()).not.toMatch(/--all|live/);
  expect(teardownTold({ ...diagnosis.report, teardown }).commands.length).toBeLessThan(7);
});
