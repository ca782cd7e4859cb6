import { expect, test } from 'vitest';
import { itemsOf } from '../../src/plan/rescue/salvage/classify.ts';

const stored = (kind, raw = {}, type = `${kind.toLowerCase()}s.acme.io`) => ({
  target: { type, kind, version: 'v1', namespace: 'shop', name: 'one', uid: kind },
  raw,
});
const subfolderOf = (...all) => itemsOf(all, new Set())[0].shelf;
const condition = (type, status) => ({ conditions: [{ type, status }] });

test.for([
  { phase: 'Completed' },
  { state: 'Succeeded' },
  { phase: 'PartiallyFailed' },
  { jobStatus: 'SUCCEEDED' },
  { complete: true },
  { completed: '2026-01-01T00:00:00Z' },
  { completionTime: '2026-01-01T00:00:00Z' },
  { finishedAt: '2026-01-01T00:00:00Z' },
  condition('Complete', 'True'),
  condition('Succeeded', 'False'),
])('a custom resource with status %j is set aside', (status) => {
  expect(subfolderOf(stored('Task', { status }))).toBe('jobs');
});

test.for([
  undefined,
  { phase: 'Running' },
  { state: 'ready', lastBackupTime: '2026-01-01T00:00:00Z' },
  { provisioningState: 'Succeeded' },
  { complete: false, failed: 0 },
  { conditions: [{ type: 'Ready', status: 'True', reason: 'Succeeded' }] },
  condition('LastBackupSucceeded', 'True'),
  condition('Failed', 'False'),
  condition('Successful', 'True'),
])('a custom resource with status %j is restored', (status) => {
  expect(subfolderOf(stored('Database', { status }))).toBe('content');
});

test('a restore is set aside though it has not ended', () => {
  expect(subfolderOf(stored('DatabaseRestore', { status: { phase: 'Running' } }))).toBe('jobs');
});

test('a database that reports a failure is restored, if it runs a StatefulSet', () => {
  const ownerReferences = [{ uid: 'Database', controller: true }];
  const set = stored('StatefulSet', { metadata: { ownerReferences } }, 'statefulsets.apps');
  expect(subfolderOf(stored('Database', { status: { phase: 'Failed' } }), set)).toBe('content');
});

test("an operator's Secret and PVC are restored, because it would create different ones", () => {
  const raw = { metadata: { ownerReferences: [{ kind: 'Database', controller: true }] } };
  const kinds = [
    stored('Secret', raw, 'secrets'),
    stored('PersistentVolumeClaim', raw, 'persistentvolumeclaims'),
    stored('Service', raw, 'services'),
  ];
  expect(kinds.map((each) => subfolderOf(each))).toEqual(['secrets', '', 'owned']);
});

test('a custom resource that works on a PVC is set aside, unless it serves or owns that PVC', () => {
  const claim = (ownerReferences) =>
    stored('PersistentVolumeClaim', { metadata: { ownerReferences } }, 'persistentvolumeclaims');
  const copier = (status) => stored('Copier', { spec: { into: { claim: 'one' } }, status });
  expect(subfolderOf(copier({ lastTrigger: 'a' }), claim())).toBe('jobs');
  expect(subfolderOf(copier({ phase: 'Ready' }), claim())).toBe('content');
  expect(subfolderOf(copier({ lastTrigger: 'a' }), claim([{ uid: 'Copier' }]))).toBe('content');
});

test('an owned custom resource is restored, with its dependents, only if it has a finalizer', () => {
  const under = (uid, finalizers, apiVersion = 'acme.io/v1') => ({
    metadata: { finalizers, ownerReferences: [{ apiVersion, uid, controller: true }] },
  });
  const all = [
    stored('Pool', { metadata: { finalizers: ['acme.io/pool'] } }),
    stored('Machine', under('Pool', ['acme.io/machine'])),
    stored('BootConfig', under('Machine')),
    stored('Monitor', under('Pool')),
    stored('Address', under('Pod', ['acme.io/address'], 'v1')),
  ];
  expect(itemsOf(all, new Set()).map(({ shelf }) => shelf)).toEqual([
    'content',
    'content',
    'content',
    'owned',
    'owned',
  ]);
});

test("a route to a Service that has its PVC's name is restored", () => {
  const route = stored('Route', { spec: { to: { kind: 'Service', name: 'one' } }, status: { host: 'a' } });
  expect(subfolderOf(route, stored('PersistentVolumeClaim', {}, 'persistentvolumeclaims'))).toBe('content');
});

test('the dependents of a restore are set aside with it, and so is a restore that runs a Deployment', () => {
  const ownerReferences = [{ apiVersion: 'acme.io/v1', uid: 'Restore', controller: true }];
  const part = stored('Copy', { metadata: { ownerReferences, finalizers: ['acme.io/copy'] } });
  const mover = stored('Deployment', { metadata: { ownerReferences } }, 'deployments.apps');
  const subfolders = itemsOf([stored('Restore'), part, mover], new Set()).map(({ shelf }) => shelf);
  expect(subfolders).toEqual(['jobs', 'jobs', 'owned']);
});
