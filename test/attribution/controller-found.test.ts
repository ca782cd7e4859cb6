import { expect, test } from 'vitest';
import { ago } from '../snapshot/build.ts';
import {
  anything,
  diagnoseAndPlan,
  lease,
  manages,
  operator,
  podOf,
  reads,
  removals,
  server,
  widget,
  widgetSnapshot,
  workload,
} from './builders.ts';

const failure = (seconds, name = 'w-1') =>
  `${ago(seconds)} level=error msg="bucket is not empty" widget=shop/${name}`;

const cases = [
  ['running', [widget(), operator('ops/op', manages)], 'unknown possible workload-found'],
  [
    'at zero replicas',
    [widget(), operator('ops/op', manages, { replicas: 0 })],
    'controller-down confirmed workload-found',
    { servers: [server(1)] },
  ],
  [
    'at zero replicas, next to a running sibling',
    [
      widget({ by: 'widgetd' }),
      operator('ops/op', manages, { program: 'widgetd', replicas: 0 }),
      workload('ops/hook', { as: 'op', program: 'hook' }),
    ],
    'controller-down confirmed workload-found',
    { servers: [server(2)] },
  ],
  [
    'retired, next to a successor',
    [
      widget({ by: 'widgetd' }),
      operator('ops/op', manages, { program: 'widgetd', replicas: 0 }),
      operator('new/op', manages, { age: 800 }),
    ],
    'controller-down possible workload-found',
    { servers: [server(2)] },
  ],
  [
    'without its permission to update',
    [widget(), operator('ops/op', reads), lease('ops/1a2b.acme.io', podOf('ops/op'))],
    'rbac-gap likely workload-found',
  ],
  [
    'with a Lease in another namespace, and a suffix on its holder',
    [
      widget({ by: 'widgetd' }),
      operator('ops/op', anything),
      lease('kube-system/lock', `${podOf('ops/op')}-external`, { by: 'widgetd' }),
    ],
    'unknown possible workload-found',
  ],
  [
    'renewing its Lease with a clock that is behind',
    [widget(), operator('ops/op', manages), lease('ops/leader', podOf('ops/op'), { skew: 600 })],
    'unknown possible workload-found',
    { moved: ['leader'] },
  ],
  [
    'hung, with a clock that is ahead',
    [
      widget(),
      operator('ops/op', manages),
      lease('ops/leader', podOf('ops/op'), { renewed: 100, skew: -600 }),
    ],
    'controller-down confirmed workload-found',
  ],
  [
    'with an expired Lease that is not for leader election',
    [widget(), operator('ops/op', manages), lease('ops/migration-lock', podOf('ops/op'), { renewed: 900 })],
    'unknown possible workload-found',
  ],
  [
    'watching another namespace',
    [widget(), operator('ops/op', manages, { env: [{ name: 'WATCH_NAMESPACE', value: 'ops' }] })],
    'controller-ignoring confirmed workload-found',
  ],
  [
    'with a --namespace flag that only names its own namespace',
    [widget(), operator('ops/op', manages, { args: ['--namespace=ops'] })],
    'unknown possible workload-found',
  ],
  [
    'with an error about the object',
    [widget(), operator('ops/op', manages)],
    'controller-error confirmed workload-found',
    { logs: { 'ops/op': failure(5) } },
  ],
  [
    'as cluster-admin, with an error from nearly ten minutes ago',
    [widget(), operator('ops/op', anything)],
    'controller-error confirmed workload-found',
    { logs: { 'ops/op': failure(590) } },
  ],
  [
    'with an error in a log that has no timestamps',
    [widget(), operator('ops/op', manages)],
    'controller-error likely workload-found',
    { logs: { 'ops/op': '[ERROR][shop/w-1] bucket is not empty' } },
  ],
  [
    "with an error about a database's secret",
    [widget(), operator('ops/op', manages)],
    'controller-error confirmed workload-found',
    { logs: { 'ops/op': `${ago(5)} ERROR drop shop/w-1: secret "app-user" does not exist` } },
  ],
  [
    'with an error from before the deletion',
    [widget(), operator('ops/op', manages)],
    'unknown possible workload-found',
    { logs: { 'ops/op': failure(700) } },
  ],
  [
    'with an error about another object',
    [widget(), operator('ops/op', manages)],
    'unknown possible workload-found',
    { logs: { 'ops/op': failure(5, 'w-2') } },
  ],
];

test.for(cases)('a controller is found %s', ([, manifests, verdict, options]) => {
  const scene = widgetSnapshot(manifests, options);
  const { verdicts, causes } = diagnoseAndPlan(scene);
  expect(verdicts).toEqual([verdict]);
  expect(causes[0].subject).toMatchObject({ namespace: 'ops', name: 'op' });
  expect(removals(scene)).toEqual([]);
});
