import { describe, expect, test } from 'vitest';
import { diagnosisOf, object, snapshotOf, terminating } from '../snapshot/build.ts';
import {
  crane,
  disk,
  dock,
  eventOn,
  operators,
  planOf,
  retainedVolumesIn,
  retainingInShop,
  riskOf,
  shop,
  under,
} from './docks-and-cranes.ts';

const leavesTheBankAlone = (manifests) => {
  test('a finalizer removal in namespace shop does not risk the disk in namespace bank', () => {
    expect(riskOf(manifests, { scope: shop })).toEqual(['skip-cleanup']);
  });

  test('the PV of namespace bank is not switched to Retain', () => {
    expect(retainedVolumesIn(planOf(manifests, retainingInShop))).toEqual([]);
  });
};
describe.for([
  ['control: owner', { labels: { owner: 'payments' } }],
  ['owner-team', { labels: { 'example.com/owner-team': 'payments' } }],
  [
    'owner-name, with its own namespace beside it',
    { labels: { 'example.com/owner-name': 'payments', 'example.com/owner-namespace': 'shop' } },
  ],
  [
    "Flux's name and namespace",
    {
      labels: {
        'kustomize.toolkit.fluxcd.io/name': 'payments',
        'kustomize.toolkit.fluxcd.io/namespace': 'flux-system',
      },
    },
  ],
])("a label whose value is the name of another tenant's object: %s", ([, metadata]) => {
  const pier = dock('bank/payments');
  leavesTheBankAlone([crane(metadata), pier, ...disk('bank', under(pier))]);
});

describe('tenants whose owners have the same name', () => {
  const waitsAmong = (count, key) => {
    const tenants = Array.from({ length: count }, (_, index) => [
      dock(`t${index}/db`),
      terminating(object('cranes.example.com/v1', 'Crane', `t${index}/one`), ['cranes.example.com/cleanup'], {
        labels: { [key]: 'db', 'example.com/owner-namespace': `t${index}` },
      }),
    ]);
    const { graph } = diagnosisOf(snapshotOf([...operators, ...tenants.flat()]));
    return [...graph.waits.values()].flat().length;
  };

  test.for([
    ['control: owner', 'example.com/owner'],
    ['owner-name', 'example.com/owner-name'],
  ])('each wait only for their own dependent: %s', ([, key]) => {
    expect(waitsAmong(50, key)).toBe(50);
  });
});

describe.for([
  ['control: another team', 'checkout'],
  ["an object of the team's name", 'payments'],
])('a label `owner` that names a team: %s', ([, owner]) => {
  const pier = dock('bank/payments');
  const manifests = [crane({ labels: { owner } }), pier, ...disk('bank', under(pier))];

  test('retains no PV in another namespace', () => {
    expect(retainedVolumesIn(planOf(manifests, retainingInShop))).toEqual([]);
  });

  test('retains no PV of an object that reports waiting for something else', () => {
    const event = eventOn(pier, 'waiting for Dock bank/other to be deleted');
    expect(retainedVolumesIn(planOf([...manifests, dock('bank/other'), event], retainingInShop))).toEqual([]);
  });
});

test.for(['labels', 'annotations'])(
  'an owner in the %s links to the namespace that is named beside it',
  (field) => {
    const pier = dock('bank/payments');
    const owned = crane({
      [field]: { 'example.com/owner': 'payments', 'example.com/owner-namespace': 'bank' },
    });
    expect(retainedVolumesIn(planOf([owned, pier, ...disk('bank', under(pier))], retainingInShop))).toEqual([
      'v-data',
    ]);
  },
);

test.for(['example.com/owner-name', 'example.com/owner.name', 'owner_name'])(
  'the disk of an owner in another namespace is at risk through the label %s',
  (key) => {
    const pier = dock('bank/payments-db');
    const manifests = [crane({ labels: { [key]: 'payments-db' } }), pier, ...disk('bank', under(pier))];
    expect(riskOf(manifests, { scope: shop })).toEqual(['data-loss']);
  },
);

describe.for([
  ['control: owner-namespace', { 'example.com/owner-namespace': 'bank' }],
  ['owner-ns', { 'example.com/owner-ns': 'bank' }],
  ['nothing', {}],
])('an owner annotation across namespaces, with %s beside it', ([, more]) => {
  const pier = dock('bank/payments-db');
  const owned = crane({ annotations: { 'example.com/owner-name': 'payments-db', ...more } });
  const manifests = [owned, pier, ...disk('bank', under(pier))];

  test('the report blames only the missing controller', () => {
    const { report } = diagnosisOf(snapshotOf([...operators, ...manifests]));
    expect(report.causes.map(({ code }) => code)).toEqual(['controller-missing']);
  });

  test('the removal is data-loss', () => {
    expect(riskOf(manifests, { scope: shop })).toEqual(['data-loss']);
  });
});
