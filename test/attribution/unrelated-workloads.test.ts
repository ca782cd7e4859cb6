import { expect, test } from 'vitest';
import { ago, object, rule } from '../snapshot/build.ts';
import {
  anything,
  deletedOperator,
  diagnoseAndPlan,
  edit,
  edits,
  FINALIZER,
  lease,
  MONTH,
  manages,
  operator,
  podOf,
  reads,
  removals,
  watchCounts,
  widget,
  widgetSnapshot,
  workload,
  youngCrdCounts,
} from './builders.ts';

const denied = (user, verb) =>
  `${ago(20)} level=error msg="Failed to watch: widgets.acme.io is forbidden: User \\"system:serviceaccount:${user}\\" cannot ${verb} resource \\"widgets\\" in API group \\"acme.io\\" at the cluster scope"`;
const helm = { 'meta.helm.sh/release-name': 'old', 'meta.helm.sh/release-namespace': 'ops' };

const cases = [
  [
    'a retired install is scaled to zero, and its successor has no rule for the status',
    [
      widget({ by: 'widgetd' }),
      operator('ops/old', manages, { program: 'widgetd', replicas: 0 }),
      operator('new/next', edits, { program: 'widgetd', age: 3000 }),
    ],
    watchCounts(2),
  ],
  [
    'another kubebuilder operator only reads the type, and the controller is missing',
    [
      widget({ by: 'manager' }),
      operator('apps/other', [...reads, rule('other.io', ['things', 'things/status'], ['*'])]),
      lease('apps/9f.other.io', podOf('apps/other')),
    ],
    watchCounts(2),
  ],
  [
    'a monitor is not allowed to list the type, and the controller is missing',
    [
      widget({ by: 'widgetd' }),
      deletedOperator('ops/old', 'widgetd'),
      operator('monitoring/state', [rule('', ['pods'], ['list'])], { program: 'kube-state-metrics' }),
    ],
    { ...watchCounts(1), logs: { 'monitoring/state': denied('monitoring:state', 'list') } },
  ],
  [
    'a monitor can list but not watch, and the controller is healthy',
    [
      widget({ by: 'manager' }),
      operator('ops/op', manages),
      operator('monitoring/state', [rule('acme.io', ['widgets'], ['get', 'list'])], {
        program: 'kube-state-metrics',
      }),
    ],
    { ...watchCounts(2), logs: { 'monitoring/state': denied('monitoring:state', 'watch') } },
  ],
  [
    'a client is stopped, and the controller is a Ready cluster-admin',
    [
      widget({ by: 'manager' }),
      operator('ops/op', anything),
      lease('ops/lock', podOf('ops/op')),
      operator('tools/ui', edits, { program: 'ui', replicas: 0 }),
    ],
  ],
  [
    'a client is stopped, and the controller is missing',
    [widget({ by: 'manager' }), operator('tools/ui', edits, { program: 'ui', replicas: 0 })],
    watchCounts(1),
  ],
  [
    'the retired release that installed the CRD is scaled to zero, and its successor is the leader',
    [
      widget({ by: 'manager' }),
      edit(operator('ops/old', manages, { replicas: 0, age: MONTH }), 'Deployment', (d) => {
        d.metadata.annotations = helm;
      }),
      operator('new/op', manages),
      lease('new/lock', podOf('new/op')),
    ],
    { ...watchCounts(2), crd: { annotations: helm } },
  ],
  [
    'a retired install has an expired Lease, and its successor has no leader election',
    [
      widget({ by: 'manager' }),
      operator('ops/old', manages, { replicas: 0, age: 2 * MONTH }),
      lease('ops/1a2b.acme.io', podOf('ops/old'), { renewed: MONTH }),
      operator('new/op', manages),
    ],
    watchCounts(2),
  ],
];

test.for(cases)('nothing is scaled up or granted if %s', ([, manifests, { crd, ...options } = {}]) => {
  const scene = widgetSnapshot(manifests, options);
  Object.assign(
    scene.objects.find(({ name }) => name === 'widgets.acme.io'),
    crd,
  );
  const { changes, verdicts } = diagnoseAndPlan(scene);
  expect(verdicts).not.toEqual([]);
  expect(changes.filter((action) => action.do !== 'remove-finalizer')).toEqual([]);
  // These snapshots have no access review. With one, a likely or confirmed rbac-gap would get a grant.
  expect(verdicts.join()).not.toMatch(/rbac-gap (likely|confirmed)/);
});

const harmless = [
  [
    'an unrelated cluster-admin CronJob that has run since the deletion',
    [
      widget({ by: 'widgetd' }),
      operator('ci/backup', anything, { program: 'etcdctl', cron: true, succeeded: 60 }),
    ],
    watchCounts(1),
  ],
  [
    'an unrelated cluster-admin kubebuilder operator with the same generic field manager',
    [
      widget({ by: 'manager' }),
      deletedOperator('ops/old', 'manager'),
      operator('db/op', anything),
      lease('db/9f.other.io', podOf('db/op')),
      object('db.other.io/v1', 'Thing', 'db/t'),
    ],
    youngCrdCounts,
  ],
  [
    'a client that is another kubebuilder operator',
    [
      widget({ by: 'manager' }),
      deletedOperator('ops/old', 'manager'),
      operator('apps/other', [...edits, rule('other.io', ['things', 'things/status'], ['*'])]),
      lease('apps/9f.other.io', podOf('apps/other')),
    ],
    watchCounts(2),
  ],
];

test.for(harmless)('the finalizer is removed despite %s', ([, manifests, options]) => {
  expect(removals(widgetSnapshot(manifests, options))).toEqual([`w-1 ${FINALIZER}`]);
});

test("a newer workload that shares the install's role is not mistaken for a successor", () => {
  const manifests = [
    widget({ by: 'widgetd' }),
    deletedOperator('ops/old', 'widgetd'),
    object('v1', 'ServiceAccount', 'ops/mailer'),
    workload('ops/mailer', { program: 'mailerd', age: 800 }),
    lease('ops/mailer-lock', podOf('ops/mailer'), { by: 'mailerd' }),
  ];
  const shared = manifests.flat().find(({ kind }) => kind === 'ClusterRoleBinding');
  shared.subjects.push({ kind: 'ServiceAccount', namespace: 'ops', name: 'mailer' });
  expect(diagnoseAndPlan(widgetSnapshot(manifests, watchCounts(2)))).toMatchObject({
    verdicts: ['unknown possible several-could-be'],
    changes: [],
  });
});
