import { expect, test } from 'vitest';
import { addedBy, ago, diagnosisOf } from '../snapshot/build.ts';
import {
  account,
  anything,
  argo,
  binding,
  deletedOperator,
  deletionEvents,
  diagnoseAndPlan,
  edits,
  event,
  FINALIZER,
  job,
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
  written,
  youngCrdCounts,
} from './builders.ts';

const cases = [
  [
    'the controller left no trace, and nothing watches the type',
    [widget()],
    'controller-missing confirmed unwatched',
    { servers: [server(1)] },
  ],
  [
    'only Argo CD watches, as it does every type',
    [widget(), argo],
    'controller-missing likely only-general-watchers',
    { servers: [server(2, { control: 2 })] },
  ],
  [
    'neither of two API servers has a watcher',
    [widget()],
    'controller-missing confirmed unwatched',
    { servers: [server(1), server(0, { control: 0, up: 5000 })] },
  ],
  [
    "the controller's expired Lease has the finalizer's field manager",
    [widget({ by: 'widgetd' }), lease('ops/lock', podOf('ops/op'), { by: 'widgetd', renewed: 900 })],
    'controller-missing likely departed',
  ],
  [
    "a deleted Deployment was named after the finalizer's field manager",
    [widget({ by: 'widgetd' }), deletionEvents('ops/widgetd')],
    'controller-missing likely departed',
  ],
  [
    'an expired Lease is named after the API group',
    [widget({ by: 'manager' }), lease('ops/1a2b.acme.io', podOf('ops/op'), { renewed: 900 })],
    'controller-missing likely departed',
  ],
  [
    'the controller had a generic field manager, and its role remains',
    [widget({ by: 'manager' }), deletedOperator('ops/old', 'manager')],
    'controller-missing likely departed',
  ],
  [
    "the controller's binding outlived its ServiceAccount",
    [widget({ by: 'manager' }), account('ops/op', manages).slice(1)],
    'controller-missing likely departed',
  ],
  [
    "the deleted controller's Lease has not yet expired",
    [widget({ by: 'widgetd' }), deletedOperator('ops/old', 'widgetd', { left: 5, seconds: 137 })],
    'controller-missing likely departed',
  ],
  [
    "the controller's clock was ahead, so that its Lease looks current",
    [
      widget({ by: 'widgetd' }),
      lease('ops/lock', podOf('ops/op'), { by: 'widgetd', renewed: 900, skew: -1000 }),
    ],
    'controller-missing likely departed',
  ],
  [
    "the controller wrote after the object's deletion, but before its own",
    [widget({ by: 'widgetd', wrote: 500 }), deletedOperator('ops/old', 'widgetd', { left: 400 })],
    'controller-missing likely departed',
  ],
  [
    'a sibling shares its ServiceAccount',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      workload('ops/hook', { as: 'old', program: 'hook' }),
    ],
    'controller-missing likely departed',
    { servers: [server(2)] },
  ],
  [
    'a sibling shares its binary',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      workload('ops/hook', { as: 'old', program: 'widgetd' }),
    ],
    'controller-missing confirmed unwatched',
    { servers: [server(1)] },
  ],
  [
    'a sibling shares its permissions',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      operator('ops/ui', manages, { program: 'ui' }),
    ],
    'controller-missing likely departed',
  ],
  [
    'a client of the type runs',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      operator('apps/client', edits, { program: 'client', age: 5000 }),
    ],
    'controller-missing likely departed',
    { servers: [server(2)] },
  ],
  [
    'a monitor watches the type',
    [widget({ by: 'widgetd' }), deletedOperator('ops/old', 'widgetd'), operator('monitoring/state', reads)],
    'controller-missing likely departed',
    { servers: [server(2)] },
  ],
  [
    "a wildcard workload's name shares a word with the kind",
    [widget({ by: 'widgetd' }), operator('ops/widget-backup', anything)],
    'controller-missing confirmed unwatched',
    { servers: [server(1)] },
  ],
  [
    "a wildcard workload's name shares a word with the kind, and the watch count proves nothing",
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      operator('ops/widget-backup', anything),
    ],
    'controller-missing likely departed',
  ],
  [
    'a general tool was installed since',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      operator('x/y', anything, { image: 'mirror.example/velero/velero:v1', age: 100 }),
    ],
    'controller-missing likely departed',
  ],
  [
    'a Group of people has RBAC for the type',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      binding('devs', edits, { kind: 'Group', name: 'devs' }),
    ],
    'controller-missing likely departed',
  ],
  [
    'an unrelated workload renews a Lease with a similar name',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      operator('ops/shop', []),
      lease('ops/widgetd-lock', podOf('ops/shop')),
    ],
    'controller-missing likely departed',
  ],
  [
    'the shard of another namespace runs',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('shop/old', 'widgetd', { boundIn: 'shop' }),
      operator('depot/op', manages, { program: 'widgetd', boundIn: 'depot' }),
    ],
    'controller-missing likely departed',
    { servers: [server(2)] },
  ],
  [
    'a kubectl delete still waits',
    [widget({ by: 'widgetd' }), deletedOperator('ops/old', 'widgetd')],
    'controller-missing likely departed',
    { servers: [server(1, { byName: 1 })] },
  ],
  [
    'a CronJob that is cluster-admin has run since the deletion',
    [
      widget({ by: 'widgetd' }),
      operator('ci/backup', anything, { cron: true, succeeded: 100 }),
      job('ci/backup-1', 'backup', { age: 200, done: true, owner: 'ci/backup' }),
    ],
    'controller-missing confirmed unwatched',
    { servers: [server(1)] },
  ],
  [
    'a cluster-admin CronJob has never run, and the controller left a trace',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      operator('ci/backup', anything, { cron: true }),
    ],
    'controller-missing confirmed unwatched',
    { servers: [server(1)] },
  ],
  [
    'a Job has finished',
    [widget({ by: 'widgetd' }), account('ci/setup', anything), job('ci/setup', 'setup', { done: true })],
    'controller-missing confirmed unwatched',
    { servers: [server(1)] },
  ],
  [
    "the controller wrote to another object after this one's deletion, but before its own",
    [
      widget({ by: 'widgetd' }),
      written('widgetd', 500),
      deletedOperator('ops/old', 'widgetd', { left: 400 }),
    ],
    'controller-missing likely departed',
  ],
  [
    'other clients write to other objects',
    [widget({ by: 'widgetd' }), written('kubectl-edit', 5)],
    'controller-missing confirmed unwatched',
    { servers: [server(1)] },
  ],
];

test.for(cases)('the finalizer is removed if %s', ([, manifests, verdict, options = youngCrdCounts]) => {
  const scene = widgetSnapshot(manifests, options);
  expect(diagnoseAndPlan(scene).verdicts).toEqual([verdict]);
  expect(removals(scene)).toEqual([`w-1 ${FINALIZER}`]);
  // A user who cannot read /metrics removes nothing.
  expect(removals(widgetSnapshot(manifests))).toEqual([]);
});

test("of two finalizers on one object, only the deleted operator's is removed", () => {
  const both = widget({
    by: 'backupd',
    finalizers: ['acme.io/backup', FINALIZER],
    others: [addedBy('widgetd', FINALIZER, ago(5))],
  });
  const manifests = [
    both,
    deletedOperator('ops/old', 'backupd'),
    operator('ops/op', manages, { program: 'widgetd' }),
  ];
  expect(removals(widgetSnapshot(manifests, { servers: [server(2)] }))).toEqual(['w-1 acme.io/backup']);
});

test('a user who cannot count watches is shown the controller, and the permission to ask for', () => {
  const [cause] = diagnoseAndPlan(
    widgetSnapshot([widget({ by: 'widgetd' }), deletedOperator('ops/old', 'widgetd')]),
  ).causes;
  expect(cause).toMatchObject({
    code: 'controller-missing',
    confidence: 'possible',
    subject: { name: 'old' },
  });
  expect(cause.evidence[0].text).toContain('nonResourceURL /metrics');
});

test('an operator that was down for a long time counts as missing only since its pod was deleted', () => {
  const manifests = [
    widget({ by: 'widgetd' }),
    lease('ops/lock', podOf('ops/op'), { by: 'widgetd', renewed: 7200 }),
    event('Pod', `ops/${podOf('ops/op')}`, 'BackOff', 3),
  ];
  const [{ finding }] = diagnosisOf(widgetSnapshot(manifests, youngCrdCounts)).graph.blockages;
  expect(finding).toMatchObject({ confidence: 'likely', goneSince: ago(3) });
});

test('an agent that is limited by resourceNames handles only its own object', () => {
  const limited = [{ ...manages[0], verbs: ['get', 'patch'], resourceNames: ['w-2'] }];
  const manifests = [widget(), widget({ path: 'shop/w-2' }), operator('shop/agent', limited)];
  expect(removals(widgetSnapshot(manifests, { servers: [server(1)] }))).toEqual([`w-1 ${FINALIZER}`]);
});
