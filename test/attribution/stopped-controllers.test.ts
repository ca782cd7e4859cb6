import { expect, test } from 'vitest';
import { ago, object, rule } from '../snapshot/build.ts';
import {
  account,
  anything,
  binding,
  deletedOperator,
  edit,
  edits,
  lease,
  MONTH,
  manages,
  operator,
  reads,
  removals,
  watchCounts,
  widget,
  widgetSnapshot,
  workload,
} from './builders.ts';

const stopped = { replicas: 0 };
const rollout = (as) =>
  object('apps/v1', 'ReplicaSet', 'ops/agent-1', {
    spec: { replicas: 0, template: { spec: { serviceAccountName: as } } },
  });
const grantedAgo = (seconds, manifests) =>
  edit(manifests, 'ClusterRoleBinding', ({ metadata }) =>
    Object.assign(metadata, { creationTimestamp: ago(seconds) }),
  );
const left = [widget({ by: 'widgetd' }), deletedOperator('ops/old', 'widgetd')];
const byDefault = widget({ by: 'manager' });
const released = lease('ops/1a2b3c4d.acme.io', '', { renewed: 900, seconds: 1 });
const successor = grantedAgo(800, operator('new/op', anything, { ...stopped, program: 'v2' }));
const mayWriteMonitors = (namespace, ...resources) =>
  binding(
    'metrics',
    [rule('monitoring.coreos.com', ['servicemonitors', ...resources], ['watch', 'update'])],
    {
      kind: 'ServiceAccount',
      namespace,
      name: 'op',
    },
  );
const monitor = (finalizers) =>
  object('monitoring.coreos.com/v1', 'ServiceMonitor', 'ops/op', { metadata: { finalizers } });
const byEntryPoint = { ...stopped, command: undefined, name: 'operator', image: 'acme/op:1' };
const patchesByRule = (...verbs) => [
  rule('acme.io', ['widgets'], ['patch', 'update']),
  rule('*', ['*'], verbs),
];
const agent = (desiredNumberScheduled) =>
  object('apps/v1', 'DaemonSet', 'ops/agent', {
    status: { desiredNumberScheduled },
    spec: { template: { spec: { containers: [{ name: 'agent', image: 'agent:1', command: ['/agent'] }] } } },
  });

test.for([
  [
    'has lost its binding',
    [byDefault, workload('ops/op', stopped)],
    [byDefault, workload('ops/op', { ...stopped, program: 'web' })],
  ],
  [
    'has lost its binding and released its Lease',
    [byDefault, released, workload('ops/op', stopped)],
    [byDefault, released, workload('shop/op', stopped)],
  ],
  [
    'has lost its binding, but not a second role',
    [byDefault, workload('ops/op', stopped), mayWriteMonitors('ops')],
    [byDefault, workload('ops/op', stopped), mayWriteMonitors('ops', 'servicemonitors/status')],
  ],
  [
    'has lost its binding, and is started by its entry point',
    [widget({ by: 'kopf' }), workload('ops/widget-operator', byEntryPoint)],
    [widget({ by: 'kopf' }), workload('ops/widget-ui', { ...stopped, program: 'nginx' })],
  ],
  [
    'is a CronJob that has lost its binding',
    [byDefault, workload('ops/op', { cron: true })],
    [byDefault, account('ops/old', manages), workload('ops/op', { cron: true, program: 'backup' })],
  ],
  [
    'was reinstalled in another namespace, without its binding',
    [byDefault, deletedOperator('ops/op', 'manager'), workload('new/op', { ...stopped, age: 700 })],
    [byDefault, deletedOperator('ops/op', 'manager'), workload('new/op', stopped)],
  ],
  [
    'is a DaemonSet in the namespace of its ServiceAccount',
    [byDefault, account('ops/op', manages), agent(3)],
    [byDefault, account('ops/op', manages), agent(0)],
  ],
  [
    'succeeded another, with a wildcard and a second role',
    [left, successor, mayWriteMonitors('new')],
    [left, successor, mayWriteMonitors('new', 'servicemonitors/status')],
  ],
  [
    'can write an API group in which no object has a finalizer',
    [byDefault, workload('ops/op', stopped), mayWriteMonitors('ops'), monitor([])],
    [
      byDefault,
      workload('ops/op', stopped),
      mayWriteMonitors('ops'),
      monitor(['monitoring.coreos.com/cleanup']),
    ],
  ],
  [
    'is named after the kind',
    [byDefault, workload('shop/widget-db', byEntryPoint)],
    [
      byDefault,
      edit([workload('shop/widget-db', byEntryPoint)], 'Deployment', ({ metadata }) =>
        Object.assign(metadata, {
          ownerReferences: [{ apiVersion: 'acme.io/v1', kind: 'Widget', name: 'other', uid: 'other' }],
        }),
      ),
    ],
  ],
  [
    'succeeded another, and polls',
    [
      left,
      operator('new/op', [rule('acme.io', ['widgets'], ['get', 'list', 'patch'])], {
        ...stopped,
        program: 'v2',
      }),
    ],
    [
      left,
      operator('new/op', [rule('acme.io', ['widgets'], ['get', 'patch'])], { ...stopped, program: 'v2' }),
    ],
  ],
  [
    'succeeded another, and watches by a wildcard',
    [left, operator('new/op', patchesByRule('list', 'watch'), { ...stopped, program: 'v2' })],
    [left, operator('new/op', patchesByRule('get'), { ...stopped, program: 'v2' })],
  ],
  [
    'names a ServiceAccount that does not exist',
    [
      byDefault,
      account('ops/op', manages),
      workload('ops/op', { ...stopped, as: 'typo', program: 'sh', name: 'main' }),
    ],
    [
      byDefault,
      account('ops/op', manages),
      workload('shop/op', { ...stopped, as: 'typo', program: 'sh', name: 'main' }),
    ],
  ],
  [
    'succeeded another, with a plain role',
    [left, operator('new/op', edits, { ...stopped, program: 'v2' })],
    [left, operator('new/op', reads, { ...stopped, program: 'sh' })],
  ],
  [
    'succeeded another, with a wildcard that it got later',
    [left, successor],
    [left, grantedAgo(MONTH, operator('new/op', anything, { ...stopped, program: 'sh' }))],
  ],
  [
    'is a bare ReplicaSet with a wildcard',
    [byDefault, account('ops/agent', anything), rollout('agent')],
    [byDefault, account('ops/agent', anything), rollout('web')],
  ],
  [
    'is a CronJob on the image of a general tool',
    [
      byDefault,
      operator('ops/sweep', anything, {
        cron: true,
        program: 'sh',
        name: 'main',
        image: 'argoproj/argocd:v3',
      }),
    ],
    [
      byDefault,
      operator('ops/sweep', anything, {
        ...stopped,
        program: 'sh',
        name: 'main',
        image: 'argoproj/argocd:v3',
      }),
    ],
  ],
])('a stopped controller that %s keeps its finalizer, unlike an unrelated workload', ([, down, twin]) => {
  expect(removals(widgetSnapshot(down, watchCounts(1)))).toEqual([]);
  expect(removals(widgetSnapshot(twin, watchCounts(1)))).toHaveLength(1);
});
