import { expect, test } from 'vitest';
import { addedBy, ago, object, rule, terminating } from '../snapshot/build.ts';
import {
  account,
  anything,
  argo,
  binding,
  deletedOperator,
  deletionEvents,
  diagnoseAndPlan,
  edit,
  event,
  job,
  lease,
  manages,
  operator,
  podOf,
  polls,
  reads,
  removals,
  server,
  watchCounts,
  widget,
  widgetSnapshot,
  workload,
  written,
} from './builders.ts';

const cases = [
  [
    'on a laptop, known only by its watch',
    [widget({ by: 'widgetd' }), deletedOperator('ops/old', 'widgetd')],
    'unknown possible sign-of-life',
    { servers: [server(2)] },
  ],
  [
    'on a laptop, renewing a Lease',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      lease('default/dev', 'laptop', { by: 'widgetd' }),
    ],
    'unknown possible sign-of-life',
  ],
  [
    'outside the cluster, with a clock that is ten minutes behind',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      lease('default/dev', 'laptop', { by: 'widgetd', skew: 600 }),
    ],
    'unknown possible sign-of-life',
    { moved: ['dev'] },
  ],
  [
    'outside the cluster, with a slow clock and a Lease that is not renewed between two reads',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      lease('default/dev', 'laptop', { by: 'widgetd', skew: 600, renewed: 20, seconds: 137 }),
    ],
    'unknown possible sign-of-life',
  ],
  [
    'in a pod of another cluster, renewing slowly',
    [
      widget({ by: 'widgetd' }),
      lease('ops/lock', podOf('hub/agent'), { by: 'widgetd', renewed: 20, seconds: 137 }),
    ],
    'unknown possible sign-of-life',
  ],
  [
    'inside the control plane, which wrote once, long ago',
    [widget({ by: 'widgetd', wrote: 590 })],
    'unknown possible sign-of-life',
    { servers: [server(1)] },
  ],
  [
    'outside the cluster, and writing after the pod was deleted',
    [widget({ by: 'widgetd', wrote: 500 }), deletedOperator('ops/old', 'widgetd')],
    'unknown possible sign-of-life',
  ],
  [
    'outside the cluster, and writing in the same second as the deletion',
    [widget({ by: 'widgetd', wrote: 600 }), deletedOperator('ops/old', 'widgetd')],
    'unknown possible sign-of-life',
  ],
  [
    'outside the cluster, and posting an event with a clock that is behind',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      event('Widget', 'shop/w-1', 'Draining', 300, {
        lastTimestamp: ago(1000),
        source: { component: 'sync' },
      }),
    ],
    'unknown possible sign-of-life',
  ],
  [
    'on a laptop, while its Deployment is scaled to zero',
    [widget({ by: 'widgetd' }), operator('ops/op', manages, { program: 'widgetd', replicas: 0 })],
    'unknown possible sign-of-life',
    { servers: [server(2)] },
  ],
  [
    'connected to an API server whose metrics were not read',
    [widget({ by: 'widgetd' })],
    'controller-missing possible no-proof',
    { servers: [server(1)], expected: 2 },
  ],
  [
    'connected to the second API server',
    [widget({ by: 'widgetd' })],
    'unknown possible sign-of-life',
    { servers: [server(1), server(1, { control: 0, up: 5000 })] },
  ],
  [
    'the only watcher of a CRD that is under a minute old',
    [widget({ by: 'widgetd' })],
    'controller-missing possible no-proof',
    { servers: [server(1)], crdAge: 20 },
  ],
  [
    'about to reconnect to a server that has just started',
    [widget({ by: 'widgetd' })],
    'controller-missing possible no-proof',
    { servers: [server(1, { up: 10 })] },
  ],
  [
    'watching its own object by name',
    [widget({ by: 'widgetd' })],
    'controller-missing possible watched-by-name',
    { servers: [server(1, { byName: 1 })] },
  ],
  [
    'a User with RBAC for the type',
    [widget({ by: 'widgetd' }), binding('hub', manages, { kind: 'User', name: 'hub' })],
    'controller-missing possible may-run-elsewhere',
    { servers: [server(1)] },
  ],
  [
    'cluster-admin, with a generic field manager',
    [widget({ by: 'manager' }), operator('db/op', anything), lease('db/lock', podOf('db/op'))],
    'unknown possible several-could-be',
  ],
  [
    'cluster-admin, with an unrelated field manager',
    [widget({ by: 'widgetd' }), operator('db/op', anything)],
    'controller-missing possible not-ruled-out',
  ],
  [
    'cluster-admin, and watching',
    [widget({ by: 'widgetd' }), deletedOperator('ops/old', 'widgetd'), operator('db/op', anything)],
    'unknown possible sign-of-life',
    { servers: [server(2)] },
  ],
  [
    'cluster-admin, and scaled to zero',
    [widget({ by: 'widgetd' }), operator('db/op', anything, { replicas: 0 })],
    'controller-missing possible not-ruled-out',
    { servers: [server(1)] },
  ],
  [
    'a successor to a deleted install',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      operator('new/op', manages, { program: 'widgetd', age: 800 }),
    ],
    'unknown possible workload-found',
    { servers: [server(2)] },
  ],
  [
    'a successor under another field manager',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      operator('new/op', manages, { program: 'v2', age: 800 }),
    ],
    'unknown possible workload-found',
    { servers: [server(2)] },
  ],
  [
    'a successor that is cluster-admin',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      operator('new/op', anything, { program: 'v2', age: 800 }),
    ],
    'controller-missing possible not-ruled-out',
  ],
  [
    'a reinstall that still waits for its Lease',
    [
      widget({ by: 'manager' }),
      deletedOperator('ops/old', 'manager', { left: 8 }),
      operator('ops/new', anything, { age: 5 }),
    ],
    'unknown possible several-could-be',
    { servers: [server(1)] },
  ],
  [
    'one shard of two',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      operator('ops/shard', manages, { program: 'widgetd' }),
    ],
    'unknown possible several-could-be',
    { servers: [server(2)] },
  ],
  [
    'a CronJob between runs',
    [widget({ by: 'widgetd' }), operator('ops/sweep', manages, { cron: true })],
    'unknown possible workload-found',
    { servers: [server(1)] },
  ],
  [
    'a CronJob that is cluster-admin',
    [widget({ by: 'widgetd' }), operator('ops/sweep', anything, { cron: true, program: 'widgetd' })],
    'unknown possible workload-found',
    { servers: [server(1)] },
  ],
  [
    'a controller that polls',
    [widget(), operator('ops/poll', [rule('acme.io', ['widgets'], ['get', 'list', 'patch'])])],
    'unknown possible workload-found',
    { servers: [server(1)] },
  ],
  [
    'a ServiceAccount with no pod',
    [widget({ by: 'manager' }), account('infra/widget-controller', manages)],
    'controller-missing possible no-proof',
  ],
  [
    'a workload that acts as a ServiceAccount with no pod',
    [
      widget({ by: 'widgetd' }),
      account('infra/widgets', manages),
      operator('platform/all', reads, { program: 'widgetd' }),
    ],
    'unknown possible acts-as-another',
  ],
  ['anywhere, since only the object is known', [widget()], 'controller-missing possible no-proof'],
  [
    'anywhere, when an unrelated deleted workload had the same generic field manager',
    [
      widget({ by: 'manager' }),
      deletionEvents('other/op'),
      lease('other/1a.example.com', podOf('other/op'), { renewed: 900 }),
    ],
    'controller-missing possible no-proof',
  ],
  [
    'anywhere, when a client of the type is stopped',
    [
      widget({ by: 'widgetd' }),
      operator('tools/sync', [rule('acme.io', ['widgets'], ['get', 'patch'])], { replicas: 0 }),
    ],
    'controller-missing possible no-proof',
  ],
  [
    'stopped, after releasing a Lease whose field manager differs from its program name',
    [
      widget({ by: 'widgetd' }),
      operator('ops/op', manages, { replicas: 0 }),
      lease('ops/lock', '', { by: 'widgetd', renewed: 900 }),
    ],
    'controller-down possible workload-found',
    { servers: [server(1)] },
  ],
  [
    'a kind of workload that stuckctl does not read',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      object('apps/v1', 'ReplicaSet', 'ops/rollout-1'),
    ],
    'controller-missing possible not-ruled-out',
    { servers: [server(1)] },
  ],
  [
    'among workloads that could not be read',
    [widget({ by: 'widgetd' }), deletedOperator('ops/old', 'widgetd')],
    'unknown possible not-readable',
    { servers: [server(1)], unread: ['deployments.apps', 'pods'] },
  ],
  [
    'visible only in a log that could not be read',
    [widget({ by: 'widgetd' }), deletedOperator('ops/old', 'widgetd'), operator('db/op', anything)],
    'controller-missing possible not-ruled-out',
    { failed: ['logs'] },
  ],
  ...[
    ['a CronJob with no link to the finalizer', operator('ci/sweep', anything, { cron: true })],
    [
      'a CronJob whose last run was before the deletion',
      operator('ci/sweep', anything, { cron: true, succeeded: 700 }),
    ],
    [
      'a CronJob whose last run began before the deletion',
      operator('ci/sweep', anything, { cron: true, succeeded: 500 }),
      job('ci/sweep-1', 'sweep', { age: 700, done: true, owner: 'ci/sweep' }),
    ],
    ['a workload that is not allowed to watch', operator('ci/sweep', polls)],
    ['outside the cluster, using a ServiceAccount that cannot watch', account('ci/sweep', polls)],
    ['a Job that currently has no pod', account('ci/sweep', anything), job('ci/sweep', 'sweep')],
    [
      'a pod of an unknown kind of workload, sharing the ServiceAccount of a ruled-out candidate',
      operator('ci/ui', anything),
      workload('ci/sweep', { as: 'ui' }).slice(1),
    ],
  ].map(([name, ...manifests]) => [
    name,
    [widget({ by: 'widgetd' }), ...manifests],
    'controller-missing possible not-ruled-out',
    watchCounts(1),
  ]),
  [
    'a User that is not allowed to watch',
    [widget({ by: 'widgetd' }), binding('hub', polls, { kind: 'User', name: 'hub' })],
    'controller-missing possible may-run-elsewhere',
    watchCounts(1),
  ],
  ...[
    ['outside the cluster, and writing to another object'],
    ['writing to another object after its pod was deleted', deletedOperator('ops/old', 'widgetd')],
    [
      'writing to another object, when its pod was deleted at an unknown time',
      deletionEvents('ops/widgetd').slice(0, 1),
    ],
  ].map(([name, ...manifests]) => [
    name,
    [widget({ by: 'widgetd' }), written('widgetd', 300), ...manifests],
    'unknown possible sign-of-life',
    watchCounts(1),
  ]),
  ...[
    ['hidden by an extra watch on the baseline type', []],
    [
      'hidden by an extra baseline watch, after moving out of the cluster',
      deletedOperator('ops/old', 'widgetd'),
    ],
    [
      'hidden by an extra baseline watch, next to a tool that watches nothing',
      operator('x/y', anything, { image: 'velero/velero:v1' }),
    ],
    [
      'hidden by an extra baseline watch, next to a stopped Argo CD',
      edit(structuredClone(argo).slice(0, -1), 'Deployment', (d) => Object.assign(d.spec, { replicas: 0 })),
    ],
  ].map(([name, manifests]) => [
    name,
    [widget({ by: 'widgetd' }), manifests],
    'controller-missing possible no-proof',
    { servers: [server(2, { control: 2 })] },
  ]),
  [
    'outside the cluster now, and connected to an API server whose metrics were not read',
    [widget({ by: 'widgetd' }), deletedOperator('ops/old', 'widgetd')],
    'controller-missing possible not-all-read',
    { servers: [server(1)], expected: 2 },
  ],
];

test.for(cases)('nothing is changed for a controller that may be %s', ([, manifests, verdict, options]) => {
  expect(diagnoseAndPlan(widgetSnapshot(manifests, options))).toMatchObject({
    verdicts: [verdict],
    changes: [],
  });
});

test('more watches than another custom type has is a sign of life, regardless of the baseline type', () => {
  const other = [
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'gadgets.acme.io'),
    object('acme.io/v1', 'Gadget', 'shop/g-1'),
  ];
  const counts = server(2, { control: 2 });
  counts.types['gadgets.acme.io'] = 1;
  const scene = widgetSnapshot([widget({ by: 'widgetd' }), other, argo], { servers: [counts] });
  expect(diagnoseAndPlan(scene).verdicts).toEqual(['unknown possible sign-of-life']);
});

test.for([
  ['a role for the status', [rule('', ['services', 'services/status'], ['*'])], 'sh'],
  [
    'a role for the status and a different program name',
    [rule('', ['services', 'services/status'], ['*'])],
    'proxy',
  ],
  ['a plain role', [rule('', ['services'], ['*'])], 'sh'],
  ['a wildcard', anything, 'sh'],
])('a second install for a built-in kind is not ruled out, with %s', ([, rules, program]) => {
  const service = terminating(object('v1', 'Service', 'shop/web'), ['acme.io/route'], {
    managedFields: [addedBy('routerd', 'acme.io/route')],
  });
  const first = [service, deletionEvents('one/routerd')];
  expect(removals(widgetSnapshot(first))).toEqual(['web acme.io/route']);
  expect(removals(widgetSnapshot([...first, operator('two/public', rules, { program })]))).toEqual([]);
});

test('on a built-in kind, neither a watch count nor a similar name proves that the controller is missing', () => {
  const stuck = terminating(object('v1', 'ConfigMap', 'shop/c'), ['corp.io/backup']);
  const manifests = [stuck, lease('db/backup-lock', 'job-x2k8p', { renewed: 900_000 })];
  expect(diagnoseAndPlan(widgetSnapshot(manifests, { servers: [server(1)] })).verdicts).toEqual([
    'controller-missing possible no-proof',
  ]);
});
