import { describe, expect, test } from 'vitest';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import {
  crane,
  deletedRecently,
  disk,
  dock,
  eventOn,
  planOf,
  retainedVolumesIn,
  retainingInShop,
  riskOf,
  shop,
  under,
} from './docks-and-cranes.ts';

const onDock = (name, namespace) => ({ spec: { dockRef: { name, namespace } } });
const onlyCrane = scopeOf(['crane/one'], { namespace: 'shop' });
const countsTheDisk = (manifests) => {
  test('the removal is data-loss', () => {
    expect(riskOf(manifests, { scope: shop })).toEqual(['data-loss']);
  });

  test('the PV is retained', () => {
    expect(retainedVolumesIn(planOf(manifests, { ...retainingInShop, scope: onlyCrane }))).toEqual([
      'v-data',
    ]);
  });
};

// The same shape as a Cluster, its MachineSet and a Machine with spec.clusterName.
describe.for([
  ['control: without a field that points up', {}],
  ['with a grandchild that names it', onDock('cluster')],
])('an owner of a disk, %s', ([, fields]) => {
  const cluster = dock('shop/cluster');
  const set = dock('shop/set', under(cluster));
  const machine = dock('shop/machine', under(set), fields);
  const chain = [cluster, set, machine, crane(under(machine)), ...disk('shop', under(cluster))];

  describe('that reports waiting for another child', () => {
    countsTheDisk([
      ...chain,
      eventOn(cluster, 'waiting for Dock shop/other to be deleted'),
      dock('shop/other', under(cluster)),
    ]);
  });

  describe('that reports an error', () => {
    countsTheDisk([
      ...chain,
      eventOn(cluster, 'failed to delete: DependencyViolation: resource has a dependent object', 'Warning'),
    ]);
  });
});

describe.for([
  ['control: and has no terminating child', false],
  ['and has a terminating child', true],
])('one field between two objects with running controllers, %s', ([, busy]) => {
  const store = dock('shop/store');
  const child = busy ? [dock('shop/child', under(store))] : [];

  describe('the owner of the disk is named by its user', () => {
    const user = dock('shop/user', {}, onDock('store'));
    countsTheDisk([store, ...child, user, crane(under(user)), ...disk('shop', under(store))]);
  });

  describe('the owner of the disk references its component', () => {
    const part = dock('shop/part');
    const whole = { ...store, ...onDock('part') };
    countsTheDisk([whole, ...child, part, crane(under(part)), ...disk('shop', under(store))]);
  });
});

describe.for([1, 2])('a store with a child, and %i users that repeat its name in their status', (count) => {
  const store = dock('shop/store');
  const { spec } = onDock('store');
  const users = ['a', 'b'].slice(0, count).map((name) => dock(`shop/${name}`, {}, { spec, status: spec }));
  countsTheDisk([
    store,
    dock('shop/child', under(store)),
    ...users,
    crane(under(users[0])),
    ...disk('shop', under(store)),
  ]);
});

describe.for([
  ['does not', {}],
  ['does too', onDock('whole')],
])('a component and its parent reference each other, and a child of the parent %s', ([, fields]) => {
  const whole = dock('shop/whole', {}, onDock('part'));
  const part = dock('shop/part', {}, onDock('whole'));
  countsTheDisk([
    whole,
    part,
    dock('shop/child', under(whole), fields),
    crane(under(part)),
    ...disk('shop', under(whole)),
  ]);
});

describe.for([
  ['control: in the scope', ['dock/top', 'dock/part']],
  ['in the chain of the target', ['dock/top']],
])('--force-finalizer on an object %s', ([, targets]) => {
  const forced = 'docks.example.com/other';
  const top = dock('shop/top');
  const part = dock('shop/part', { ...under(top), finalizers: [forced] });
  const store = dock('shop/store', {}, onDock('part'));
  const manifests = [top, part, store, dock('shop/child', under(store)), ...disk('shop', under(store))];

  test('counts the disk of an object that references it', () => {
    const { steps } = planOf(manifests, { scope: scopeOf(targets, { namespace: 'shop' }), force: [forced] });
    expect(steps.map(({ risk }) => risk)).toEqual(['data-loss']);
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

  test('control: is data-loss if one is named, or beside an unrelated recent deletion', () => {
    expect(risks(manifests, 'dock/a')).toEqual(['data-loss']);
    expect(risks([...manifests, dock('bank/x', deletedRecently)], 'dock/a', 'dock/b')).toEqual(['data-loss']);
  });

  test('is data-loss if both are named', () => {
    expect(risks(manifests, 'dock/a', 'dock/b')).toEqual(['data-loss']);
  });
});
