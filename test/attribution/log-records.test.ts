import { expect, test } from 'vitest';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { rescuePlan } from '../../src/plan/rescue/rescue.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { View } from '../../src/snapshot/view.ts';
import { addedBy, ago, object, rule, terminating } from '../snapshot/build.ts';
import {
  anything,
  deletedOperator,
  diagnoseAndPlan,
  edit,
  operator,
  removals,
  watchCounts,
  widget,
  widgetSnapshot,
} from './builders.ts';

// A log record is reduced to its message and its error. That must not drop any object that the record names.

function rescue(snapshot) {
  const view = new View(snapshot, new ObjectIndex(snapshot.objects), builtInCatalog);
  const ref = { type: 'widgets.acme.io', namespace: 'shop', name: 'w-1' };
  const { result } = rescuePlan({ view, unfinished: () => undefined }, [ref]).verdicts[0];
  return result;
}
const stamped = (seconds, ...lines) => lines.map((line) => `${ago(seconds)} ${line}`).join('\n');
const klog = (rest) => stamped(10, `I0101 11:59:50.000000       1 cleanup.go:88] ${rest}`);

const LOGS = {
  'a plain record': klog('"Draining backends" widget="shop/w-1"'),
  'a key field': klog('"Deleting stored object" widget="shop/w-1" key="backups/2029.tar"'),
  'a resource field': klog('"Deleting child" widget="shop/w-1" resource="apps/deployments"'),
  'four fields first': klog(
    '"Draining backends" provider="aws" region="eu-west-1" zone="a" phase="drain" widget="shop/w-1"',
  ),
  'a hyphenated key': klog('"Draining backends" widget-key="shop/w-1"'),
  'a list': klog('"Draining backends" widgets=["shop/w-1"]'),
  logfmt: stamped(10, 'level=info msg="draining backends" k8s.object=shop/w-1'),
  'indented, under an old heading': `${stamped(5000, 'Watching widgets')}\n${stamped(10, '  shop/w-1: draining backends')}`,
  'indented, late in a list': stamped(
    10,
    'Reconciling widgets',
    ...Array.from({ length: 60 }, (_, i) => `  depot/item-${i}: up to date`),
    '  shop/w-1: draining backends',
  ),
};
const polling = (log) =>
  widgetSnapshot([widget({ by: 'manager' }), operator('ops/platform', anything)], {
    ...watchCounts(1),
    logs: { 'ops/platform': log },
  });
test.each(Object.keys(LOGS))('a polling controller that logs the object keeps its finalizer: %s', (name) => {
  expect(removals(polling(LOGS[name]))).toEqual([]);
});
test.each(['a plain record', 'a key field'])(
  'a controller that logs the object prevents a rescue: %s',
  (name) => expect(rescue(polling(LOGS[name]))).toBe('refused'),
);
test.each(['a plain record', 'a key field', 'four fields first'])(
  'a controller that logs an object of a built-in kind keeps its finalizer: %s',
  (name) => {
    const all = [rule('', ['services', 'services/status'], ['get', 'list', 'watch', 'update', 'patch'])];
    const service = terminating(object('v1', 'Service', 'shop/w-1'), ['acme.io/cleanup'], {
      managedFields: [addedBy('lb-controller', 'acme.io/cleanup')],
    });
    const old = edit(deletedOperator('ops/lb-controller', 'lb-controller'), 'ClusterRole', (role) => {
      role.rules = all;
    });
    const scene = widgetSnapshot(
      [service, old, operator('infra/platform', anything, { program: 'platformd' })],
      {
        ...watchCounts(1),
        logs: { 'infra/platform': LOGS[name].replace('widget=', 'service=') },
      },
    );
    expect(removals(scene)).toEqual([]);
  },
);

test('a denial in a field other than err still identifies the controller', () => {
  const denial =
    'widgets.acme.io "w-1" is forbidden: User "system:serviceaccount:ops:op" cannot update resource "widgets" in API group "acme.io" in the namespace "shop"';
  const log = klog(`"Could not remove finalizer" widget="shop/w-1" cause=${JSON.stringify(denial)}`);
  const scene = widgetSnapshot([widget({ by: 'manager' }), operator('ops/op', [])], {
    ...watchCounts(1),
    logs: { 'ops/op': log },
  });
  expect(diagnoseAndPlan(scene).causes[0].code).toBe('rbac-gap');
});
