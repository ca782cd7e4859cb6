import { describe, expect, test } from 'vitest';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { planFor } from '../../src/plan/plan.ts';
import { awaited } from '../../src/plan/waiting.ts';
import { keyOf } from '../../src/snapshot/question.ts';
import { account, FINALIZER, manages, widget, workload } from '../attribution/builders.ts';
import { policy } from '../plan/docks-and-cranes.ts';
import { printed } from '../report/printed.ts';
import { ago, diagnosisOf, object, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const WIDGETS = { apiGroups: ['acme.io'], resources: ['widgets'], operations: ['UPDATE'] };
const PODS = { apiGroups: [''], resources: ['pods'], operations: ['CREATE'] };

/** A workload behind a Service of the same name. The workload has a pod only if `ready`. */
function server(path, replicas, ready = false) {
  const labels = { app: path.split('/')[1] };
  const [deployment, pod] = workload(path, { replicas });
  deployment.spec.template.metadata = { labels };
  if (pod) pod.metadata.labels = labels;
  return [deployment, ...(ready ? [pod] : []), object('v1', 'Service', path, { spec: { selector: labels } })];
}

function webhook(name, path, match, more) {
  const [namespace, service] = path.split('/');
  return object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name, {
    webhooks: [{ name, clientConfig: { service: { namespace, name: service } }, rules: [match], ...more }],
  });
}

const acme = (replicas, ready) => [...account('ops/acme', manages), ...server('ops/acme', replicas, ready)];
const guards = (path) => [webhook('a.example.org', path, WIDGETS), webhook('b.example.org', path, WIDGETS)];
const diagnosed = (manifests, scope) => diagnosisOf(snapshotOf([widget(), ...manifests.flat()]), scope);
const codes = ({ report }) => report.causes.map(({ code }) => code).sort();
const changes = (diagnosis, more) =>
  planFor(diagnosis, { ...policy, ...more }).steps.map(({ actions: [action], heldBack }) =>
    [action.do, action.target.name, heldBack && 'held back'].filter(Boolean).join(' '),
  );

/** Marks the Deployment as having failed to create a pod a minute ago. */
function failing(manifests, message) {
  manifests.find(({ kind }) => kind === 'Deployment').status = {
    conditions: [{ type: 'ReplicaFailure', status: 'True', message, lastTransitionTime: ago(60) }],
  };
  return manifests;
}
const QUOTA = 'pods "acme-5d9c7b6f4-" is forbidden: exceeded quota: compute';

describe('a Service that selects two workloads', () => {
  const retired = () => {
    const [deployment] = workload('gate/gate-v1', { replicas: 0, age: 900_000 });
    deployment.spec.template.metadata = { labels: { app: 'gate' } };
    return deployment;
  };

  test.each([
    [1, 'has no ready pod'],
    [0, 'is scaled to zero'],
  ])('names the newer one, with %i replicas, and scales neither', (replicas, fault) => {
    const diagnosis = diagnosed([
      acme(1, true),
      retired(),
      server('gate/gate', replicas),
      guards('gate/gate'),
    ]);
    expect(diagnosis.report.causes[0].summary).toContain(`Deployment gate/gate ${fault}`);
    expect(JSON.stringify(printed(diagnosis.report.causes))).not.toContain('gate-v1');
    expect(changes(diagnosis).join()).not.toContain('scale');
  });
});

describe('findings with the same fix merge into one cause', () => {
  test("the scale-up is still offered for a controller's webhooks, even if it would not help the controller", () => {
    const crd = terminating(
      object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'widgets.acme.io'),
      [],
    );
    const stuck = widget({ finalizers: ['kopf.zalando.org/KopfFinalizerMarker'] });
    const { causes } = diagnosisOf(snapshotOf([stuck, crd, ...acme(0), ...guards('ops/acme')])).report;
    const { evidence, remedies } = causes.find(({ code }) => code === 'controller-down');
    expect(JSON.stringify(evidence)).toContain('will not help');
    expect(remedies.map(({ summary }) => summary)).toContain('Scale Deployment ops/acme back up.');
  });

  test('a controller at zero replicas merges with the webhooks that it serves, and keeps its key', () => {
    const diagnosis = diagnosed([acme(0), guards('ops/acme')]);
    const [cause, ...others] = diagnosis.report.causes;
    expect([cause.code, others]).toEqual(['controller-down', []]);
    expect(cause.key).toBe(diagnosed([acme(0)]).report.causes[0].key);
    expect(JSON.stringify(cause.evidence)).toContain('webhook a.example.org and webhook b.example.org');
    expect(cause.remedies.map(({ summary }) => summary)).toEqual(['Scale Deployment ops/acme back up.']);
    expect(changes(diagnosis)).toEqual(['scale acme']);
  });

  test('the webhooks of a workload that is not a controller merge with each other', () => {
    const diagnosis = diagnosed([acme(1, true), server('gate/gate', 0), guards('gate/gate')]);
    expect(codes(diagnosis)).toEqual(['webhook-unavailable']);
    expect(diagnosis.report.causes[0].summary).toContain('Deployment gate/gate is scaled to zero');
  });

  test('the webhooks that one uninstall left behind merge with each other', () => {
    const diagnosis = diagnosed([acme(1, true), server('other/other', 1, true), guards('gate/gate')]);
    expect(codes(diagnosis)).toEqual(['webhook-unavailable']);
    expect(planFor(diagnosis, policy).steps.flatMap(({ actions }) => actions)).toHaveLength(2);
  });

  test('two workloads at zero replicas are two causes', () => {
    expect(codes(diagnosed([acme(0), server('gate/gate', 0), guards('gate/gate')]))).toEqual([
      'controller-down',
      'webhook-unavailable',
    ]);
  });

  test('a forced removal still waits for the webhook that refuses it', () => {
    const snapshot = snapshotOf([widget(), ...acme(0), ...guards('ops/acme')]);
    const question = {
      ask: 'dryRun',
      type: 'widgets.acme.io',
      namespace: 'shop',
      name: 'w-1',
      finalizer: FINALIZER,
    };
    snapshot.answers.dryRun[keyOf(question)] = {
      outcome: 'refused',
      message: 'failed calling webhook "a.example.org"',
    };
    const scope = scopeOf(['widget/w-1'], { namespace: 'shop' });
    const [opener, removal] = planFor(diagnosisOf(snapshot, scope), { ...policy, force: [FINALIZER] }).steps;
    expect(removal.actions[0].do).toBe('remove-finalizer');
    expect(removal.after).toEqual([opener.key]);
  });
});

describe('a controller whose pod a webhook refuses', () => {
  const onPods = (path, more) => webhook('pods.example.org', path, PODS, more);

  test("is blocked by that webhook's workload, and so are the controller's own webhooks", () => {
    const diagnosis = diagnosed([acme(1), guards('ops/acme'), server('gate/gate', 0), onPods('gate/gate')]);
    expect(codes(diagnosis)).toEqual(['webhook-unavailable']);
    expect(diagnosis.report.causes[0].summary).toMatch(
      /ops\/acme cannot create its pod.*gate\/gate is scaled to zero/,
    );
    expect(changes(diagnosis)).toEqual(['scale gate']);
  });

  test.each([
    ['is up', server('gate/gate', 1, true), {}],
    ['fails open', server('gate/gate', 0), { failurePolicy: 'Ignore' }],
    ['selects other pods', server('gate/gate', 0), { objectSelector: { matchLabels: { app: 'web' } } }],
    ['may skip the pod', server('gate/gate', 0), { matchConditions: [{ name: 'some' }] }],
  ])('is not blocked by a webhook that %s', (_, backend, more) => {
    expect(codes(diagnosed([acme(1), backend, onPods('gate/gate', more)]))).toEqual(['controller-down']);
  });

  test('has to bypass a webhook that it serves itself', () => {
    const [{ remedies }] = diagnosed([acme(1), onPods('ops/acme')]).report.causes;
    expect(remedies.map(({ summary }) => summary)).toEqual([expect.stringContaining('failurePolicy Ignore')]);
  });

  test.each([
    [
      'is restarted if the webhook became Ready after the failure, since its ReplicaSet has backed off',
      10,
      ['restart acme'],
    ],
    ['is not restarted if the webhook was Ready all along', 9000, []],
  ])('%s', (_, readyFor, expected) => {
    const down = failing(acme(1), 'failed calling webhook "pods.example.org": x509: certificate has expired');
    const gate = server('gate/gate', 1, true);
    gate[1].status.conditions[0].lastTransitionTime = ago(readyFor);
    const diagnosis = diagnosed([down, gate, onPods('gate/gate')]);
    expect(changes(diagnosis)).toEqual(expected);
    expect(JSON.stringify(diagnosis.report.causes[0].evidence)).toContain('certificate has expired');
  });

  test('has a second cause if its last attempt failed for another reason', () => {
    const diagnosis = diagnosed([failing(acme(1), QUOTA), server('gate/gate', 0), onPods('gate/gate')]);
    expect(codes(diagnosis)).toEqual(['controller-down', 'webhook-unavailable']);
    for (const { evidence } of diagnosis.report.causes)
      expect(JSON.stringify(evidence)).toContain('exceeded quota');
  });

  test("does not hide a separate failure of another webhook's backend", () => {
    const backend = failing(server('audit/audit', 1), QUOTA);
    const { causes } = diagnosed([acme(0), onPods('ops/acme'), backend, guards('audit/audit')]).report;
    expect(JSON.stringify(printed(causes))).toContain('exceeded quota');
  });

  test('puts its own disks in the risk of a scale-up of that webhook', () => {
    const ownerReferences = [
      { apiVersion: 'acme.io/v1', kind: 'Widget', name: 'w-1', uid: 'Widget:shop/w-1' },
    ];
    const disk = [
      object('v1', 'PersistentVolumeClaim', 'shop/data', {
        metadata: { ownerReferences },
        spec: { volumeName: 'v' },
      }),
      object('v1', 'PersistentVolume', 'v', {
        spec: { persistentVolumeReclaimPolicy: 'Delete', claimRef: { namespace: 'shop', name: 'data' } },
      }),
    ];
    const [{ remedies }] = diagnosed([acme(1), disk, server('gate/gate', 0), onPods('gate/gate')]).report
      .causes;
    expect(remedies.find(({ summary }) => summary.startsWith('Scale')).risk).toBe('data-loss');
  });

  test('counts in the footprint of a scale-up of that webhook for another namespace', () => {
    const gear = terminating(object('gears.io/v1', 'Gear', 'mill/g-1'), ['gears.io/cleanup']);
    const gate = [
      ...account('gate/gate', [rule('gears.io', ['gears', 'gears/status'], ['*'])]),
      ...server('gate/gate', 0),
    ];
    const mill = scopeOf([], { namespace: 'mill' });
    expect(changes(diagnosed([gear, gate, acme(1)], mill))).toEqual(['scale gate']);
    expect(changes(diagnosed([gear, gate, acme(1), onPods('gate/gate')], mill))).toEqual([
      'scale gate held back',
    ]);
  });
});

test('after a scale-up, a run waits for an object that a webhook blocks and that the step did not name', () => {
  const [step] = planFor(diagnosed([acme(0)]), policy).steps;
  const stuck = widget();
  const latest = diagnosisOf(
    snapshotOf([stuck, ...acme(1, true), ...server('gate/gate', 1), ...guards('gate/gate')]),
  );
  const entries = [{ step: { ...step, frees: [{ uid: 'another' }] }, status: 'applied', results: new Map() }];
  const state = { outstanding: latest.inScope, progressing: new Set(), entries };
  expect(codes(latest)).toContain('webhook-unavailable');
  expect(awaited(state, latest, false).map(({ name }) => name)).toEqual([stuck.metadata.name]);
  expect(awaited(state, latest, true)).toEqual([]);
});
