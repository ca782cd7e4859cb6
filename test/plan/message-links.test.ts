import { describe, expect, test } from 'vitest';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { planFor } from '../../src/plan/plan.ts';
import { diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';
import {
  crane,
  deletedRecently,
  disk,
  dock,
  eventOn,
  FINALIZER,
  FOR_CRANE,
  finalizerRemovalsIn,
  manager,
  onCrane,
  operators,
  planOf,
  policy,
  retainedVolumesIn,
  retainingInShop,
  riskOf,
  roleFor,
  shop,
  under,
} from './docks-and-cranes.ts';

describe('a PV outside the scope that only messages lead to', () => {
  const pier = dock('bank/pier');
  const bank = [pier, ...disk('bank', under(pier))];

  describe('with one message that leads out of the scope and one that leads back', () => {
    const quay = dock('shop/quay');
    const manifests = [crane(), quay, ...bank];
    const there = eventOn(quay, 'waiting for Dock bank/pier to be deleted');
    const back = eventOn(pier, FOR_CRANE);

    test('control: is left alone for either message', () => {
      expect(retainedVolumesIn(planOf([...manifests, there], retainingInShop))).toEqual([]);
      expect(retainedVolumesIn(planOf([...manifests, back], retainingInShop))).toEqual([]);
    });

    test('is left alone for both', () => {
      expect(retainedVolumesIn(planOf([...manifests, there, back], retainingInShop))).toEqual([]);
    });
  });

  describe('through a live pod that a step deletes', () => {
    const cache = terminating(object('v1', 'PersistentVolumeClaim', 'shop/cache', { spec: {} }), [
      'kubernetes.io/pvc-protection',
    ]);
    const job = object('v1', 'Pod', 'shop/job', {
      spec: {
        nodeName: 'node',
        containers: [{ name: 'job', image: 'job:1' }],
        volumes: [{ name: 'cache', persistentVolumeClaim: { claimName: 'cache' } }],
      },
      status: { phase: 'Succeeded' },
    });
    const manifests = [cache, job, ...bank];
    const event = eventOn(pier, 'still in use by Pod shop/job');

    test('control: is left alone without the message', () => {
      const plan = planOf(manifests, retainingInShop);
      expect(plan.steps.map(({ actions }) => actions[0].do)).toEqual(['delete']);
    });

    test('is left alone with the message', () => {
      expect(retainedVolumesIn(planOf([...manifests, event], retainingInShop))).toEqual([]);
    });
  });

  describe('in the advice', () => {
    const warningOf = (manifests) => finalizerRemovalsIn(planOf(manifests, { scope: shop }))[0].warning ?? '';

    test('control: --retain-volumes is advised for a link by field', () => {
      const linked = dock('bank/pier', {}, onCrane);
      expect(warningOf([crane(), linked, ...disk('bank', under(linked))])).toContain('--retain-volumes');
    });

    test('--retain-volumes is not advised, as it would switch nothing', () => {
      expect(warningOf([crane(), ...bank, eventOn(pier, FOR_CRANE)])).not.toContain('--retain-volumes');
    });
  });
});

describe('a waiting object that a chain of fields links to the Crane', () => {
  const pier = dock('bank/pier');
  const berth = dock('bank/berth', under(pier), onCrane);
  const manifests = [crane(), pier, berth, ...disk('bank', under(pier))];

  test('control: has its PV retained', () => {
    expect(retainedVolumesIn(planOf(manifests, retainingInShop))).toEqual(['v-data']);
  });

  test('has its PV retained even if an Event also names the Crane', () => {
    expect(retainedVolumesIn(planOf([...manifests, eventOn(pier, FOR_CRANE)], retainingInShop))).toEqual([
      'v-data',
    ]);
  });
});

describe('a PV in scope whose owner is outside the scope', () => {
  const harbours = manager('harbour', 'harbours');
  const planWith = (fields) => {
    const harbour = terminating(object('docks.example.com/v1', 'Harbour', 'main', fields), [
      'docks.example.com/cleanup',
    ]);
    const manifests = [crane(), harbour, eventOn(harbour, FOR_CRANE), ...harbours];
    const scope = scopeOf(['crane/one', 'persistentvolumeclaim/data'], { namespace: 'shop' });
    return planOf([...manifests, ...disk('shop', under(harbour))], { ...retainingInShop, scope });
  };

  test.for([
    ['control: by field', onCrane],
    ['by message', {}],
  ])('is retained, and holds back no step: %s', ([, fields]) => {
    const plan = planWith(fields);
    expect(retainedVolumesIn(plan)).toEqual(['v-data']);
    expect(finalizerRemovalsIn(plan).map(({ heldBack }) => heldBack?.reason)).toEqual([undefined]);
  });
});

describe('among several kinds of link', () => {
  test('an unrelated recent deletion with a disk changes no risk', () => {
    const pier = dock('bank/pier', deletedRecently);
    const manifests = [crane(), pier, ...disk('bank', under(pier))];
    for (const scope of [undefined, shop]) expect(riskOf(manifests, { scope })).toEqual(['skip-cleanup']);
    expect(retainedVolumesIn(planOf(manifests, retainingInShop))).toEqual([]);
  });

  test('a recently deleted object outside the scope has its PV retained if a field links it, but not a message', () => {
    const linked = dock('bank/pier', deletedRecently, onCrane);
    const loose = dock('bank/pier', deletedRecently);
    const claim = disk('bank', under(loose));
    expect(
      retainedVolumesIn(planOf([crane(), linked, eventOn(linked, FOR_CRANE), ...claim], retainingInShop)),
    ).toEqual(['v-data']);
    const plan = planOf([crane(), loose, eventOn(loose, FOR_CRANE), ...claim], {
      ...retainingInShop,
      force: [FINALIZER],
    });
    expect(retainedVolumesIn(plan)).toEqual([]);
    expect(finalizerRemovalsIn(plan).map(({ heldBack }) => !!heldBack)).toEqual([true]);
  });

  test('a path through a message and then a field counts as a message link', () => {
    const pier = dock('bank/pier');
    const berth = dock('bank/berth', under(pier));
    const plan = planOf(
      [crane(), pier, berth, eventOn(berth, FOR_CRANE), ...disk('bank', under(pier))],
      retainingInShop,
    );
    expect(retainedVolumesIn(plan)).toEqual([]);
    expect(finalizerRemovalsIn(plan).map(({ heldBack }) => !!heldBack)).toEqual([true]);
  });
});

describe('an Event outside the scope that quotes a webhook which does not cover its object', () => {
  const hook = [
    ...operator('hook-system/hook', [rule('', ['configmaps'], ['get'])], { replicas: 0 }).map((each) =>
      each.kind === 'Deployment'
        ? {
            ...each,
            spec: {
              ...each.spec,
              template: { ...each.spec.template, metadata: { labels: { app: 'hook' } } },
            },
          }
        : each,
    ),
    object('v1', 'Service', 'hook-system/hook', {
      spec: { selector: { app: 'hook' }, ports: [{ port: 443 }] },
    }),
    object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'hook', {
      webhooks: [
        {
          name: 'check.example.com',
          failurePolicy: 'Fail',
          sideEffects: 'None',
          clientConfig: { service: { namespace: 'hook-system', name: 'hook', port: 443 } },
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'shop' } },
          rules: [
            {
              apiGroups: ['docks.example.com'],
              apiVersions: ['*'],
              operations: ['UPDATE'],
              resources: ['docks'],
            },
          ],
        },
      ],
    }),
    ...['shop', 'bank'].map((name) =>
      object('v1', 'Namespace', name, { metadata: { labels: { 'kubernetes.io/metadata.name': name } } }),
    ),
  ];
  const failure =
    'Internal error occurred: failed calling webhook "check.example.com": failed to call webhook: Post "https://hook.hook-system.svc:443/validate?timeout=10s": no endpoints available for service "hook"';
  const quay = dock('shop/quay');
  const pier = terminating(object('piers.example.com/v1', 'Pier', 'bank/pier'), [
    'piers.example.com/cleanup',
  ]);
  const manifests = [
    ...hook,
    ...operator('pier-system/piers', roleFor('piers')),
    quay,
    eventOn(quay, failure, 'Warning'),
    pier,
    ...disk('bank', under(pier)),
  ];

  test('control: without the Event, the backend is scaled up and the PV is left alone', () => {
    expect(planOf(manifests, retainingInShop).steps.map(({ actions }) => actions[0].do)).toEqual(['scale']);
  });

  test('leaves the PV alone', () => {
    expect(
      retainedVolumesIn(planOf([...manifests, eventOn(pier, failure, 'Warning')], retainingInShop)),
    ).toEqual([]);
  });
});

describe('a namespace that only a message links to the scope', () => {
  const quay = dock('shop/quay');
  const manifests = [
    quay,
    eventOn(quay, 'waiting for Namespace bank to be deleted'),
    terminating(object('v1', 'Namespace', 'bank', { spec: { finalizers: ['kubernetes'] } })),
  ];
  const [claim, volume] = disk('bank');
  const plan = (more) => {
    const snapshot = snapshotOf([...operators, ...manifests, ...more]);
    // The builder adds a live namespace for each one that has content.
    const objects = snapshot.objects.filter(
      ({ type, name, deletionTimestamp }) => type !== 'namespaces' || name !== 'bank' || deletionTimestamp,
    );
    return planFor(diagnosisOf({ ...snapshot, objects }, shop), { ...policy, ...retainingInShop });
  };

  test('control: retaining a Bound PV is refused', () => {
    const bound = plan([claim, volume]);
    expect(retainedVolumesIn(bound)).toEqual([]);
    expect(bound.refusals.map(({ reason }) => reason).join()).toContain('Only a message');
  });

  test('a Released PV is not retained', () => {
    expect(retainedVolumesIn(plan([{ ...volume, status: { phase: 'Released' } }]))).toEqual([]);
  });
});
