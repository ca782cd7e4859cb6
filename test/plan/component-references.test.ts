import { describe, expect, test } from 'vitest';
import { scopeOf } from '../../src/diagnosis/scope.ts';
import { object } from '../snapshot/build.ts';
import {
  crane,
  disk,
  dock,
  eventOn,
  manager,
  planOf,
  retainedVolumesIn,
  retainingInShop,
  riskOf,
  shop,
  terminatingOfKind,
  under,
} from './docks-and-cranes.ts';

// A parent (`whole`) references its component (`part`) and waits for it, and the component waits for the Crane.
// Other references to the component must not make it look like a configuration that tenants share.

const named = { dockRef: { name: 'part' } };
const part = dock('shop/part');
const middle = dock('shop/middle', under(part));
const naming = (manifest) => ({ ...manifest, spec: named });
const belowThePart = [
  ['nothing else references the component', [crane(under(part))]],
  ["the component's dependent references it", [naming(crane(under(part)))]],
  ["the component's indirect dependent references it", [middle, naming(crane(under(middle)))]],
  ['a backup also references the component', [crane(under(part)), naming(dock('shop/backup'))]],
];

describe.for([
  ['spec', { spec: named }],
  ['spec and status', { spec: named, status: named }],
])('a parent references its component in its %s', ([, fields]) => {
  const whole = dock('shop/whole', {}, fields);
  describe.for([
    ['has a terminating child', dock('shop/child', under(whole))],
    [
      'reports an error',
      eventOn(whole, 'failed to delete: DependencyViolation: it has a dependent object', 'Warning'),
    ],
  ])('and %s', ([, sign]) => {
    test.for(belowThePart)('its disk is at risk if %s', ([, below]) => {
      const manifests = [whole, sign, part, ...below, ...disk('shop', under(whole))];
      expect(riskOf(manifests, { scope: shop })).toEqual(['data-loss']);
      const scope = scopeOf(['crane/one'], { namespace: 'shop' });
      expect(retainedVolumesIn(planOf(manifests, { ...retainingInShop, scope }))).toEqual(['v-data']);
    });
  });
});

test.for(belowThePart)("a cluster-scoped parent's Namespace is at risk if %s", ([, below]) => {
  const whole = terminatingOfKind(
    'Tenant',
    'acme',
    {},
    { spec: { dockRef: { name: 'part', namespace: 'shop' } } },
  );
  const manifests = [
    ...manager('tenant', 'tenants'),
    ...[whole, dock('shop/child', under(whole)), part, ...below],
    object('v1', 'Namespace', 'acme-prod', { metadata: under(whole) }),
  ];
  expect(riskOf(manifests, { scope: shop })).toEqual(['data-loss']);
});
