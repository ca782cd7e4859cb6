import fc from 'fast-check';
import { expect, test } from 'vitest';
import { attribute } from '../../src/attribution/attribution.ts';
import { MAX_SEARCHED } from '../../src/attribution/search.ts';
import { builtInCatalog } from '../../src/catalog/catalog.ts';
import { MAX_LINES } from '../../src/messages/log-evidence.ts';
import { ObjectIndex } from '../../src/snapshot/object-index.ts';
import { keyOf, noAnswers } from '../../src/snapshot/question.ts';
import { View } from '../../src/snapshot/view.ts';
import { ago, object, rule } from '../snapshot/build.ts';
import {
  account,
  anything,
  deletedOperator,
  deletionEvents,
  event,
  FINALIZER,
  job,
  lease,
  manages,
  operator,
  podOf,
  polls,
  server,
  widget,
  widgetSnapshot,
  workload,
  written,
} from './builders.ts';

// Each world has a live controller with a single sign of life, often behind enough other objects to use up a search
// budget. As in a live scan, the rules start from the metadata scan and get only the data that they ask for.

const BY = 'widgetd';
const AT_WORK = { time: ago(30), error: false, text: 'draining shop/w-1' };
const DENIED = {
  time: ago(30),
  error: true,
  text: 'widgets.acme.io is forbidden: User "system:serviceaccount:zz:last" cannot update resource "widgets" in API group "acme.io" in the namespace "shop"',
};
const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const logKey = (pod, container = 'manager') =>
  keyOf({ ask: 'logs', namespace: 'zz', pod, container, previous: false });
const LAST = logKey(podOf('zz/last'));
const tenant = (index, rules, options) => operator(`t${index}/app`, rules, { program: 'app', ...options });

/**
 * The ways in which a sign of life can be hidden. `crowds` has sizes on both sides of each budget, `around` builds the
 * other objects, and `sign` or `logs` builds the sign of life.
 */
const hiddenSigns = {
  'a log behind other wildcard workloads': {
    crowds: [0, 20, MAX_SEARCHED],
    around: (size) => [times(size, (index) => tenant(index, anything)), operator('zz/last', anything)],
    logs: () => ({ [LAST]: [AT_WORK] }),
  },
  'a denial behind other leaders': {
    crowds: [0, 20, MAX_SEARCHED],
    around: (size) =>
      [...times(size, (index) => `t${index}/app`), 'zz/last'].flatMap((path) => [
        operator(path, []),
        lease(`${path}-lock`, podOf(path)),
      ]),
    logs: () => ({ [LAST]: [DENIED] }),
    alone: true,
  },
  'a denial behind workloads with the same program name': {
    crowds: [0, 5, MAX_SEARCHED],
    around: (size) => [
      times(size, (index) => tenant(index, [], { program: BY })),
      operator('zz/last', [], { program: BY }),
    ],
    logs: () => ({ [LAST]: [DENIED] }),
    traced: true,
  },
  'the log of the last replica': {
    crowds: [0, 3, MAX_SEARCHED],
    around(size) {
      const [, pod] = workload('zz/last');
      const copy = (index) => ({
        ...pod,
        metadata: { ...pod.metadata, name: `a-${index}`, uid: `a-${index}` },
      });
      return [times(size, copy), operator('zz/last', anything)];
    },
    logs: () => ({ [LAST]: [AT_WORK] }),
  },
  'the log of the last container': {
    crowds: [0, 6],
    around(size) {
      const manifests = operator('zz/last', anything);
      manifests
        .at(-1)
        .spec.containers.unshift(...times(size, (index) => ({ name: `c${index}`, image: 'c' })));
      return manifests;
    },
    logs: () => ({ [LAST]: [AT_WORK] }),
  },
  'a log that is full of other lines': {
    crowds: [MAX_LINES],
    around: () => operator('zz/last', anything),
    logs: (size) => ({ [LAST]: times(size, (index) => ({ ...AT_WORK, text: `draining other/x-${index}` })) }),
  },
  'a write to the last of many similar objects': {
    crowds: [0, 201],
    around: (size) => times(size, (index) => widget({ by: BY, path: `shop/w-1${index}` })),
    sign: () => widget({ by: BY, path: 'shop/z', others: [{ manager: 'remote', time: ago(100) }] }),
  },
  'an event about the last of many similar objects': {
    crowds: [0, 201],
    around: (size) =>
      [...times(size, (index) => `w-1${index}`), 'z'].map((name) => widget({ by: BY, path: `shop/${name}` })),
    sign: () => event('Widget', 'shop/z', 'Draining', 100, { source: { component: 'remote' } }),
  },
  'a stopped Rollout, found only through events that sort after those of other namespaces': {
    crowds: [0, 11],
    around: (size) => [times(size, (index) => deletionEvents(`t${index}/${BY}`)), deletionEvents(`zz/${BY}`)],
    sign: () => object('apps/v1', 'ReplicaSet', 'zz/rollout-1'),
  },
  "a write after a workload's deletion, dated only by events that sort after those of other namespaces": {
    crowds: [0, 11],
    around: (size) => [
      times(size, (index) => account(`t${index}/app`, manages)),
      account('zz/old', manages).slice(1),
      deletionEvents('zz/old'),
    ],
    sign: () => written('manager', 100),
    by: 'manager',
  },
  'a write to a live object': { sign: () => written(BY, 100) },
  'a watch': { open: 1 },
  'a watch on a second API server': { second: 1 },
  'a Lease whose holder has a slow clock': {
    sign: () => lease('default/dev', 'laptop', { by: BY, skew: 600 }),
    moved: ['dev'],
  },
  'a Lease with a slow clock and no managedFields timestamp': {
    sign() {
      const renewed = lease('default/1a2b.acme.io', 'laptop', { skew: 600 });
      return { ...renewed, metadata: { ...renewed.metadata, managedFields: undefined } };
    },
    moved: ['1a2b.acme.io'],
  },
  'a Lease whose holder looks like a deleted pod': {
    sign: () => lease('ops/lock', podOf('ops/agent'), { by: BY, skew: 600 }),
    moved: ['lock'],
  },
  'a Lease whose holder has the name of a Node': {
    sign: () => [object('v1', 'Node', 'pool-x2k8p'), lease('default/dev', 'pool-x2k8p', { by: BY })],
  },
  "writes that continue after a workload's deletion": {
    around: () => deletedOperator('ops/last', BY, { left: 4 }),
    sign: () => written(BY, 3),
    moved: ['w-2'],
  },
  'a CronJob': { sign: () => operator('zz/last', anything, { cron: true }), alone: true },
  'a Job': { sign: () => [account('zz/last', anything), job('zz/last', 'last')] },
  'a pod with no workload': {
    sign: () => [account('zz/last', polls), workload('zz/last', { program: BY }).slice(1)],
  },
  'a ServiceAccount that polls': {
    sign: () => account('zz/last', [rule('acme.io', ['widgets'], ['list', 'patch'])]),
    alone: true,
  },
};

/** `traced` adds a deleted operator. A case can require that with its own `traced`, or forbid it with `alone`. */
function worldOf({ name, size, traced }, alive) {
  const { by = BY, around, sign, logs, moved, open = 0, second, alone, ...rest } = hiddenSigns[name];
  const manifests = [
    widget({ by }),
    (traced || rest.traced) && !alone ? deletedOperator('ops/old', by) : [],
    around?.(size) ?? [],
    (alive && sign?.()) || [],
  ];
  const servers = [server(1 + (alive ? open : 0))];
  if (second) servers.push(server(alive ? second : 0, { control: 0, up: 5000 }));
  const world = widgetSnapshot(manifests.flat(2), { servers, moved: alive ? moved : [] });
  return { ...world, logs: (alive && logs?.(size)) || {} };
}

/**
 * Answers the rules' questions from `world` until they ask no more. `loss.gap` is a type that cannot be listed.
 * `loss.key` is a question that fails, or with `loss.silent` is never answered. `loss.dropsServer` drops an API server.
 */
function investigate(world, loss = {}) {
  const listed = world.objects.filter(({ type }) => type !== loss.gap);
  const objects = new ObjectIndex(
    listed.map((each) => ({ ...each, body: undefined, managers: each.deletionTimestamp && each.managers })),
  );
  const reads = world.reads.flatMap(({ type }) => (type === loss.gap ? [] : { type, bodies: false }));
  const snapshot = { ...world, reads, answers: noAnswers(), failures: {} };
  const answerTo = (question, key) => {
    const { ask, type, namespace, fieldSelector = '' } = question;
    const matching = listed.filter(
      (each) => each.type === type && (!namespace || each.namespace === namespace),
    );
    if (ask === 'logs') return world.logs[key] ?? [];
    if (ask === 'watches') {
      const { servers, expected } = world.answers.watches[key];
      return { expected, servers: loss.dropsServer ? servers.slice(0, -1) : servers };
    }
    if (ask === 'writes')
      return matching.flatMap(({ namespace, name, managers = [] }) =>
        managers.map(({ name: by, time }) => ({ by, time, namespace, name })),
      );
    if (ask !== 'bodies') return world.answers[ask][key];
    const [field, value] = fieldSelector.split('=');
    const fieldOf = ({ body: { event, pod } }) => ({
      'involvedObject.name': event?.about.name,
      'involvedObject.kind': event?.about.kind,
      reason: event?.reason,
      'spec.serviceAccountName': pod?.template.serviceAccount,
    });
    for (const each of matching) if ((fieldOf(each)[field] ?? value) === value) objects.put(each);
    return true;
  };
  const asked = new Set();
  for (;;) {
    const view = new View(snapshot, objects, builtInCatalog);
    const stuck = objects.get({ type: 'widgets.acme.io', namespace: 'shop', name: 'w-1' });
    const { state, confidence } = attribute(view, stuck, FINALIZER);
    const open = [...view.wanted].filter(([key]) => !asked.has(key));
    if (open.length === 0)
      return { permits: state === 'missing' && confidence !== 'possible', asked: [...asked] };
    for (const [key, question] of open) {
      asked.add(key);
      const isLost = key === loss.key || (loss.gap && question.type === loss.gap);
      if (!isLost) snapshot.answers[question.ask][key] = answerTo(question, key);
      else if (!loss.silent) snapshot.failures[key] = { resource: key, reason: 'error', message: 'failed' };
    }
  }
}

const settings = Object.entries(hiddenSigns).flatMap(([name, { crowds = [0] }]) =>
  crowds.map((size) => ({ name, size })),
);

test.for(settings)('$name, among $size others, prevents a removal whichever reads fail', ({ name, size }) => {
  for (const traced of size < MAX_SEARCHED ? [false, true] : [false]) {
    const world = worldOf({ name, size, traced }, true);
    const { permits, asked } = investigate(world);
    expect(permits).toBe(false);
    // Without the sign of life the removal is permitted, unless the crowd exceeds the last budget.
    const isOver = size === MAX_SEARCHED;
    expect(investigate(worldOf({ name, size, traced }, false)).permits).toBe(!isOver);

    const gaps = world.reads.flatMap(({ type }) => (type === 'widgets.acme.io' ? [] : { gap: type }));
    const questions = asked.flatMap((key) => [{ key }, { key, silent: true }]);
    const losses = [{ dropsServer: true }, ...gaps, ...questions];
    if (size === 0)
      for (const loss of losses)
        expect({ loss, ...investigate(world, loss) }).toMatchObject({ permits: false });
    // The sign of life is in namespace zz, so fail the questions about that namespace more often.
    const aboutSign = questions.filter(({ key }) => key.includes('zz'));
    const some = fc.oneof(
      ...[losses, aboutSign].filter(({ length }) => length > 0).map((each) => fc.constantFrom(...each)),
    );
    fc.assert(
      fc.property(some, some, (a, b) => !investigate(world, { ...a, ...b }).permits),
      { seed: 19, numRuns: size < MAX_SEARCHED ? 10 : 1 },
    );
  }
});
