import { describe, expect, test } from 'vitest';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { planFor } from '../../src/plan/plan.ts';
import { diagnosisOf, object, operator, snapshotOf, terminating } from '../snapshot/build.ts';
import {
  crane,
  disk,
  dock,
  going,
  keeping,
  manager,
  onCrane,
  operators,
  planOf,
  policy,
  riskOf,
  roleFor,
  says,
  shop,
  switched,
  under,
  young,
} from './harbour.ts';

const uses = { spec: { providerConfigRef: { name: 'default' } } };
const config = [going('ProviderConfig', 'default'), ...manager('provider', 'providerconfigs')];
const liveConfig = [object('docks.example.com/v1', 'ProviderConfig', 'default'), ...config.slice(1)];
const goesOf = ({ steps }) => steps.flatMap(({ goes }) => goes.map(({ name }) => name));

describe.for([
  ['live, which ties them in no way', liveConfig, false],
  ['terminating, so that either may wait on the other through it', config, true],
])('two tenants share a configuration that is %s', ([, shared, tied]) => {
  const pier = dock('bank/pier', {}, uses);
  const bank = [...shared, pier, dock('bank/child', under(pier))];
  const manifests = [{ ...crane(), ...uses }, ...bank, ...disk('bank', under(pier))];

  test("the risk to the other's disk of a removal in one", () => {
    expect(riskOf(manifests, { scope: shop })).toEqual([tied ? 'data-loss' : 'skip-cleanup']);
    expect(switched(planOf(manifests, keeping))).toEqual(tied ? ['v-data'] : []);
  });

  test('what a scale-up for one names of the other', () => {
    const down = operator('lift-system/lifts', roleFor('lifts'), { replicas: 0 });
    const lift = terminating(object('lifts.example.com/v1', 'Lift', 'shop/up', uses), [
      'lifts.example.com/cleanup',
    ]);
    const plan = planOf([...down, lift, ...bank], { scope: shop });
    expect(plan.steps.map(({ actions }) => actions[0].do)).toEqual(['scale']);
    expect(goesOf(plan).includes('pier')).toBe(tied);
  });
});

test("a removal below one machine of a terminating cluster counts the other's disk", () => {
  const cluster = going('Cluster', 'shop/prod');
  const [first, second] = ['m1', 'm2'].map((name) => going('Machine', `shop/${name}`, under(cluster)));
  const manifests = [
    ...manager('capi', 'clusters', 'machines'),
    ...[cluster, first, second, crane(under(first))],
    ...disk('shop', under(second)),
  ];
  expect(riskOf(manifests, { scope: shop })).toEqual(['data-loss']);
  const scope = scopeOf(['machine/m1'], { namespace: 'shop' });
  expect(switched(planOf(manifests, { ...keeping, scope }))).toEqual(['v-data']);
});

describe('many causes below one terminating configuration', () => {
  const word = (index) => index.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
  const claimed = (shared, count) => {
    const tenants = Array.from({ length: count }, (_, index) => {
      const pier = dock(`bank/p${index}`, {}, uses);
      const child = dock(`bank/c${index}`, under(pier));
      const volume = `v${index}`;
      return [
        pier,
        child,
        says(child, `failed to delete ${word(index)}store: refused`, 'Warning'),
        object('v1', 'PersistentVolumeClaim', `bank/d${index}`, {
          metadata: under(pier),
          spec: { volumeName: volume },
        }),
        object('v1', 'PersistentVolume', volume, {
          spec: {
            persistentVolumeReclaimPolicy: 'Delete',
            claimRef: { namespace: 'bank', name: `d${index}` },
          },
        }),
      ];
    });
    const { report } = diagnosisOf(snapshotOf([...operators, ...shared, ...tenants.flat()]));
    return report.causes.reduce((sum, { disksAtRisk }) => sum + disksAtRisk, 0);
  };

  test.for([
    ['control: live', liveConfig],
    ['terminating', config],
  ])('each are reported with their own disk only: %s', ([, shared]) => {
    expect(claimed(shared, 50)).toBe(50);
  });
});

describe.for([
  ['control: another team', 'checkout'],
  ['a namesake', 'payments'],
])('a label `owner` that names a team: %s', ([, owner]) => {
  const pier = dock('bank/payments');
  const manifests = [crane({ labels: { owner } }), pier, ...disk('bank', under(pier))];

  test('switches no volume in another namespace', () => {
    expect(switched(planOf(manifests, keeping))).toEqual([]);
  });

  test('switches none of an object that says what it waits for', () => {
    const event = says(pier, 'waiting for Dock bank/other to be deleted');
    expect(switched(planOf([...manifests, dock('bank/other'), event], keeping))).toEqual([]);
  });
});

test.for(['labels', 'annotations'])(
  'an owner in the %s reaches into the namespace named beside it',
  (field) => {
    const pier = dock('bank/payments');
    const owned = crane({
      [field]: { 'example.com/owner': 'payments', 'example.com/owner-namespace': 'bank' },
    });
    expect(switched(planOf([owned, pier, ...disk('bank', under(pier))], keeping))).toEqual(['v-data']);
  },
);

describe('a waiter that names the crane in its spec, and reports an error', () => {
  const pier = dock('bank/pier', {}, onCrane);
  const manifests = [crane(), pier, ...disk('bank', under(pier))];
  const error = says(
    pier,
    'failed to delete: DependencyViolation: resource has a dependent object',
    'Warning',
  );

  describe.for([
    ['control: without the error', manifests],
    ['with it', [...manifests, error]],
  ])('%s', ([, all]) => {
    test('counts', () => {
      expect(riskOf(all, { scope: shop })).toEqual(['data-loss']);
    });

    test('has its disk kept', () => {
      expect(switched(planOf(all, keeping))).toEqual(['v-data']);
    });
  });
});

describe('--force-finalizer on one of two objects that name each other', () => {
  const forced = 'docks.example.com/other';
  const first = dock('shop/a', { finalizers: [forced] }, { spec: { dockRef: { name: 'b' } } });
  const second = dock('shop/b', {}, { spec: { dockRef: { name: 'a' } } });
  const manifests = [first, second, ...disk('shop', under(second))];
  const risks = (all, ...targets) =>
    planOf(all, { scope: scopeOf(targets, { namespace: 'shop' }), force: [forced] }).steps.map(
      ({ risk }) => risk,
    );

  test('control: is data-loss if one is named, or beside an unrelated young deletion', () => {
    expect(risks(manifests, 'dock/a')).toEqual(['data-loss']);
    expect(risks([...manifests, dock('bank/x', young)], 'dock/a', 'dock/b')).toEqual(['data-loss']);
  });

  test('is data-loss if both are named', () => {
    expect(risks(manifests, 'dock/a', 'dock/b')).toEqual(['data-loss']);
  });
});

describe('a namespace that only a message ties to the scope', () => {
  const quay = dock('shop/quay');
  const manifests = [
    quay,
    says(quay, 'waiting for Namespace bank to be deleted'),
    terminating(object('v1', 'Namespace', 'bank', { spec: { finalizers: ['kubernetes'] } })),
  ];
  const [claim, volume] = disk('bank');
  const plan = (more) => {
    const snapshot = snapshotOf([...operators, ...manifests, ...more]);
    // The builder adds a live namespace for each one that has content.
    const objects = snapshot.objects.filter(
      ({ type, name, deletionTimestamp }) => type !== 'namespaces' || name !== 'bank' || deletionTimestamp,
    );
    return planFor(diagnosisOf({ ...snapshot, objects }, shop), { ...policy, ...keeping });
  };

  test('control: a bound volume is refused', () => {
    const bound = plan([claim, volume]);
    expect(switched(bound)).toEqual([]);
    expect(bound.refusals.map(({ reason }) => reason).join()).toContain('Only a message');
  });

  test('a released volume is not switched', () => {
    expect(switched(plan([{ ...volume, status: { phase: 'Released' } }]))).toEqual([]);
  });
});
