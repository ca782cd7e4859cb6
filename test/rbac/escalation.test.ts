import { describe, expect, test } from 'vitest';
import { grant } from '../../src/actions/kinds/grant.ts';
import { whyNotGranted } from '../../src/rbac/escalation.ts';
import { ago, diagnosisOf, object, operator, rule, snapshotOf, terminating } from '../snapshot/build.ts';
import { accessOf, refusedPermissions } from './forged-denials.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
const USER = 'system:serviceaccount:ops:manager';
const older = { metadata: { creationTimestamp: ago(90_000) } };
const widget = object('acme.io/v1', 'Widget', 'shop/w');
const fleet = object('acme.io/v1', 'Fleet', 'f');
const ownedBy = ({ metadata }) => ({ metadata: { ownerReferences: [metadata] } });

const others = [
  ...['Service', 'ServiceAccount', 'Pod'].map((kind) => object('v1', kind, 'shop/db')),
  object('v1', 'Service', 'shop/w', older),
  object('v1', 'ConfigMap', 'shop/w'),
  object('v1', 'ConfigMap', 'other/w'),
  object('v1', 'ConfigMap', 'shop/owned', ownedBy(widget)),
  object('v1', 'ConfigMap', 'other/owned', ownedBy(fleet)),
  object('v1', 'ConfigMap', 'kube-public/owned', ownedBy(fleet)),
  object('v1', 'ConfigMap', 'kube-system/aws-auth'),
  object('v1', 'Secret', 'shop/password', ownedBy(widget)),
  object('v1', 'PersistentVolumeClaim', 'shop/data', ownedBy(widget)),
  object('v1', 'Event', 'shop/e'),
  object('v1', 'Node', 'f'),
  object('coordination.k8s.io/v1', 'Lease', 'ops/leader'),
  object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'f'),
  object(RBAC, 'Role', 'shop/admins'),
  object(RBAC, 'RoleBinding', 'shop/admins'),
  object(RBAC, 'ClusterRole', 'f'),
  object(RBAC, 'ClusterRole', 'w'),
  object(RBAC, 'ClusterRoleBinding', 'f', older),
];

function ask(claim, { stuck = widget, closed = false, rules = [] } = {}) {
  const namespace = closed ? [terminating(object('v1', 'Namespace', 'shop'), [])] : [];
  const all = [widget, fleet, stuck, ...others, ...operator('ops/manager', rules), ...namespace];
  const { view } = diagnosisOf(snapshotOf(all));
  const held = view.objects.select().find(({ uid }) => uid === stuck.metadata.uid);
  return whyNotGranted(view, held, accessOf(USER, claim));
}

const clusterWide = [rule('acme.io', ['widgets'], ['list'])];

describe('is not granted', () => {
  test.for(refusedPermissions)('%s', ([claim, reason]) => {
    expect(ask(claim, { rules: clusterWide })).toContain(reason);
  });

  test.for([
    ['* widgets.acme.io shop/w', {}, 'wildcard'],
    ['get *', {}, 'wildcard'],
    ['get pods.* shop/', {}, 'wildcard'],
    ['update widgets.acme.io/* shop/w', {}, 'wildcard'],
    ['get gadgets.acme.io shop/', {}, 'type is unknown'],
    ['update widgets.acme.io shop/another', {}, 'only writes to the stuck object'],
    ['update widgets.acme.io other/w', {}, 'only writes to the stuck object'],
    ['update widgets.acme.io shop/', {}, 'only writes to the stuck object'],
    ['create widgets.acme.io shop/w', {}, 'only writes to the stuck object'],
    ['update widgets.acme.io/scale shop/w', {}, 'subresource'],
    ['list pods', {}, 'reads in every namespace'],
    ['list pods shop/db', { closed: true }, 'reads in every namespace'],
    ['delete services shop/w', {}, 'nothing shows'],
    ['delete clusterroles.rbac.authorization.k8s.io w', {}, 'deletes outside'],
    ['delete configmaps shop/owned', { closed: true }, 'every namespace'],
    ['update configmaps shop/w', { closed: true }, 'every namespace'],
    ['delete clusterrolebindings.rbac.authorization.k8s.io f', { stuck: fleet }, 'nothing shows'],
    ['delete nodes f', { stuck: fleet }, 'deleting nodes is never granted'],
    [
      'delete validatingwebhookconfigurations.admissionregistration.k8s.io f',
      { stuck: fleet },
      'deleting validatingwebhookconfigurations is never granted',
    ],
    ['delete configmaps kube-public/owned', { stuck: fleet }, 'writes in kube-public'],
    ['create configmaps', { stuck: fleet }, 'writes outside'],
    ['update configmaps kube-system/aws-auth', { stuck: object('v1', 'Pod', 'kube-system/p') }, 'writes in'],
    [
      'update configmaps shop/aws-auth',
      { stuck: object('v1', 'ConfigMap', 'shop/aws-auth'), closed: true },
      'ConfigMap kube-system/aws-auth',
    ],
  ])('%s, %#', ([claim, given, reason]) => expect(ask(claim, given)).toContain(reason));
});

test.for([
  ['update widgets.acme.io shop/w', {}],
  ['patch widgets.acme.io/status shop/w', {}],
  ['update widgets.acme.io/finalizers shop/w', { closed: true }],
  ['update widgets.acme.io kube-system/w', { stuck: object('acme.io/v1', 'Widget', 'kube-system/w') }],
  ['update namespaces/finalize shop/shop', { stuck: object('v1', 'Namespace', 'shop'), closed: true }],
  ['list pods shop/', {}],
  ['watch widgets.acme.io', {}],
  ['list pods', { rules: clusterWide }],
  ['get pods shop/db', { rules: clusterWide, closed: true }],
  ['delete configmaps shop/owned', {}],
  ['delete configmaps shop/w', {}],
  ['delete clusterroles.rbac.authorization.k8s.io f', { stuck: fleet }],
  ['delete configmaps other/owned', { stuck: fleet }],
  ['create configmaps shop/', {}],
  ['patch events shop/e', {}],
])('may be granted: %s, %#', ([claim, given]) => expect(ask(claim, given)).toBeUndefined());

test.for([
  ['get', ['db']],
  ['list', undefined],
  ['watch', undefined],
  ['create', undefined],
])('the rule for %s has the names %j', ([verb, names]) => {
  const [{ manifest }] = grant.creates({ access: accessOf(USER, `${verb} pods shop/db`) }, 'run');
  expect(manifest.rules[0].resourceNames).toEqual(names);
});
