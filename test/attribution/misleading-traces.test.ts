import { expect, test } from 'vitest';
import { addedBy, ago, object, rule, terminating } from '../snapshot/build.ts';
import {
  account,
  anything,
  binding,
  deletedOperator,
  diagnoseAndPlan,
  edit,
  edits,
  event,
  lease,
  MONTH,
  manages,
  operator,
  podOf,
  removals,
  server,
  watchCounts,
  widget,
  widgetSnapshot,
  workload,
} from './builders.ts';

// Controllers that still exist, next to something that looks like the trace of a deleted controller.

/** A container that is started by the image's ENTRYPOINT, as in most Helm charts. */
const entrypoint = { command: undefined, image: 'acme/operator:1' };
const kopf = { command: ['python', '-m', 'kopf', 'run'], image: 'acme/operator:1' };
const node = (name) => object('v1', 'Node', name);
const crashing = (manifests) =>
  edit(manifests, 'Pod', (pod) => {
    pod.status = {
      phase: 'Running',
      conditions: [{ type: 'Ready', status: 'False' }],
      containerStatuses: [
        { name: 'manager', restartCount: 9, state: { waiting: { reason: 'CrashLoopBackOff' } } },
      ],
    };
  });
const restarted = (manifests) =>
  edit(manifests, 'Pod', (pod) => {
    pod.status.containerStatuses = [
      { name: 'manager', ready: true, restartCount: 1, state: { running: { startedAt: ago(6) } } },
    ];
  });
const staleBinding = (path, rules = manages) => account(path, rules).slice(1);
const velero = (options) => [
  terminating(
    object('velero.io/v1', 'Restore', 'velero/r-1'),
    ['restores.velero.io/external-resources-finalizer'],
    {
      managedFields: [addedBy('velero-server', 'restores.velero.io/external-resources-finalizer')],
    },
  ),
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'restores.velero.io'),
  operator('velero/velero', anything, { program: 'velero', image: 'velero/velero:v1.15', ...options }),
];
const veleroCounts = {
  servers: [{ ...server(1), types: { 'restores.velero.io': 1, 'widgets.acme.io': 1, podtemplates: 1 } }],
};

const before = [widget({ by: 'widgetd' }), deletedOperator('ops/old', 'widgetd')].flat();
const after = { program: 'next', age: 800 };

const cases = [
  ['a successor with no rule for the status', [before, operator('new/next', edits, after)], watchCounts(2)],
  [
    'a successor with no rule for the status, scaled to zero',
    [before, operator('new/next', edits, { ...after, replicas: 0 })],
    watchCounts(1),
  ],
  [
    'a successor that also manages another group',
    [before, operator('new/next', [...anything, rule('other.io', ['things'], ['*'])], after)],
  ],
  [
    'cluster-admin, a month after the old pod was deleted, with a finalizer from the manifest',
    [
      widget(),
      deletedOperator('ops/old', 'manager', { left: MONTH }),
      operator('new/next', anything, { age: MONTH + 3600 }),
    ],
  ],
  [
    'hostNetwork, in a crash loop, with its Node as the Lease holder',
    [
      widget({ by: 'widgetd' }),
      crashing(operator('ops/op', manages, entrypoint)),
      node('ip-10-0-1-23'),
      lease('ops/lock', 'ip-10-0-1-23', { by: 'widgetd', renewed: 900 }),
    ],
    watchCounts(1),
  ],
  [
    'hostNetwork, scaled to zero, with no watch counts',
    [
      widget({ by: 'widgetd' }),
      operator('ops/op', manages, { ...entrypoint, replicas: 0 }),
      node('worker-1'),
      lease('ops/lock', 'worker-1', { by: 'widgetd', renewed: 900 }),
    ],
  ],
  [
    'scaled to zero with its Lease released, while another tenant uninstalled its copy',
    [
      widget({ by: 'widgetd' }),
      operator('shop/op', manages, { ...entrypoint, replicas: 0, boundIn: 'shop' }),
      lease('shop/lock', '', { by: 'widgetd', renewed: 900 }),
      deletedOperator('depot/op', 'widgetd', { boundIn: 'depot' }),
    ],
    watchCounts(1),
  ],
  [
    'outside the cluster, and added the finalizer a month after the old pod was deleted',
    [widget({ by: 'widgetd' }), lease('ops/lock', podOf('ops/old'), { by: 'widgetd', renewed: MONTH })],
  ],
  [
    'Ready and watching with no leader election, a month after the old pod was deleted',
    [
      widget({ by: 'widgetd' }),
      operator('ops/op', manages, entrypoint),
      lease('ops/lock', podOf('ops/old'), { by: 'widgetd', renewed: MONTH }),
    ],
    watchCounts(2),
  ],
  [
    'Ready cluster-admin, a month after the old pod was deleted',
    [
      widget({ by: 'widgetd' }),
      operator('ops/op', anything, entrypoint),
      lease('dev/lock', podOf('dev/old'), { by: 'widgetd', renewed: MONTH }),
    ],
  ],
  [
    'kopf, Ready and watching, next to the stale binding of an earlier install',
    [
      widget({ by: 'kopf' }),
      operator('ops/op', edits, kopf),
      staleBinding('dev/op', [rule('acme.io', ['*'], ['*'])]),
    ],
    watchCounts(2),
  ],
  [
    'kopf as cluster-admin, Ready, next to a stale binding',
    [widget({ by: 'kopf' }), operator('ops/op', anything, kopf), staleBinding('dev/op')],
  ],
  [
    'kopf as cluster-admin, in a crash loop, next to a stale binding',
    [widget({ by: 'kopf' }), crashing(operator('ops/op', anything, kopf)), staleBinding('dev/op')],
    watchCounts(1),
  ],
  [
    'a successor, installed before the old one was scaled down and deleted',
    [
      widget({ by: 'widgetd' }),
      account('ops/old', manages),
      event('Deployment', 'ops/old', 'ScalingReplicaSet', 900, {
        message: 'Scaled down replica set old-5d9c7b6f4 from 1 to 0',
      }),
      lease('ops/old-lock', podOf('ops/old'), { by: 'widgetd', renewed: 900 }),
      operator('ops/new', manages, { program: 'v2', age: 1200 }),
      lease('ops/new-lock', podOf('ops/new'), { by: 'v2' }),
    ],
    watchCounts(2),
  ],
  [
    'cluster-admin, container restarted six seconds ago, waits for its own Lease',
    [
      widget({ by: 'manager' }),
      restarted(operator('ops/op', anything)),
      lease('ops/1a2b.example.com', podOf('ops/op'), { renewed: 10, seconds: 137 }),
    ],
    watchCounts(1),
  ],
  [
    'specific role and field manager, container just restarted, next to an old trace',
    [
      widget({ by: 'widgetd' }),
      restarted(operator('ops/op', manages, { program: 'widgetd' })),
      lease('ops/lock', podOf('ops/op'), { by: 'widgetd', renewed: 10, seconds: 137 }),
      lease('dev/lock', podOf('dev/old'), { by: 'widgetd', renewed: 900 }),
    ],
    watchCounts(1),
  ],
  ['Velero scaled to zero, and its own finalizer', velero({ replicas: 0 }), veleroCounts],
  ['Velero in a crash loop, and its own finalizer', crashing(velero()), veleroCounts],
  [
    'in a hub cluster as a User, in a crash loop there',
    [
      widget({ by: 'widgetd' }),
      binding('hub', manages, { kind: 'User', name: 'hub' }),
      lease('kube-system/lock', podOf('hub/agent'), { by: 'widgetd', renewed: 900 }),
    ],
    watchCounts(1),
  ],
  [
    'on a VM as a User, stopped cleanly',
    [
      widget({ by: 'widgetd' }),
      binding('hub', manages, { kind: 'User', name: 'hub' }),
      lease('kube-system/lock', '', { by: 'widgetd', renewed: 900 }),
    ],
    watchCounts(1),
  ],
  [
    'scaled to zero with its binding deleted, last holder of the Lease named after the API group',
    [
      widget({ by: 'manager' }),
      object('v1', 'ServiceAccount', 'ops/op'),
      workload('ops/op', { replicas: 0 }),
      lease('ops/1a2b.acme.io', podOf('ops/op'), { renewed: 900 }),
    ],
    watchCounts(1),
  ],
  [
    'in a crash loop, uses a mounted kubeconfig, last holder of the Lease named after the API group',
    [
      widget({ by: 'manager' }),
      object('v1', 'ServiceAccount', 'ops/op'),
      crashing(workload('ops/op')),
      lease('ops/1a2b.acme.io', podOf('ops/op'), { renewed: 900 }),
    ],
    watchCounts(1),
  ],
  [
    'cluster-admin that can also write ServiceMonitors, five seconds into a reinstall',
    [
      widget({ by: 'kopf' }),
      operator(
        'ops/op',
        [...anything, rule('monitoring.coreos.com', ['servicemonitors'], ['create', 'update'])],
        { ...kopf, age: 5 },
      ),
    ],
    watchCounts(1),
  ],
];

test.for(cases)('the finalizer is kept: %s', ([, manifests, options]) => {
  const scene = widgetSnapshot(manifests, options);
  expect(diagnoseAndPlan(scene).causes).not.toEqual([]);
  expect(removals(scene)).toEqual([]);
});
