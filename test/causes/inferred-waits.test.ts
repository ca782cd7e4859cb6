import { expect, test } from 'vitest';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { evidenceLines } from '../../src/messages/log-evidence.ts';
import { planFor } from '../../src/plan/plan.ts';
import { keyOf } from '../../src/snapshot/question.ts';
import {
  deletedOperator,
  diagnoseAndPlan,
  edit,
  event,
  job,
  manages,
  operator,
  watchCounts,
  widget,
  widgetSnapshot,
} from '../attribution/builders.ts';
import * as docks from '../plan/docks-and-cranes.ts';
import { ago, diagnosisOf, object, terminating } from '../snapshot/build.ts';

const ownerReferences = [{ apiVersion: 'acme.io/v1', kind: 'Widget', name: 'w-1', uid: 'Widget:shop/w-1' }];
const node = (ready) =>
  object('v1', 'Node', 'node', {
    status: {
      conditions: [
        {
          type: 'Ready',
          status: ready,
          lastTransitionTime: ago(500),
          lastHeartbeatTime: ago(ready === 'True' ? 5 : 550),
        },
      ],
    },
  });
const stopping = (metadata) =>
  object('v1', 'Pod', 'shop/db-0', {
    metadata: { deletionTimestamp: ago(600 - 86_400), deletionGracePeriodSeconds: 86_400, ...metadata },
    spec: { nodeName: 'node', containers: [{ name: 'manager', image: 'db:1' }] },
    status: { phase: 'Running' },
  });
const gone = [widget({ by: 'widgetd' }), deletedOperator('ops/widgetd', 'widgetd')];
const codes = (scene) => diagnoseAndPlan(scene).causes.map(({ code }) => code);
test('a deleted controller is reported as missing', () =>
  expect(codes(widgetSnapshot([gone]))).toContain('controller-missing'));
test('a terminating dependent pod does not hide a missing controller', () =>
  expect(
    codes(widgetSnapshot([widget({ by: 'manager' }), node('True'), stopping({ ownerReferences })])),
  ).toContain('controller-missing'));
test('a terminating dependent pod does not hide a missing controller that left a trace', () =>
  expect(codes(widgetSnapshot([gone, node('True'), stopping({ ownerReferences })]))).toContain(
    'controller-missing',
  ));
const run = () =>
  edit([job('shop/w-1-backup', 'default', { age: 300 })], 'Job', (each) => {
    each.metadata.ownerReferences = ownerReferences;
  });
test('a dependent Job does not hide a missing controller', () =>
  expect(codes(widgetSnapshot([widget({ by: 'manager' }), run()]))).toContain('controller-missing'));
test("a CronJob's Job that an event names is not reported as the controller's cleanup", () => {
  const mention = event('Widget', 'shop/w-1', 'Scheduled', 100, {
    message: 'Created Job shop/nightly-29',
    source: { component: 'backup-scheduler' },
  });
  const nightly = job('shop/nightly-29', 'default', { age: 100, owner: 'shop/nightly' });
  expect(
    codes(
      widgetSnapshot(
        [widget({ by: 'manager' }), operator('ops/op', manages), nightly, mention],
        watchCounts(2),
      ),
    ),
  ).not.toContain('controller-waiting');
});
test.each(['Unknown', 'False'])('a pod is not force-deleted within its grace period, Ready=%s', (ready) => {
  const blip = object('v1', 'Node', 'node', {
    status: {
      conditions: [{ type: 'Ready', status: ready, lastTransitionTime: ago(5), reason: 'KubeletNotReady' }],
    },
  });
  const scene = widgetSnapshot([blip, stopping()]);
  expect(diagnoseAndPlan(scene).changes).toEqual([]);
});

test.each([
  ['a plain value', 'd', { crane: 'one' }],
  ['a reference', 'd', { craneRef: { name: 'one' } }],
])('a bare name does not bring every tenant into scope: %s', (_, path, spec) => {
  const other = terminating(object('cranes.example.com/v1', 'Crane', 'rival/one'), [docks.FINALIZER]);
  const snapshot = widgetSnapshot([docks.operators, docks.dock(path, {}, { spec }), docks.crane(), other]);
  snapshot.answers.watches[Object.keys(snapshot.answers.watches)[0]] = {
    expected: 1,
    servers: [
      {
        startedAt: ago(90000),
        types: { 'cranes.cranes.example.com': 1, 'docks.docks.example.com': 2, podtemplates: 1 },
        byName: {},
      },
    ],
  };
  const d = diagnosisOf(snapshot, scopeOf(['dock/d'], { namespace: 'shop' }));
  const written = planFor(d, docks.policy).steps.flatMap((s) =>
    s.heldBack
      ? []
      : s.actions.map(({ target, do: what }) => `${what} ${target?.namespace}/${target?.name} ${s.risk}`),
  );
  expect(written.join()).not.toContain('rival/');
});

const stamped = (seconds, ...lines) => lines.map((line) => `${ago(seconds)} ${line}`).join('\n');
test('an event that names a pod in another namespace does not get its log quoted', () => {
  const pod = object('v1', 'Pod', 'bank/migrate-1', {
    metadata: { creationTimestamp: ago(100) },
    spec: {
      serviceAccountName: 'migrate',
      restartPolicy: 'Never',
      nodeName: 'node',
      containers: [{ name: 'manager', image: 'm:1' }],
    },
    status: {
      phase: 'Failed',
      containerStatuses: [
        { name: 'manager', restartCount: 0, state: { terminated: { reason: 'Error', exitCode: 1 } } },
      ],
    },
  });
  const mention = event('Widget', 'shop/w-1', 'Waiting', 50, { message: 'waiting for Pod bank/migrate-1' });
  const scene = widgetSnapshot(
    [widget({ by: 'manager' }), operator('ops/op', manages), pod, mention],
    watchCounts(2),
  );
  const question = {
    ask: 'logs',
    namespace: 'bank',
    pod: 'migrate-1',
    container: 'manager',
    previous: false,
    ended: true,
  };
  scene.answers.logs[keyOf(question)] = evidenceLines(
    stamped(60, 'ERROR duplicate row for jane@bank.example'),
    new Set(),
    ago(0),
    true,
  );
  expect(JSON.stringify(diagnoseAndPlan(scene).causes.map(({ evidence }) => evidence))).not.toContain(
    'jane@',
  );
});
