import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ago } from '../snapshot/build.ts';
import {
  anything,
  deletedOperator,
  diagnoseAndPlan,
  edits,
  event,
  lease,
  manages,
  operator,
  podOf,
  reads,
  removals,
  server,
  widget,
  widgetSnapshot,
} from './builders.ts';

const options = { seed: 11, numRuns: 400 };
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });
const programs = fc.constantFrom('widgetd', 'manager', 'hook');

const neighbour = fc.record({
  namespace: fc.constantFrom('ops', 'shop', 'tools'),
  rules: fc.constantFrom(manages, edits, reads, anything, []),
  program: programs,
  replicas: fc.constantFrom(1, 1, 0),
  age: fc.constantFrom(90_000, 90_000, 800, 5),
  cron: fc.constantFrom(false, false, false, true),
  elects: fc.boolean(),
  logs: fc.constantFrom(false, false, false, true),
});

const world = fc.record({
  by: maybe(programs),
  wrote: fc.constantFrom(80_000, 80_000, 80_000, 500),
  left: maybe(
    fc.record({
      by: programs,
      left: fc.constantFrom(5, 400, 900),
      keeps: fc.subarray([0, 1, 2, 3, 4, 5], { minLength: 2 }),
    }),
  ),
  neighbours: fc.array(neighbour, { maxLength: 3 }),
  open: maybe(fc.constantFrom(1, 1, 2)),
});

function build(
  { by, wrote, left, neighbours, open },
  { names = ['a', 'b', 'c'], more = [], watches = 0, ...rest } = {},
) {
  const paths = neighbours.map(({ namespace }, index) => `${namespace}/${names[index]}`);
  const line = `${ago(30)} level=info msg="draining shop/w-1"`;
  const manifests = [
    widget({ by, wrote, others: rest.writes }),
    left ? deletedOperator('ops/old', left.by, left).filter((_, index) => left.keeps.includes(index)) : [],
    ...neighbours.map(({ rules, elects, logs, namespace, ...shape }, index) => [
      operator(paths[index], rules, shape),
      elects && shape.replicas && !shape.cron
        ? lease(`${namespace}/leader-${index}`, podOf(paths[index]), { by: shape.program })
        : [],
    ]),
    more,
  ];
  const logs = Object.fromEntries(neighbours.map((each, index) => [paths[index], each.logs ? line : '']));
  const servers = open || watches ? [server((open ?? 1) + watches)] : undefined;
  return widgetSnapshot(manifests, { servers, logs, ...rest });
}

/** Checks a property, and that the generated worlds include enough with a removal and enough without. */
function check(change, property) {
  const seen = { removed: 0, kept: 0 };
  fc.assert(
    fc.property(world, change, (each, changed) => {
      const removed = removals(build(each)).length > 0;
      seen[removed ? 'removed' : 'kept']++;
      property(each, changed, removed);
    }),
    options,
  );
  expect(Math.min(seen.removed, seen.kept)).toBeGreaterThan(options.numRuns / 10);
}

test('renaming workloads changes no plan', () => {
  const suggestive = [
    'widget-operator',
    'influxdb-operator',
    'argocd-server',
    'velero',
    'monitoring',
    'cleanup',
    'acme-webhook',
    'zz',
  ];
  check(fc.shuffledSubarray(suggestive, { minLength: 3, maxLength: 3 }), (each, names) => {
    const planOf = (named) =>
      diagnoseAndPlan(build(each, { names: named })).changes.map(
        (action) => `${action.do} ${named.indexOf(action.target?.name)}`,
      );
    expect(planOf(names)).toEqual(planOf(['a', 'b', 'c']));
  });
});

// Watch counts are never removed entirely: that hides an open watch, as for a user who cannot read /metrics.
test('removing evidence never turns a kept finalizer into a removed one', () => {
  const types = [
    ...[
      'pods',
      'events',
      'serviceaccounts',
      'deployments.apps',
      'cronjobs.batch',
      'leases.coordination.k8s.io',
    ],
    ...['clusterroles', 'clusterrolebindings'].map((name) => `${name}.rbac.authorization.k8s.io`),
    'customresourcedefinitions.apiextensions.k8s.io',
  ];
  const loss = fc.record({
    unread: fc.subarray(types, { maxLength: 2 }),
    failed: fc.subarray(['logs', 'secondLook']),
    expected: fc.constantFrom(1, 1, 2, 0),
  });
  check(loss, (each, lost, removed) => {
    const { unread } = lost;
    // Only a type that the cluster serves can be unread.
    const served = build(each).reads.map(({ type }) => type);
    if (!removed)
      expect(
        removals(build(each, { ...lost, unread: unread.filter((type) => served.includes(type)) })),
      ).toEqual([]);
  });
});

test('adding a sign of life never turns a kept finalizer into a removed one', () => {
  const signs = ({ by = 'widgetd', open }) => [
    { watches: open ? 5 : 0 },
    { writes: [{ manager: by, time: ago(1) }], moved: ['w-1'] },
    { more: [event('Widget', 'shop/w-1', 'Draining', 1, { source: { component: 'remote' } })] },
    { more: [lease('default/1a2b.acme.io', 'laptop', { by })] },
    { more: operator('new/next', manages, { program: by, age: 300 }) },
  ];
  check(fc.nat(4), (each, index, removed) => {
    const isVoid = index === 0 && !each.open;
    // A sign of life also cancels a removal that was planned.
    if (!removed || !isVoid) expect(removals(build(each, signs(each)[index]))).toEqual([]);
  });
});
