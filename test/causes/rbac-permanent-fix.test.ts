import { describe, expect, test } from 'vitest';
import { NO_ROUTE, shellText } from '../../src/text/command.ts';
import { account, anything, binding, event, manages, operator, widget } from '../attribution/builders.ts';
import { printed } from '../report/printed.ts';
import { ago, diagnosisOf, object, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
const types = [object('v1', 'ConfigMap', 'shop/menu'), object('v1', 'Service', 'shop/till')];
const denial = (user, verb, resource, name) =>
  `${resource} "${name}" is forbidden: User "system:serviceaccount:${user}" cannot ${verb} resource "${resource}" in API group "" in the namespace "shop"`;

function causesOf(stuck, manifests, ...denials) {
  const condition = {
    type: 'Ready',
    status: 'False',
    message: denials.join('; '),
    lastTransitionTime: ago(10),
  };
  const snapshot = snapshotOf([
    { ...stuck, status: { conditions: [condition] } },
    ...types,
    ...manifests.flat(),
  ]);
  return diagnosisOf(snapshot).report.causes.map(({ code, remedies }) => ({
    code,
    commands: remedies.map(({ command }) => command && shellText(command, NO_ROUTE)),
  }));
}

const bundle = terminating(
  object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'shop/web', {
    spec: { serviceAccountName: 'tenant' },
  }),
  ['finalizers.fluxcd.io'],
);
const pruner = operator('flux-system/kustomize-controller', [
  rule('kustomize.toolkit.fluxcd.io', ['kustomizations', 'kustomizations/status'], ['*']),
]);
const edit = object(RBAC, 'ClusterRole', 'edit', {
  metadata: { labels: { 'kubernetes.io/bootstrapping': 'rbac-defaults' } },
  rules: [rule('', ['*'], ['*'])],
});
const reads = ['configmaps', 'services'].map((resource) => denial('shop:tenant', 'get', resource, 'menu'));

test('a tenant that lost its binding is one cause, and gets no grant to read one object', () => {
  const [{ code, commands }, ...others] = causesOf(bundle, [pruner, edit], ...reads);
  expect([code, commands.length, others]).toEqual(['rbac-gap', 1, []]);
  expect(commands[0].match(/--verb=\S+ --resource=\S+/g)).toEqual([
    '--verb=get,list,watch,delete --resource=configmaps',
    '--verb=get,list,watch,delete --resource=services',
  ]);
});

test("an unbound Role in the tenant's namespace is preferred to a default role", () => {
  const role = object(RBAC, 'Role', 'shop/deployer', {
    rules: [rule('', ['configmaps', 'services'], ['get', 'delete'])],
  });
  expect(causesOf(bundle, [pruner, edit, role], ...reads)[0].commands).toEqual([
    'kubectl create rolebinding shop-tenant-deployer -n shop --role=deployer --serviceaccount=shop:tenant',
  ]);
});

const deletes = ['configmaps', 'services'].map((resource) => denial('ops:acme', 'delete', resource, 'menu'));

test('the rules that one role lacks are one cause, with a patch of that role after the grant', () => {
  const causes = causesOf(widget(), [operator('ops/acme', manages)], ...deletes);
  expect(causes).toHaveLength(1);
  expect(causes[0].commands[0]).toContain('stuckctl-grant-');
  expect(causes[0].commands.join('\n').match(/kubectl patch clusterroles\/ops-acme/g)).toHaveLength(2);
});

test('a role that other subjects are also bound to is not widened', () => {
  const [, shared] = binding('other', [], { kind: 'User', name: 'alice' });
  shared.roleRef.name = 'ops-acme';
  const [{ commands }] = causesOf(widget(), [operator('ops/acme', manages), shared], deletes[0]);
  expect(commands[1]).toContain('kubectl create role acme-delete-configmaps -n shop --verb=delete');
});

test("an unbound user-facing role is not mistaken for the controller's role", () => {
  const [, editor] = account('ops/editor', [rule('', ['configmaps'], ['get', 'delete'])]);
  const [{ commands }] = causesOf(widget(), [operator('ops/acme', manages), editor], deletes[0]);
  expect(commands.join()).not.toContain('ops-editor');
});

describe('a permanent fix', () => {
  const role = (name, ...rules) => object(RBAC, 'ClusterRole', name, { rules: [...manages, ...rules] });
  const readsMenu = rule('', ['configmaps'], ['get']);
  const denied = (verb, resource, user = 'ops:acme') => denial(user, verb, resource, 'menu');

  /** Returns every fix except the temporary grant, for a denial that a condition or an event quotes. */
  function permanentFixes(message, manifests = [], medium = 'condition') {
    const conditions = [{ type: 'Ready', status: 'False', message, lastTransitionTime: ago(10) }];
    const reported =
      medium === 'condition'
        ? [{ ...widget(), status: { conditions } }]
        : [widget(), event('Widget', 'shop/w-1', 'CleanupFailed', 10, { type: 'Warning', message })];
    const snapshot = snapshotOf([...reported, ...types, ...operator('ops/acme', manages), ...manifests]);
    const [{ code, remedies }] = printed(diagnosisOf(snapshot).report.causes);
    expect(code).toBe('rbac-gap');
    return remedies.filter(({ command }) => !command.includes('stuckctl-grant-'));
  }

  test.each([
    ['everything', anything],
    ['every verb', [rule('', ['configmaps'], ['*'])]],
    ['impersonation', [readsMenu, rule('', ['serviceaccounts'], ['impersonate'])]],
    ['new bindings', [readsMenu, rule('rbac.authorization.k8s.io', ['rolebindings'], ['create'])]],
  ])('binds no unused role that allows %s', (_, rules) => {
    expect(permanentFixes(denied('get', 'configmaps'), [role('spare', ...rules)])).toMatchObject([
      { summary: expect.stringContaining('Add the missing permission to ClusterRole ops-acme') },
    ]);
  });

  test('binds the narrowest unused role', () => {
    const roles = [role('broad', rule('', ['configmaps'], ['get', 'delete'])), role('narrow', readsMenu)];
    expect(permanentFixes(denied('get', 'configmaps'), roles)[0].command).toContain('--clusterrole=narrow');
  });

  test('is not offered if only an event reports the denial', () => {
    expect(permanentFixes(denied('get', 'configmaps'), [role('spare', readsMenu)], 'event')).toEqual([]);
  });

  test("is not offered for a ServiceAccount that is neither the controller's nor named by the object", () => {
    expect(permanentFixes(denied('get', 'configmaps', 'shop:intern'), [role('spare', readsMenu)])).toEqual(
      [],
    );
  });

  test('adds no rule that allows privilege escalation', () => {
    expect(permanentFixes(denied('impersonate', 'serviceaccounts'))).toEqual([]);
  });

  test.each([
    ['get', 'configmaps', 'repair'],
    ['get', 'secrets', 'data-loss'],
    ['delete', 'configmaps', 'data-loss'],
  ])('that allows %s on all %s says so, and has risk %s', (verb, resource, risk) => {
    const ownerReferences = [
      { apiVersion: 'acme.io/v1', kind: 'Widget', name: 'w-1', uid: 'Widget:shop/w-1' },
    ];
    const owned = object('v1', 'ConfigMap', 'shop/part', { metadata: { ownerReferences } });
    expect(permanentFixes(denial('ops:acme', verb, resource, 'part'), [owned])).toMatchObject([
      {
        risk,
        summary: expect.stringContaining(
          `This allows the ServiceAccount to ${verb} all ${resource} cluster-wide.`,
        ),
      },
    ]);
  });
});
