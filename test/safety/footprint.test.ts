// Regression tests: the smallest clusters in which src/safety/ once computed a wrong footprint.
import { describe, expect, test } from 'vitest';
import { Types } from '../../src/snapshot/types.ts';
import { View } from '../../src/snapshot/view.ts';
import { finalizerOf, Model, PROVISIONER } from './model.ts';
import { judged, movesIn } from './moves.ts';
import { catalog, premisesFor, read } from './scan.ts';
import { make, objectsOf } from './worlds.ts';

const namespace = (name, rest) =>
  make('Namespace', undefined, undefined, name, { finalizers: ['kubernetes'], ...rest });
const operator = (name, state, rest) => ({
  name,
  state,
  groups: [`${name}.dev`],
  finalizers: [finalizerOf(`${name}.dev`)],
  ...rest,
});
const claim = (home, rest) => {
  const [first, volume] = objectsOf(
    { kind: 'PersistentVolumeClaim', namespace: home, policy: 'Delete' },
    'data',
  );
  return [Object.assign(first, rest), volume];
};

/** A terminating custom resource of that operator. */
function stuck(kind, by, path, rest) {
  const [name, home] = path.split('/').reverse();
  return make(kind, `${by}.dev`, home, name, {
    finalizers: [finalizerOf(`${by}.dev`)],
    deleted: true,
    ...rest,
  });
}

function waiting(waiter, on, by, bearer = waiter) {
  return Object.assign(waiter, { waits: [{ on, by, bearer }] });
}

/** Builds a cluster where alpha runs, beta is stopped and gamma is uninstalled, unless `operators` overrides that. */
function cluster(objects, ...operators) {
  const usual = [
    operator('alpha', 'running'),
    operator('beta', 'stopped'),
    operator('gamma', 'departed'),
    { name: 'csi', state: 'stopped', finalizers: [PROVISIONER] },
  ];
  const homes = ['a', 'b']
    .filter((name) => !objects.some((each) => each.name === name))
    .map((name) => namespace(name));
  return new Model(
    [...homes, ...objects],
    usual.map((each) => operators.find(({ name }) => name === each.name) ?? each),
  );
}

const moveOf = (model, verb, name) =>
  movesIn(model).find(({ actions: [first] }) => first.do === verb && first.target.name === name);
const verdictOn = (model, verb, name, { scope, ...reading } = {}) =>
  read(model, (view) => judged(view, moveOf(model, verb, name), scope), reading);

test('starting an operator that may watch a database and not update it is data-loss', () => {
  const model = cluster(
    [stuck('Database', 'beta', 'a/db')],
    operator('beta', 'stopped', { denied: 'update' }),
  );
  expect(verdictOn(model, 'scale', 'beta').risk).toBe('data-loss');
});

describe.each(['scale', 'bypass-webhook'])('a %s that ends the refusals of a webhook', (verb) => {
  const guard = operator('beta', 'stopped', {
    guards: { kinds: ['PersistentVolumeClaim'], operations: ['DELETE'] },
  });

  test('names a live PVC whose owner no longer exists', () => {
    const model = cluster(claim('a', { owners: [{ of: stuck('Thing', 'alpha', 'a/gone') }] }), guard);
    expect(verdictOn(model, verb, 'beta').goes).toContain('PersistentVolume:v-data');
  });

  test('names a live PVC that an operator is pruning', () => {
    const manager = stuck('Application', 'alpha', 'b/shop');
    expect(verdictOn(cluster([manager, ...claim('a', { manager })], guard), verb, 'beta').goes).toContain(
      'PersistentVolume:v-data',
    );
  });
});

test('a second object with the removed finalizer takes nothing out of the footprint', () => {
  const owner = stuck('Thing', 'gamma', 'a/owner');
  const manager = stuck('Application', 'gamma', 'a/shop', { deleted: false, owners: [{ of: owner }] });
  const model = cluster([owner, manager, ...claim('a', { manager }), stuck('Thing', 'gamma', 'b/second')]);
  expect(verdictOn(model, 'remove-finalizer', 'owner').goes).toContain('PersistentVolume:v-data');
});

test('one of two owners does not get the cascade of the other, whichever is judged first', () => {
  const [first, second] = [
    stuck('Fleet', 'gamma', 'first'),
    stuck('Fleet', 'gamma', 'second', { finalizers: ['gamma.dev/hold', 'orphan'] }),
  ];
  const shared = stuck('Fleet', 'alpha', 'shared', {
    deleted: false,
    owners: [{ of: first }, { of: second }],
  });
  const crowd = Array.from({ length: 60 }, (_, n) =>
    make('ConfigMap', undefined, 'a', `map-${n}`, { owners: [{ of: shared }] }),
  );
  const model = cluster([
    waiting(first, crowd[0], 'ref'),
    waiting(second, crowd[1], 'ref'),
    shared,
    ...crowd,
  ]);
  for (const each of [first, second]) each.finalizers.push('alpha.dev/hold');
  const premises = premisesFor();
  const [after, alone] = read(
    model,
    (view) => {
      judged(view, moveOf(model, 'remove-finalizer', 'first'), undefined, premises);
      const fresh = new View(view.snapshot, view.objects, catalog);
      return [view, fresh].map(
        (each) => judged(each, moveOf(model, 'remove-finalizer', 'second'), undefined, premises).goes,
      );
    },
    { whole: true },
  );
  expect(after).toEqual(alone);
});

test('an Application finishes deleting once the object that it manages in another namespace is deleted', () => {
  const manager = stuck('Application', 'alpha', 'b/shop');
  const model = cluster([manager, stuck('Thing', 'gamma', 'a/part', { manager })]);
  expect(verdictOn(model, 'remove-finalizer', 'part').goes).toContain('Application:b/shop');
});

test('a field of any spelling links to an object in a force-deleted namespace', () => {
  const crane = stuck('Thing', 'gamma', 'forced/crane');
  const model = cluster([crane, waiting(stuck('Database', 'alpha', 'a/db'), crane, 'path')]);
  expect(verdictOn(model, 'remove-finalizer', 'crane').goes).toContain('Database:a/db');
});

test('an owner reference from a live Namespace does not bring its content into the scope', () => {
  const owner = stuck('Thing', 'gamma', 'a/owner');
  const model = cluster([
    owner,
    namespace('b', { owners: [{ of: owner }] }),
    stuck('Thing', 'beta', 'b/other'),
  ]);
  expect(verdictOn(model, 'scale', 'beta', { scope: 'a' }).risk).toBe('data-loss');
});

test.each(['label', 'event', 'condition', 'log'])(
  'a cleanup outside the scope is data-loss, though only a %s leads to it',
  (by) => {
    const crane = stuck('Thing', 'gamma', 'a/crane');
    const model = cluster([crane, waiting(stuck('Thing', 'alpha', 'b/other'), crane, by)]);
    expect(verdictOn(model, 'remove-finalizer', 'crane', { scope: 'a' }).risk).toBe('data-loss');
  },
);

describe('a plain word links a cluster-scoped waiting object to its blocker', () => {
  const goesWith = (name, change) => {
    const model = cluster([stuck('Thing', 'gamma', `a/${name}`), stuck('Fleet', 'alpha', 'far')]);
    const judge = (view) => {
      change(view.objects.get({ type: 'fleets.alpha.dev', name: 'far' }));
      return judged(view, moveOf(model, 'remove-finalizer', name)).goes.has('Fleet:far');
    };
    return read(model, judge, { whole: true });
  };
  const labelled = (labels) => (fleet) => Object.assign(fleet, { labels });
  const saying = (text) => (fleet) =>
    Object.assign(fleet.body, { messages: [{ path: 'status.message', text }] });

  test.each([
    ['default', labelled({ 'pools.dev/thing': 'default' })],
    ['pool-7', labelled({ 'pools.dev/pool': 'pool-7' })],
    ['cluster', saying('waiting for Thing "cluster"')],
    ['gamma', saying('waiting for Things: alpha, beta, gamma')],
    ['gamma', saying('Thing is still being deleted: gamma')],
  ])('with its kind, or if it is no everyday word: %s', (name, change) => {
    expect(goesWith(name, change)).toBe(true);
  });

  test.each([
    ['default', labelled({ 'pools.dev/pool': 'default' })],
    ['cluster', saying('cannot list pods at the cluster scope')],
    ['gamma', saying('no Thing is left, but Fleet gamma is')],
  ])('but not by a chance match: %s', (name, change) => {
    expect(goesWith(name, change)).toBe(false);
  });
});

test.each([
  ['Thing', 'a/crane'],
  ['Fleet', 'crane'],
])('the name of %s %s at the end of a long message still links it to the waiting object', (kind, path) => {
  const crane = stuck(kind, 'gamma', path, { preamble: 'Still trying. '.repeat(200) });
  const model = cluster([crane, waiting(stuck('Thing', 'alpha', 'b/other'), crane, 'condition')]);
  expect(verdictOn(model, 'remove-finalizer', 'crane').goes).toContain('Thing:b/other');
});

test('detaching a dependent that only an invalid owner reference keeps deletes the dependent', () => {
  const owner = stuck('Thing', 'gamma', 'a/owner');
  const owners = [{ of: owner }, { of: stuck('Fleet', 'gamma', 'gone') }];
  const model = cluster([owner, namespace('kept', { owners })]);
  expect(verdictOn(model, 'detach', 'kept').goes).toContain('Namespace:kept');
});

describe('even if the disk cannot be seen, it is data-loss', () => {
  test.each(['unlisted', 'unread'])('to start a provisioner, with the PVs %s', (how) => {
    const [, released] = claim('a');
    expect(verdictOn(cluster([released]), 'scale', 'csi', { [how]: [Types.volume] }).risk).toBe('data-loss');
  });

  test.each([{ unlisted: ['things.beta.dev'] }, { unread: [Types.deployment] }])(
    'to start the operator of its owner, with %j',
    (reading) => {
      const owner = stuck('Thing', 'beta', 'a/owner');
      expect(
        verdictOn(cluster([owner, ...claim('a', { owners: [{ of: owner }] })]), 'scale', 'beta', reading)
          .risk,
      ).toBe('data-loss');
    },
  );

  test.each([Types.claim, Types.service, Types.validatingWebhooks])(
    'to start the webhook that blocks its PVC, with %s unlisted',
    (type) => {
      const guard = operator('beta', 'stopped', {
        guards: { kinds: ['PersistentVolumeClaim'], operations: ['UPDATE'] },
      });
      expect(
        verdictOn(cluster(claim('a', { deleted: true }), guard), 'scale', 'beta', { unlisted: [type] }).risk,
      ).toBe('data-loss');
    },
  );

  test('to delete a pod whose PVCs could not be read', () => {
    const [first, volume] = claim('a', { deleted: true });
    const model = cluster([first, volume, make('Pod', undefined, 'a', 'user', { claim: first })]);
    expect(verdictOn(model, 'delete', 'user', { unread: [Types.pod] }).risk).toBe('data-loss');
  });

  test('to garbage-collect a live object whose unread field names the owner of a PVC', () => {
    const owner = stuck('Thing', 'gamma', 'a/owner');
    const bearer = stuck('Installer', 'alpha', 'a/bearer', {
      deleted: false,
      finalizers: [],
      owners: [{ of: owner }],
    });
    const waiter = waiting(stuck('Thing', 'alpha', 'b/waiter'), bearer, 'path', bearer);
    const model = cluster([owner, bearer, waiter, ...claim('b', { owners: [{ of: waiter }] })]);
    expect(verdictOn(model, 'remove-finalizer', 'owner', { unread: ['installers.alpha.dev'] }).risk).toBe(
      'data-loss',
    );
  });
});
