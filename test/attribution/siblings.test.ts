import { describe, expect, test } from 'vitest';
import { planFor } from '../../src/plan/plan.ts';
import * as docks from '../plan/docks-and-cranes.ts';
import { addedBy, ago, diagnosisOf, object, rule, terminating } from '../snapshot/build.ts';
import {
  account,
  anything,
  deletedOperator,
  deletionEvents,
  diagnoseAndPlan,
  edit,
  edits,
  FINALIZER,
  lease,
  manages,
  operator,
  podOf,
  reads,
  removals,
  watchCounts,
  widget,
  widgetSnapshot,
  youngCrdCounts,
} from './builders.ts';

// Projects with several controllers, one of which is deleted or stopped.

const ALL = ['get', 'list', 'watch', 'update', 'patch'];
const ownTypes = rule('core.acme.io', ['gears', 'gears/status'], ALL);
const wholeGroup = rule('acme.io', ['*'], ALL);
const sibling = (rules = [wholeGroup]) => operator('core/gears', [ownTypes, ...rules]);
const deletedController = [
  ...deletionEvents('parts/maker'),
  lease('parts/lock', podOf('parts/maker'), { renewed: 900 }),
];
const line = (kind, name, fields) =>
  JSON.stringify({ ts: ago(30), controllerKind: kind, namespace: 'shop', name, ...fields });
const rulings = ({ causes }) => causes[0].attribution.candidates.map(({ name, rule }) => `${name} ${rule}`);
const named = (snapshot, name) => snapshot.objects.findLast((each) => each.name === name);

/** Labels the Widget CRD with `ofCrd`, and the sibling and its own CRD with `ofSibling`. */
function labelled(ofCrd, ofSibling) {
  const other = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'gears.core.acme.io');
  const scene = widgetSnapshot([widget({ by: 'manager' }), sibling(), other], watchCounts(2));
  named(scene, 'widgets.acme.io').labels = { 'acme.io/part': ofCrd };
  for (const name of ['gears.core.acme.io', 'gears'])
    named(scene, name).labels = { 'acme.io/part': ofSibling };
  return scene;
}

describe('a surviving sibling', () => {
  test.for([
    ['installed-apart', () => labelled('parts', 'core')],
    ['reads-only', () => widgetSnapshot([widget({ by: 'manager' }), sibling(reads)], watchCounts(2))],
    [
      'outlived-controller',
      () => widgetSnapshot([widget({ by: 'manager' }), sibling(), deletedController], watchCounts(2)),
    ],
  ])('is unlikely by rule %s, but still prevents a finalizer removal', ([name, scene]) => {
    const result = diagnoseAndPlan(scene());
    expect(result.verdicts).toEqual(['controller-missing possible not-ruled-out']);
    expect(rulings(result)).toEqual([`gears ${name}`]);
    expect(result.changes).toEqual([]);
  });

  test('is not hidden by a cluster-admin workload with the same default field manager', () => {
    const manifests = [
      widget({ by: 'manager' }),
      sibling(),
      deletedController,
      operator('ops/charts', anything),
    ];
    const { causes, verdicts } = diagnoseAndPlan(widgetSnapshot(manifests, watchCounts(2)));
    expect(verdicts).toEqual(['controller-missing possible not-ruled-out']);
    expect(JSON.stringify(causes[0].evidence)).toContain('ops/charts has RBAC');
  });

  test('prevents a removal that the trace of a deleted controller would otherwise permit', () => {
    const scene = widgetSnapshot(
      [widget({ by: 'manager' }), sibling(), deletedController, account('parts/maker', manages)],
      youngCrdCounts,
    );
    expect(diagnoseAndPlan(scene).causes).toMatchObject([
      { confidence: 'possible', subject: { name: 'maker' } },
    ]);
    expect(removals(scene)).toEqual([]);
  });

  test.for([
    ['no workload was deleted', () => widgetSnapshot([widget({ by: 'manager' }), sibling()], watchCounts(2))],
    ['it has the label of the CRD', () => labelled('core', 'core')],
    ['the labels differ by a version', () => labelled('v1.2', 'v1.3')],
    [
      'its role names the status of the type',
      () => widgetSnapshot([widget({ by: 'manager' }), sibling(manages), deletedController], watchCounts(2)),
    ],
    [
      'the finalizer is named after its own API group',
      () =>
        widgetSnapshot(
          [widget({ by: 'manager', finalizers: ['core.acme.io/hold'] }), sibling(), deletedController],
          watchCounts(2),
        ),
    ],
    [
      'it logs its work on the object',
      () => {
        const logs = { 'core/gears': line('Widget', 'w-1', { level: 'info', msg: 'Reconciling' }) };
        return widgetSnapshot([widget({ by: 'manager' }), sibling(), deletedController], {
          ...watchCounts(2),
          logs,
        });
      },
    ],
  ])('is the controller if %s', ([, scene]) => {
    expect(diagnoseAndPlan(scene()).causes).toMatchObject([
      { subject: { name: 'gears' }, attribution: { rule: 'workload-found' } },
    ]);
  });
});

describe('the only workload that can update the type', () => {
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  const stopped = (...others) =>
    widgetSnapshot(
      [
        { ...widget({ by: 'manager' }), status },
        operator('ops/maker', [ownTypes, ...edits], { replicas: 0 }),
        others,
      ],
      watchCounts(1),
    );

  test('is reported as down even if it cannot write the status, unless another ServiceAccount can', () => {
    expect(diagnoseAndPlan(stopped()).causes).toMatchObject([{ code: 'controller-down' }]);
    expect(rulings(diagnoseAndPlan(stopped(account('parts/maker', manages))))).toContain('maker reads-only');
  });

  test('is not missing because its CRDs come in two releases', () => {
    const release = (name) => ({
      'meta.helm.sh/release-name': name,
      'meta.helm.sh/release-namespace': 'core',
    });
    const other = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'gears.core.acme.io', {
      metadata: { annotations: release('acme') },
    });
    const running = edit(sibling(), 'Deployment', ({ metadata }) => {
      metadata.annotations = release('acme');
    });
    const scene = widgetSnapshot([widget({ by: 'manager' }), running, other], watchCounts(2));
    named(scene, 'widgets.acme.io').annotations = release('more-crds');
    expect(diagnoseAndPlan(scene).causes).toMatchObject([{ attribution: { rule: 'workload-found' } }]);
  });
});

test('a workload that only logs a wait for the object is not its controller, but prevents a removal', () => {
  const gear = terminating(object('core.acme.io/v1', 'Gear', 'shop/g-1'), ['core.acme.io/cleanup']);
  const manifests = [
    widget({ by: 'widgetd' }),
    gear,
    operator('core/gears', anything),
    deletedOperator('parts/maker', 'widgetd'),
  ];
  const logs = { 'core/gears': `${ago(30)} Gear shop/g-1 is waiting for Widget shop/w-1 to be deleted` };
  const scene = widgetSnapshot(manifests, { ...watchCounts(1), logs });
  const cause = diagnoseAndPlan(scene).causes.find(({ finalizers }) => finalizers.includes(FINALIZER));
  expect(cause).toMatchObject({
    code: 'controller-missing',
    confidence: 'possible',
    subject: { name: 'maker' },
  });
  expect(rulings({ causes: [cause] })).toContain('gears only-waits');
  expect(removals(scene)).toEqual([]);
});

test('a workload that logs the error outranks a client with a wildcard for the API group', () => {
  const manifests = [widget(), operator('ui/board', [wholeGroup]), operator('ops/keeper', anything)];
  const logs = {
    'ops/keeper': line('Widget', 'w-1', { level: 'error', msg: 'Reconciler error', error: 'jammed' }),
  };
  const result = diagnoseAndPlan(widgetSnapshot(manifests, { ...watchCounts(3), logs }));
  expect(result.causes).toMatchObject([{ code: 'controller-error', subject: { name: 'keeper' } }]);
  expect(rulings(result)[0]).toBe('keeper more-than-wildcard');
  expect(diagnoseAndPlan(widgetSnapshot(manifests, watchCounts(3))).causes).toMatchObject([
    { subject: { name: 'board' } },
  ]);
});

describe('a write since the deletion, when the type has a webhook', () => {
  const webhook = (apiGroups) =>
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'checks', {
      webhooks: [
        {
          name: 'checks.acme.io',
          failurePolicy: 'Ignore',
          clientConfig: { service: { namespace: 'ops', name: 'checks' } },
          rules: [{ apiGroups, operations: ['CREATE'], resources: ['widgets'] }],
        },
      ],
    });
  const removed = (manifests, counts = watchCounts(1)) =>
    removals(widgetSnapshot([widget({ by: 'widgetd', wrote: 500 }), ...manifests], counts));

  test('may be the last write of an operator whose Service was deleted, and keeps the finalizer', () => {
    const scene = widgetSnapshot(
      [widget({ by: 'widgetd', wrote: 500 }), webhook(['acme.io'])],
      watchCounts(1),
    );
    expect(diagnoseAndPlan(scene).verdicts).toEqual(['controller-missing possible maybe-last-write']);
    expect(removals(scene)).toEqual([]);
  });

  test.for([
    ['the Service exists', [webhook(['acme.io']), object('v1', 'Service', 'ops/checks')]],
    ['the webhook is for other API groups too', [webhook(['*'])]],
    ['something watches the type', [webhook(['acme.io']), operator('ui/board', reads)], watchCounts(2)],
    ['the watch counts prove nothing', [webhook(['acme.io'])], youngCrdCounts],
  ])('keeps the finalizer if %s', ([, manifests, counts]) => {
    expect(removed(manifests, counts)).toEqual([]);
  });
});

describe('an agent whose hub runs outside the cluster', () => {
  const agent = (path, renewed) => lease(path, 'edge-host', { by: 'field-agent', renewed });
  const causesWith = (leases, wrote = { manager: 'field-agent', time: ago(5000) }) =>
    diagnoseAndPlan(widgetSnapshot([widget({ by: 'hubd', others: [wrote] }), leases], watchCounts(2))).causes;

  test('is missing if its Lease has expired, even though agents in other namespaces run', () => {
    expect(causesWith([agent('shop/agent', 4000), agent('depot/agent', 1)])).toMatchObject([
      { code: 'controller-missing', confidence: 'possible', subject: { kind: 'Lease', namespace: 'shop' } },
    ]);
  });

  test.for([
    ['it renews its Lease', [agent('shop/agent', 1), agent('depot/agent', 4000)]],
    ['it has written since its Lease expired', [agent('shop/agent', 9000)]],
    [
      'it has another finalizer',
      [agent('shop/agent', 4000)],
      addedBy('field-agent', 'other.io/x', ago(5000)),
    ],
  ])('is not reported as missing if %s', ([, leases, wrote]) => {
    expect(causesWith(leases, wrote)).toMatchObject([{ code: 'unknown' }]);
  });
});

test.for([
  [1, 'controller-ignoring'],
  [2, 'unknown'],
])('with %i watches on a type whose CRD is terminating, a running controller gets %s', ([open, code]) => {
  const scene = widgetSnapshot(
    [widget({ by: 'manager' }), operator('ops/maker', manages)],
    watchCounts(open),
  );
  named(scene, 'widgets.acme.io').deletionTimestamp = ago(600);
  const cause = diagnoseAndPlan(scene).causes.find(({ finalizers }) => finalizers.includes(FINALIZER));
  expect(cause.code).toBe(code);
  expect(cause.summary.includes('CRD is terminating')).toBe(open === 1);
  expect(diagnoseAndPlan(scene).changes).toEqual([]);
});

test('a retired operator is not scaled up while its successor runs', () => {
  const helm = (name) => ({ 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': 'ops' });
  const gears = rule('core.acme.io', ['gears', 'gears/status'], ['get', 'list', 'watch', 'update']);
  const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'gears.core.acme.io', {
    metadata: { annotations: helm('acme') },
  });
  const next = edit(
    operator('ops/acme-operator', [gears, rule('acme.io', ['*'], ['*'])], { age: 3000 }),
    'Deployment',
    (each) => {
      each.metadata.annotations = helm('acme');
    },
  );
  const scene = widgetSnapshot(
    [widget({ by: 'manager' }), operator('ops/old', manages, { replicas: 0 }), next, crd],
    watchCounts(2),
  );
  scene.objects.find(({ name }) => name === 'widgets.acme.io').annotations = helm('widgets');
  const { steps } = planFor(diagnosisOf(scene), { ...docks.policy, maxRisk: 'repair' });
  expect(steps).toEqual([]);
});
