import { expect, test } from 'vitest';
import { commandFor, definitionOf } from '../../src/actions/action.ts';
import { wake } from '../../src/actions/workload.ts';
import { callsOf } from '../../src/model/command.ts';
import { diagnosisOf, object, snapshotOf, terminating } from '../snapshot/build.ts';

test.each([
  ['finalizers.fluxcd.io', 'reconcile.fluxcd.io/requestedAt'],
  ['example.com/cleanup', 'stuckctl.io/woken-at'],
])('an object with finalizer %s is woken with annotation %s', (finalizer, annotation) => {
  const stuck = terminating(object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'shop/web'), [
    finalizer,
  ]);
  const { view } = diagnosisOf(snapshotOf([stuck]));
  const action = wake(view, view.terminating()[0]);
  expect(callsOf(commandFor(action))[0].args.at(-1)[0]).toBe(`${annotation}=`);
  const write = definitionOf(action).request(action, stuck, { stamp: 'now' });
  expect(JSON.stringify(write.body).replaceAll('~1', '/')).toContain(annotation);
});
