import { expect, test } from 'vitest';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { planFor } from '../../src/plan/plan.ts';
import { ago, diagnosisOf, object, snapshotOf, terminating } from '../snapshot/build.ts';
import { disk, dock, FINALIZER, finalizerRemovalsIn, operators, policy, under } from './docks-and-cranes.ts';

const craneAt = (path) => terminating(object('cranes.example.com/v1', 'Crane', path), [FINALIZER]);
const saying = (message) => ({
  status: {
    conditions: [
      { type: 'Ready', status: 'False', reason: 'Deleting', message, lastTransitionTime: ago(10) },
    ],
  },
});
const labelled = (namespace) => ({
  labels: { 'docks.example.com/source-name': 'one', 'docks.example.com/source-namespace': namespace },
});

function risksOf(manifests, { line, scope }) {
  const snapshot = snapshotOf([...operators, ...manifests], { logs: line && { 'dock-system/docks': line } });
  return finalizerRemovalsIn(planFor(diagnosisOf(snapshot, scope), policy)).map(({ risk }) => risk);
}

test.for([
  ['waiting for Crane primary to be deleted', 'data-loss'],
  ['waiting for the primary to step down', 'skip-cleanup'],
])(
  'a recently deleted owner of a disk, whose log line omits its own kind and says "%s", makes a removal %s',
  ([text, risk]) => {
    const pier = dock('bank/pier', { deletionTimestamp: ago(20) });
    const time = ago(5).replace('T', ' ').replace('.000Z', ',000');
    const line = `[${time}] kopf.objects [INFO    ] [bank/pier] ${text}`;
    expect(risksOf([craneAt('primary'), pier, ...disk('bank', under(pier))], { line })).toEqual([risk]);
  },
);

test.for([
  ['labels', [labelled('shop')], [labelled('bank')]],
  ['a message', [{}, saying('waiting for "one" in namespace "shop"')], [{}, saying('waiting for one more')]],
  [
    'a message that gives no other kind',
    [{}, saying('deleting one in namespace shop')],
    [{}, saying('deleting Dock one in namespace shop')],
  ],
])(
  'an object outside the scope waits for the Crane if it gives the name and namespace in %s',
  ([, waiter, twin]) => {
    const scope = scopeOf(['crane/one'], { namespace: 'shop' });
    const beside = (parts) => risksOf([craneAt('shop/one'), dock('shop/pier', ...parts)], { scope });
    expect([beside(waiter), beside(twin)]).toEqual([['data-loss'], ['skip-cleanup']]);
  },
);
