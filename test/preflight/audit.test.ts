import { describe, expect, test } from 'vitest';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { audit } from '../../src/preflight/audit.ts';
import { screen } from '../../src/preflight/screening.ts';
import { auditText } from '../../src/report/audit.ts';
import { styleOf } from '../../src/report/style.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { View } from '../../src/snapshot/view.ts';
import { ownerReference } from '../cluster/api/ref.ts';
import { printed } from '../report/printed.ts';
import { addedBy, ago, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const nodeWith = (name, status) =>
  object('v1', 'Node', name, { status: { conditions: [{ type: 'Ready', status }] } });

function auditOf(manifests, { namespace, amend, ...options } = {}) {
  const snapshot = snapshotOf([nodeWith('node', 'True'), ...manifests], options);
  amend?.(snapshot);
  const view = () => new View(snapshot, new ObjectIndex(snapshot.objects), builtInCatalog);
  return audit(view(), scopeOf([], { namespace }), screen(view(), namespace));
}

const brief = (hazards) => hazards.map(({ code, objects }) => `${code} ${objects.map(({ name }) => name)}`);
const hazardsIn = (...args) => brief(auditOf(...args).hazards);
const textOf = (...args) => auditText(auditOf(...args), styleOf(false));

const FINALIZER = 'example.com/cleanup';
const widget = (path, fields) =>
  object('example.com/v1', 'Widget', path, {
    metadata: {
      creationTimestamp: ago(80_000),
      finalizers: [FINALIZER],
      managedFields: [addedBy('widget-operator', FINALIZER)],
    },
    ...fields,
  });
const widgets = ['a/w1', 'b/w2', 'c/w3'].map((path) => widget(path));
const rules = [rule('example.com', ['widgets', 'widgets/status'], ['get', 'list', 'watch', 'update'])];
const operatorWith = (options) => operator('ops/widget-operator', rules, options);

describe("an operator's objects", () => {
  test.each([
    ['runs', {}, []],
    ['is scaled to zero', { replicas: 0 }, ['controller-down w1,w2,w3']],
    ['was deleted', { gone: true }, ['controller-missing w1,w2,w3']],
    [
      'does not watch one of their namespaces',
      { env: [{ name: 'WATCH_NAMESPACE', value: 'a,c' }] },
      ['controller-ignoring w2'],
    ],
    [
      'does not watch two of their namespaces, which are two causes',
      { env: [{ name: 'WATCH_NAMESPACE', value: 'a' }] },
      ['controller-ignoring w2', 'controller-ignoring w3'],
    ],
  ])('when the operator %s', (_, options, expected) => {
    expect(hazardsIn([...widgets, ...operatorWith(options)])).toEqual(expected);
  });

  const startedWith = (flag) =>
    operatorWith().map((each) => {
      const copy = structuredClone(each);
      for (const container of (copy.spec?.template?.spec ?? copy.spec)?.containers ?? [])
        container.args = [flag];
      return copy;
    });

  test.each([
    ['a namespace with objects', 'a', ['controller-ignoring w2', 'controller-ignoring w3'], []],
    ['an empty namespace', 'd', [], ['w1', 'w2', 'w3'].map((name) => `controller-ignoring ${name}`)],
    ['its own namespace', 'ops', [], []],
  ])("when the operator's --namespace is %s", (_, namespace, hazards, doubts) => {
    const found = auditOf([...widgets, ...startedWith(`--namespace=${namespace}`)]);
    expect([brief(found.hazards), brief(found.doubts)]).toEqual([hazards, doubts]);
  });

  test('would hang only in namespaces where the operator has no RBAC', () => {
    const boundIn = (manifest, namespace) => {
      const { apiVersion, roleRef, subjects } = manifest;
      return object(apiVersion, 'RoleBinding', `${namespace}/widgets`, { roleRef, subjects });
    };
    const confined = operatorWith().flatMap((each) =>
      each.roleRef ? ['a', 'c'].map((namespace) => boundIn(each, namespace)) : each,
    );
    const { hazards, doubts } = auditOf([...widgets, ...confined]);
    expect(brief([...hazards, ...doubts])).toEqual(['rbac-gap w2']);
    expect(JSON.stringify(printed([hazards, doubts]))).not.toContain('until the deletion ends');
  });

  test('are only a doubt if nothing shows that the operator was deleted', () => {
    const { hazards, doubts } = auditOf(widgets);
    expect([hazards, brief(doubts)]).toEqual([[], ['controller-missing w1,w2,w3']]);
  });

  test.each([
    ['that was deleted, while a sibling with the same binary runs', { gone: true }, ['unknown w1,w2,w3']],
    ['that runs beside a sibling', {}, []],
  ])('are a doubt or fine, for an operator %s', (_, own, expected) => {
    const sibling = operator('ops/api', rules);
    sibling.at(-1).spec.containers[0].command = ['/widget-operator'];
    const { hazards, doubts } = auditOf([...widgets, ...operatorWith(own), ...sibling]);
    expect([hazards, brief(doubts)]).toEqual([[], expected]);
  });

  test('are a doubt, not a hazard, if they have deletion protection', () => {
    const manifests = [...widgets, widget('b/db', { spec: { deletionProtection: true } }), ...operatorWith()];
    const { hazards, doubts } = auditOf(manifests);
    expect([hazards, brief(doubts)]).toEqual([[], ['deletion-protected db']]);
    expect(textOf(manifests)).toContain('On purpose');
  });

  test('are left to diagnose once they are terminating, and are narrowed by -n', () => {
    const manifests = [
      ...widgets,
      terminating(widget('b/old'), [FINALIZER]),
      ...operatorWith({ replicas: 0 }),
    ];
    expect(hazardsIn(manifests, { namespace: 'b' })).toEqual(['controller-down w2']);
    expect(textOf(manifests, { namespace: 'b' })).toMatch(/1 object already.*stuckctl diagnose -n b\n$/s);
  });
});

test.each([
  ['Fail', ['webhook-unavailable settings']],
  ['Ignore', []],
])('a dead webhook on deletes, with failurePolicy %s', (failurePolicy, expected) => {
  const configuration = object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'guard', {
    webhooks: [
      {
        name: 'guard.example.com',
        failurePolicy,
        clientConfig: { service: { namespace: 'guard', name: 'hook' } },
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'b' } },
        rules: [{ apiGroups: [''], apiVersions: ['*'], resources: ['configmaps'], operations: ['DELETE'] }],
      },
    ],
  });
  const maps = ['a/other', 'b/settings'].map((path) => object('v1', 'ConfigMap', path));
  expect(hazardsIn([configuration, ...maps])).toEqual(expected);
});

test('invalid owner references of one kind are one hazard, and a non-blocking reference is not a hazard', () => {
  const family = (name, path, blockOwnerDeletion) => {
    const owner = object('example.com/v1', 'Widget', `shop/${name}`);
    const ownerReferences = [{ ...ownerReference(owner), blockOwnerDeletion }];
    const kind = path.includes('/') ? 'Gadget' : 'Gizmo';
    return [owner, object('example.com/v1', kind, path, { metadata: { ownerReferences } })];
  };
  const manifests = [
    ...family('w1', 'g1', true),
    ...family('w2', 'g2', true),
    ...family('loose', 'g3', false),
    ...family('valid', 'shop/g4', true),
  ];
  const { hazards } = auditOf(manifests);
  expect(brief(hazards)).toEqual(['invalid-owner-reference w1,w2']);
  expect(printed(hazards[0].remedies[0].command).match(/gizmos\S+/g)).toEqual([
    'gizmos.example.com/g1',
    'gizmos.example.com/g2',
  ]);
});

test('a pod on an unreachable node would hang, unless it has finished', () => {
  const pod = (name, nodeName, phase) =>
    object('v1', 'Pod', `shop/${name}`, { spec: { nodeName }, status: { phase } });
  const pods = [
    pod('lost', 'rack7', 'Running'),
    pod('done', 'rack7', 'Succeeded'),
    pod('well', 'node', 'Running'),
  ];
  expect(hazardsIn([nodeWith('rack7', 'Unknown'), ...pods])).toEqual(['node-unreachable lost']);
});

test('a PodDisruptionBudget is a doubt only for the node whose drain it blocks', () => {
  const drained = (name) => ({
    ...nodeWith(name, 'True'),
    metadata: { name, uid: name, finalizers: [FINALIZER] },
  });
  const labels = { app: 'db' };
  const manifests = [
    ...['n1', 'n2', 'n3'].map(drained),
    ...operator('ops/drainer', [rule('', ['nodes'], ['list', 'watch', 'update'])]),
    object('v1', 'Pod', 'shop/db', {
      metadata: { labels },
      spec: { nodeName: 'n2' },
      status: { phase: 'Running' },
    }),
    object('policy/v1', 'PodDisruptionBudget', 'shop/db', {
      spec: { selector: { matchLabels: labels } },
      status: { disruptionsAllowed: 0 },
    }),
  ];
  const { hazards, doubts } = auditOf(manifests);
  expect(hazards).toEqual([]);
  expect(brief(doubts).filter((doubt) => doubt.startsWith('drain'))).toEqual(['drain-blocked n2']);
});

describe('a conversion webhook with no backend', () => {
  const webhook = { clientConfig: { service: { namespace: 'ops', name: 'convert' } } };
  const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'gadgets.example.com', {
    spec: { conversion: { strategy: 'Webhook', webhook } },
  });
  const manifests = [crd, object('example.com/v1', 'Gadget', 'shop/g1')];
  const served = (fields) => (snapshot) =>
    Object.assign(
      snapshot.types.find(({ kind }) => kind === 'Gadget'),
      { versions: ['v1', 'v2'], ...fields },
    );

  test('is a doubt while the objects can be read', () => {
    const { hazards, doubts } = auditOf(manifests, { amend: served() });
    expect([hazards, brief(doubts)]).toEqual([[], ['conversion-unavailable g1']]);
  });

  test('is a hazard for the CRD if no object can be read', () => {
    const amend = served({ conversionFailure: { version: 'v2', message: 'failed' } });
    expect(hazardsIn(manifests, { amend, unread: ['gadgets.example.com'] })).toEqual([
      'conversion-unavailable gadgets.example.com',
    ]);
  });
});

test('a mistyped namespace or an unread type is not reported as a pass', () => {
  expect(textOf(widgets, { namespace: 'typo' })).toContain('does not exist');
  expect(textOf([], { unread: ['secrets'] })).toContain('not everything could be read');
});
