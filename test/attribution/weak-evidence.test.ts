import { describe, expect, test } from 'vitest';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { rescuePlan } from '../../src/plan/rescue/rescue.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { View } from '../../src/snapshot/view.ts';
import { object, rule } from '../snapshot/build.ts';
import {
  account,
  anything,
  binding,
  deletionEvents,
  diagnoseAndPlan,
  edits,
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

// Weak evidence can change which workload the report names. It must never permit a write.

function rescue(snapshot) {
  const view = new View(snapshot, new ObjectIndex(snapshot.objects), builtInCatalog);
  const ref = { type: 'widgets.acme.io', namespace: 'shop', name: 'w-1' };
  return rescuePlan({ view, unfinished: () => undefined }, [ref]).verdicts[0].result;
}

const webhook = object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'checks', {
  webhooks: [
    {
      name: 'checks.acme.io',
      failurePolicy: 'Ignore',
      clientConfig: { service: { namespace: 'ops', name: 'checks' } },
      rules: [{ apiGroups: ['acme.io'], operations: ['CREATE'], resources: ['widgets'] }],
    },
  ],
});
const left = (lock) => [
  deletionEvents('ops/gizmos'),
  lease(`ops/${lock}`, podOf('ops/gizmos'), { renewed: 300 }),
];
const annotations = { 'meta.helm.sh/release-name': 'all', 'meta.helm.sh/release-namespace': 'platform' };
const gears = rule('core.acme.io', ['gears', 'gears/status'], ['get', 'list', 'watch', 'update']);
const quiet = widget({ by: 'manager' });

const weakEvidence = [
  ['a webhook with no Service', [webhook]],
  ["a deleted workload in the webhook's namespace", [webhook, left('lock')]],
  [
    "another project's deleted workload in the webhook's namespace",
    [webhook, left('1a2b.other.example'), object('other.example/v1', 'Gizmo', 'depot/g')],
  ],
  [
    "a deleted workload in a namespace of the CRD's Helm release",
    [left('lock'), object('v1', 'Namespace', 'ops', { metadata: { annotations } })],
  ],
];

describe.for([
  ['a recent write', [widget({ by: 'widgetd', wrote: 30 })], watchCounts(1)],
  ['a write by a default field manager', [widget({ by: 'manager', wrote: 400 })], watchCounts(1)],
  [
    'a write and a watch',
    [widget({ by: 'widgetd', wrote: 30 }), operator('ui/board', reads, { program: 'board' })],
    watchCounts(2),
  ],
  [
    'a User with the role',
    [quiet, binding('widgets', manages, { kind: 'User', name: 'maker' })],
    watchCounts(1),
  ],
  [
    'a cluster-admin workload that is scaled to zero',
    [quiet, operator('infra/all', anything, { program: 'all', replicas: 0 })],
    watchCounts(1),
  ],
  ['watch counts that prove nothing', [quiet], youngCrdCounts],
])('given %s', ([, manifests, counts]) => {
  function scene(more) {
    const snapshot = widgetSnapshot([...manifests, ...more], counts);
    snapshot.objects.find(({ name }) => name === 'widgets.acme.io').annotations = annotations;
    return snapshot;
  }

  test.for(weakEvidence)('%s permits no removal, and no rescue that was otherwise refused', ([, more]) => {
    expect([removals(scene([])), removals(scene(more))]).toEqual([[], []]);
    expect([rescue(scene([])), 'refused']).toContain(rescue(scene(more)));
  });
});

test("a deleted workload in the webhook's namespace is named, unless it belongs to another project", () => {
  const subjectOf = (more) =>
    diagnoseAndPlan(widgetSnapshot([quiet, ...more], youngCrdCounts)).causes[0].subject.name;
  expect(subjectOf(weakEvidence[1][1])).toBe('gizmos');
  expect(subjectOf(weakEvidence[2][1])).not.toBe('gizmos');
});

test('a stopped, unlikely candidate does not hide a running successor from rescue', () => {
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  const old = operator('ops/old', [gears, ...edits], { replicas: 0 });
  const next = operator('new/platform', anything, { age: 3000 });
  const scene = widgetSnapshot([{ ...quiet, status }, old, next, account('parts/maker', manages)]);
  expect(diagnoseAndPlan(scene).causes[0].attribution.candidates).toContainEqual(
    expect.objectContaining({ name: 'old', rule: 'reads-only' }),
  );
  expect(rescue(scene)).toBe('refused');
});
