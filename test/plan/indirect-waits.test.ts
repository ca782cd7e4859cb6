import { describe, expect, test } from 'vitest';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { diagnosisOf, object, operator, snapshotOf, terminating } from '../snapshot/build.ts';
import {
  crane,
  disk,
  dock,
  eventOn,
  manager,
  operators,
  planOf,
  retainedVolumesIn,
  retainingInShop,
  riskOf,
  roleFor,
  shop,
  terminatingOfKind,
  under,
} from './docks-and-cranes.ts';

const uses = { spec: { providerConfigRef: { name: 'default' } } };
const config = [terminatingOfKind('ProviderConfig', 'default'), ...manager('provider', 'providerconfigs')];
const liveConfig = [object('docks.example.com/v1', 'ProviderConfig', 'default'), ...config.slice(1)];
const goesOf = ({ steps }) => steps.flatMap(({ goes }) => goes.map(({ name }) => name));

describe.for([
  ['live, which does not link them', liveConfig, false],
  ['terminating, so that either tenant may wait for the other', config, true],
])('two tenants share a configuration that is %s', ([, shared, tied]) => {
  const pier = dock('bank/pier', {}, uses);
  const bank = [...shared, pier, dock('bank/child', under(pier))];
  const manifests = [{ ...crane(), ...uses }, ...bank, ...disk('bank', under(pier))];

  test("a finalizer removal in one tenant risks the other's disk only if they are linked", () => {
    expect(riskOf(manifests, { scope: shop })).toEqual([tied ? 'data-loss' : 'skip-cleanup']);
    expect(retainedVolumesIn(planOf(manifests, retainingInShop))).toEqual(tied ? ['v-data'] : []);
  });

  test("a scale-up for one tenant names the other's objects only if they are linked", () => {
    const down = operator('lift-system/lifts', roleFor('lifts'), { replicas: 0 });
    const lift = terminating(object('lifts.example.com/v1', 'Lift', 'shop/up', uses), [
      'lifts.example.com/cleanup',
    ]);
    const plan = planOf([...down, lift, ...bank], { scope: shop });
    expect(plan.steps.map(({ actions }) => actions[0].do)).toEqual(['scale']);
    expect(goesOf(plan).includes('pier')).toBe(tied);
  });
});

test("a finalizer removal below one Machine of a terminating Cluster counts the other Machine's disk", () => {
  const cluster = terminatingOfKind('Cluster', 'shop/prod');
  const [first, second] = ['m1', 'm2'].map((name) =>
    terminatingOfKind('Machine', `shop/${name}`, under(cluster)),
  );
  const manifests = [
    ...manager('capi', 'clusters', 'machines'),
    ...[cluster, first, second, crane(under(first))],
    ...disk('shop', under(second)),
  ];
  expect(riskOf(manifests, { scope: shop })).toEqual(['data-loss']);
  const scope = scopeOf(['machine/m1'], { namespace: 'shop' });
  expect(retainedVolumesIn(planOf(manifests, { ...retainingInShop, scope }))).toEqual(['v-data']);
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
        eventOn(child, `failed to delete ${word(index)}store: refused`, 'Warning'),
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
  ])('are each reported with only their own disk: %s', ([, shared]) => {
    expect(claimed(shared, 50)).toBe(50);
  });
});
