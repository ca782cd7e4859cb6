import { describe, expect, test } from 'vitest';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { ago, object, terminating } from '../snapshot/build.ts';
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
  planOf,
  retainedVolumesIn,
  retainingInShop,
  riskOf,
  shop,
  under,
} from './docks-and-cranes.ts';

describe.for([
  ['control: long ago', {}],
  ['recently', deletedRecently],
])('a finalizer removal is data-loss if it unblocks an object deleted %s', ([, age]) => {
  test('that owns a PVC', () => {
    const pier = dock('shop/pier', age);
    expect(riskOf([crane(under(pier)), pier, ...disk('shop', under(pier))])).toEqual(['data-loss']);
  });

  test('that blocks the stuck owner of a PVC', () => {
    const pier = dock('shop/pier');
    const berth = dock('shop/berth', { ...age, ...under(pier) });
    expect(riskOf([crane(under(berth)), berth, pier, ...disk('shop', under(pier))])).toEqual(['data-loss']);
  });

  test('that owns a PVC, and blocks a stuck foreground deletion', () => {
    const port = terminating(object('v1', 'ConfigMap', 'shop/port'), ['foregroundDeletion']);
    const pier = dock('shop/pier', { ...age, ...under(port, { blockOwnerDeletion: true }) });
    expect(riskOf([crane(under(pier)), pier, port, ...disk('shop', under(pier))])).toEqual(['data-loss']);
  });
});

describe.for([
  ['control: in scope', undefined],
  ['out of scope', shop],
])('a finalizer removal is data-loss if it unblocks an object that is %s', ([, scope]) => {
  const pier = dock('bank/pier', {}, onCrane);
  test('and owns a PVC', () => {
    expect(riskOf([crane(), pier, ...disk('bank', under(pier))], { scope })).toEqual(['data-loss']);
  });

  test('and owns a PVC through a type that cannot be listed', () => {
    const link = object('v1', 'Secret', 'bank/link', { metadata: under(pier) });
    const manifests = [crane(), pier, link, ...disk('bank', under(link))];
    expect(riskOf(manifests, { scope, unread: ['secrets'] })).toEqual(['data-loss']);
  });

  test('and is the cluster-scoped owner of a PV, where PVs cannot be listed', () => {
    const harbour = terminating(object('docks.example.com/v1', 'Harbour', 'main', onCrane), [
      'docks.example.com/cleanup',
    ]);
    const volume = object('v1', 'PersistentVolume', 'v-data', {
      metadata: under(harbour),
      spec: { persistentVolumeReclaimPolicy: 'Delete' },
    });
    const harbours = manager('harbour', 'harbours');
    expect(riskOf([crane(), harbour, volume, ...harbours], { scope, unread: ['persistentvolumes'] })).toEqual(
      ['data-loss'],
    );
  });
});

test('an object that only an Event links to the Crane raises the risk, and its PV is retained once in scope', () => {
  const pier = dock('bank/pier');
  const manifests = [crane(), pier, ...disk('bank', under(pier))];
  expect(riskOf(manifests, { scope: shop })).toEqual(['skip-cleanup']);
  expect(riskOf([...manifests, eventOn(pier, FOR_CRANE)], { scope: shop })).toEqual(['data-loss']);
  expect(
    retainedVolumesIn(planOf([...manifests, eventOn(pier, FOR_CRANE)], { retainVolumes: true })),
  ).toEqual(['v-data']);
});

describe.for([
  ['control: long ago', {}],
  ['recently', deletedRecently],
])('--force-finalizer on a Crane that was deleted %s', ([, age]) => {
  const pier = dock('shop/pier', {}, onCrane);
  const manifests = [crane(age), pier, ...disk('shop', under(pier))];
  const forcing = { scope: scopeOf(['crane/one'], { namespace: 'shop' }), force: [FINALIZER] };

  test('is data-loss if a waiting object owns a PVC', () => {
    expect(riskOf(manifests, forcing)).toEqual(['data-loss']);
  });

  test('is held back at the default --max-risk', () => {
    const plan = planOf(manifests, { ...forcing, maxRisk: 'repair', retainVolumes: true });
    expect(finalizerRemovalsIn(plan).map(({ heldBack }) => !!heldBack)).toEqual([true]);
  });

  test("keeps the waiting object's disk with --retain-volumes", () => {
    expect(retainedVolumesIn(planOf(manifests, { ...retainingInShop, ...forcing }))).toEqual(['v-data']);
  });
});

describe('a waiting object that names the Crane in its spec, and has a recently deleted dependent', () => {
  const pier = dock('bank/pier', {}, onCrane);
  const child = terminating(object('v1', 'Pod', 'bank/worker'), undefined, {
    ...under(pier),
    deletionTimestamp: ago(-20),
    deletionGracePeriodSeconds: 30,
  });
  const manifests = [crane(), pier, ...disk('bank', under(pier))];

  test('control: raises the risk without the dependent, or in scope', () => {
    expect(riskOf(manifests, { scope: shop })).toEqual(['data-loss']);
    expect(riskOf([...manifests, child])).toEqual(['data-loss']);
  });

  test('raises the risk from outside the scope', () => {
    expect(riskOf([...manifests, child], { scope: shop })).toEqual(['data-loss']);
  });

  test('has its disk kept from outside the scope', () => {
    expect(retainedVolumesIn(planOf([...manifests, child], retainingInShop))).toEqual(['v-data']);
  });

  test('raises the risk even if it was deleted recently itself', () => {
    const fresh = dock('bank/pier', deletedRecently, onCrane);
    expect(riskOf([crane(), fresh, child, ...disk('bank', under(fresh))])).toEqual(['data-loss']);
  });
});

describe('a waiting object that names the Crane in its spec', () => {
  const pier = dock('bank/pier', {}, onCrane);
  const manifests = [crane(), pier, dock('bank/other'), ...disk('bank', under(pier))];

  test('control: raises the risk', () => {
    expect(riskOf(manifests, { scope: shop })).toEqual(['data-loss']);
  });

  test('still raises the risk if an Event says that it waits for something else', () => {
    const event = eventOn(pier, 'waiting for Dock bank/other to be deleted');
    expect(riskOf([...manifests, event], { scope: shop })).toEqual(['data-loss']);
  });
});

describe('a waiting object that names the Crane in its spec, and reports an error', () => {
  const pier = dock('bank/pier', {}, onCrane);
  const manifests = [crane(), pier, ...disk('bank', under(pier))];
  const error = eventOn(
    pier,
    'failed to delete: DependencyViolation: resource has a dependent object',
    'Warning',
  );

  describe.for([
    ['control: without the error', manifests],
    ['with the error', [...manifests, error]],
  ])('%s', ([, all]) => {
    test('makes the removal data-loss', () => {
      expect(riskOf(all, { scope: shop })).toEqual(['data-loss']);
    });

    test('has its disk kept', () => {
      expect(retainedVolumesIn(planOf(all, retainingInShop))).toEqual(['v-data']);
    });
  });
});
