import { expect, test } from 'vitest';
import { NO_ROUTE, shellText } from '../../src/text/command.ts';
import { account, binding, manages, operator, widget } from '../attribution/parts.ts';
import { ago, diagnosisOf, object, rule, snapshotOf, terminating } from '../snapshot/build.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
const types = [object('v1', 'ConfigMap', 'shop/menu'), object('v1', 'Service', 'shop/till')];
const denial = (user, verb, resource, name) =>
  `${resource} "${name}" is forbidden: User "system:serviceaccount:${user}" cannot ${verb} resource "${resource}" in API group "" in the namespace "shop"`;

function causesOf(held, manifests, ...denials) {
  const condition = {
    type: 'Ready',
    status: 'False',
    message: denials.join('; '),
    lastTransitionTime: ago(10),
  };
  const snapshot = snapshotOf([
    { ...held, status: { conditions: [condition] } },
    ...types,
    ...manifests.flat(),
  ]);
  return diagnosisOf(snapshot).report.causes.map(({ code, remedies }) => ({
    code,
    commands: remedies.map(({ command }) => command && shellText(command, NO_ROUTE)),
  }));
}

const bundle = terminating(object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'shop/web'), [
  'finalizers.fluxcd.io',
]);
const pruner = operator('flux-system/kustomize-controller', [
  rule('kustomize.toolkit.fluxcd.io', ['kustomizations', 'kustomizations/status'], ['*']),
]);
const edit = object(RBAC, 'ClusterRole', 'edit', {
  metadata: { labels: { 'kubernetes.io/bootstrapping': 'rbac-defaults' } },
  rules: [rule('', ['*'], ['*'])],
});
const reads = ['configmaps', 'services'].map((resource) => denial('shop:tenant', 'get', resource, 'menu'));

test('a tenant that lost its binding is one cause, and gets no grant to read one object', () => {
  expect(causesOf(bundle, [pruner, edit], ...reads)).toEqual([
    {
      code: 'rbac-gap',
      commands: [
        'kubectl create rolebinding shop-tenant-edit -n shop --clusterrole=edit --serviceaccount=shop:tenant',
      ],
    },
  ]);
});

test('a Role in its namespace that nothing binds comes before a default role', () => {
  const role = object(RBAC, 'Role', 'shop/deployer', {
    rules: [rule('', ['configmaps', 'services'], ['*'])],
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

test('a role that others are bound to as well is not widened', () => {
  const [, shared] = binding('other', [], { kind: 'User', name: 'alice' });
  shared.roleRef.name = 'ops-acme';
  const [{ commands }] = causesOf(widget(), [operator('ops/acme', manages), shared], deletes[0]);
  expect(commands[1]).toContain('kubectl create role acme-delete-configmaps -n shop --verb=delete');
});

test('an unbound role for people is not taken for that of the controller', () => {
  const [, editor] = account('ops/editor', [rule('', ['configmaps'], ['*'])]);
  const [{ commands }] = causesOf(widget(), [operator('ops/acme', manages), editor], deletes[0]);
  expect(commands.join()).not.toContain('ops-editor');
});
