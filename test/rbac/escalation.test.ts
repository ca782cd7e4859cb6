import { expect, test } from 'vitest';
import { whyNotGranted } from '../../src/rbac/escalation.ts';

const RBAC = 'rbac.authorization.k8s.io';
const ask = ([verb, resource, group = '', name]) =>
  whyNotGranted({ user: 'u', verb, resource, group, name }, false);

test.for([
  ['*', 'widgets', 'acme.io'],
  ['get', '*'],
  ['escalate', 'clusterroles', RBAC, 'x'],
  ['bind', 'clusterroles', RBAC, 'x'],
  ['impersonate', 'users'],
  ['get', 'secrets', '', 'x'],
  ['list', 'secrets'],
  ['patch', 'secrets', '', 'x'],
  ['create', 'serviceaccounts/token', '', 'x'],
  ['create', 'pods/exec', '', 'x'],
  ['get', 'nodes/proxy', '', 'x'],
  ['create', 'rolebindings', RBAC],
  ['patch', 'clusterroles', RBAC, 'x'],
  ['update', 'deployments', 'apps', 'x'],
  ['create', 'jobs', 'batch'],
  ['create', 'pods'],
  ['patch', 'mutatingwebhookconfigurations', 'admissionregistration.k8s.io', 'x'],
  ['delete', 'configmaps'],
  ['deletecollection', 'configmaps'],
  ['delete', 'namespaces', '', 'x'],
  ['delete', 'customresourcedefinitions', 'apiextensions.k8s.io', 'x'],
  ['delete', 'nodes', '', 'x'],
  ['delete', 'persistentvolumes', '', 'x'],
  ['delete', 'persistentvolumeclaims', '', 'x'],
  ['delete', 'clusterroles', RBAC, 'admin'],
  ['delete', 'clusterrolebindings', RBAC, 'system:node'],
])('never grants %s %s', (access) => {
  expect(ask(access)).toEqual(expect.any(String));
});

test.for([
  ['delete', 'clusterroles', RBAC, 'example'],
  ['delete', 'securitycontextconstraints', 'security.openshift.io', 'example'],
  ['update', 'widgets', 'acme.io', 'w1'],
  ['patch', 'widgets/status', 'acme.io', 'w1'],
  ['list', 'configmaps'],
])('may grant %s %s', (access) => {
  expect(ask(access)).toBeUndefined();
});
