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
  counted,
  deleted,
  early,
  edits,
  judge,
  lease,
  manages,
  operator,
  podOf,
  reads,
  removals,
  sceneOf,
  widget,
} from './parts.ts';

// A guess may change whom the report names, and never what may be written.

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
const left = (lock) => [deleted('ops/gizmos'), lease(`ops/${lock}`, podOf('ops/gizmos'), { renewed: 300 })];
const annotations = { 'meta.helm.sh/release-name': 'all', 'meta.helm.sh/release-namespace': 'platform' };
const gears = rule('core.acme.io', ['gears', 'gears/status'], ['get', 'list', 'watch', 'update']);
const quiet = widget({ by: 'manager' });

const guesses = [
  ['a webhook with no Service', [webhook]],
  ["a departure from the webhook's namespace", [webhook, left('lock')]],
  [
    "another project's departure from there",
    [webhook, left('1a2b.other.example'), object('other.example/v1', 'Gizmo', 'depot/g')],
  ],
  [
    "a departure from a namespace of the CRD's release",
    [left('lock'), object('v1', 'Namespace', 'ops', { metadata: { annotations } })],
  ],
];

describe.for([
  ['a fresh write', [widget({ by: 'widgetd', wrote: 30 })], counted(1)],
  ['a write under a default name', [widget({ by: 'manager', wrote: 400 })], counted(1)],
  [
    'a write and a watch',
    [widget({ by: 'widgetd', wrote: 30 }), operator('ui/board', reads, { program: 'board' })],
    counted(2),
  ],
  ['a User with the role', [quiet, binding('widgets', manages, { kind: 'User', name: 'maker' })], counted(1)],
  [
    'a cluster-admin at zero',
    [quiet, operator('infra/all', anything, { program: 'all', replicas: 0 })],
    counted(1),
  ],
  ['counts that prove nothing', [quiet], early],
])('beside %s', ([, manifests, counts]) => {
  function scene(more) {
    const snapshot = sceneOf([...manifests, ...more], counts);
    snapshot.objects.find(({ name }) => name === 'widgets.acme.io').annotations = annotations;
    return snapshot;
  }

  test.for(guesses)('%s permits no removal, and no rescue that was refused', ([, more]) => {
    expect([removals(scene([])), removals(scene(more))]).toEqual([[], []]);
    expect([rescue(scene([])), 'refused']).toContain(rescue(scene(more)));
  });
});

test("the one that left the webhook's namespace is named, unless it is of another project", () => {
  const subjectOf = (more) => judge(sceneOf([quiet, ...more], early)).causes[0].subject.name;
  expect(subjectOf(guesses[1][1])).toBe('gizmos');
  expect(subjectOf(guesses[2][1])).not.toBe('gizmos');
});

test('a stopped workload that is passed over hides no running successor from rescue', () => {
  const status = { conditions: [{ type: 'Ready', status: 'True' }] };
  const old = operator('ops/old', [gears, ...edits], { replicas: 0 });
  const next = operator('new/platform', anything, { age: 3000 });
  const scene = sceneOf([{ ...quiet, status }, old, next, account('parts/maker', manages)]);
  expect(judge(scene).causes[0].attribution.candidates).toContainEqual(
    expect.objectContaining({ name: 'old', rule: 'reads-only' }),
  );
  expect(rescue(scene)).toBe('refused');
});
