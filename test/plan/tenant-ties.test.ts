import { describe, expect, test } from 'vitest';
import { diagnosisOf, object, snapshotOf, terminating } from '../snapshot/build.ts';
import { crane, disk, dock, keeping, operators, planOf, riskOf, shop, switched, under } from './harbour.ts';

const leavesTheBankAlone = (manifests) => {
  test("a removal in the shop does not risk the bank's disk", () => {
    expect(riskOf(manifests, { scope: shop })).toEqual(['skip-cleanup']);
  });

  test("the bank's volume is not switched", () => {
    expect(switched(planOf(manifests, keeping))).toEqual([]);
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
])('a label that has a namesake in another tenant: %s', ([, metadata]) => {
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
  ])('each wait for their own part only: %s', ([, key]) => {
    expect(waitsAmong(50, key)).toBe(50);
  });
});
