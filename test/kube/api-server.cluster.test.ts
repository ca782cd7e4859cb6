import { afterAll, beforeAll, expect, test } from 'vitest';
import { discover } from '../../src/kube/discovery.ts';
import { metadataOf } from '../../src/kube/json-list.ts';
import { LAST_APPLIED } from '../../src/kube/metadata.ts';
import { listAll } from '../../src/kube/paging.ts';
import { protobufListSink } from '../../src/kube/protobuf-list.ts';
import { startCluster } from '../cluster/cluster.ts';
import { until } from '../cluster/wait.ts';
import { failureOf, open } from './mock-server.ts';

const secrets = { group: '', version: 'v1', resource: 'secrets', namespace: 'default' };
const roles = { group: 'rbac.authorization.k8s.io', version: 'v1', resource: 'clusterroles' };
const secret = (name, metadata) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'default', ...metadata },
});
const same = (metadata) => metadata;

let cluster = null;
beforeAll(async () => {
  cluster = await startCluster();
  const { uid } = (await cluster.create(secret('owner'))).metadata;
  const held = secret('held', {
    labels: { app: 'web' },
    annotations: { note: 'żółw', [LAST_APPLIED]: 'hunter2' },
    finalizers: ['example.com/hold'],
    ownerReferences: [{ apiVersion: 'v1', kind: 'Secret', name: 'owner', uid, blockOwnerDeletion: true }],
  });
  await cluster.delete(await cluster.create(held));
});
afterAll(() => cluster?.stop());

test('protobuf metadata equals the metadata of the full JSON', async () => {
  const { reader } = await open(cluster.kubeconfig);
  for (const address of [
    secrets,
    { ...roles, resource: 'clusterrolebindings' },
    { ...secrets, resource: 'pods' },
  ]) {
    for (const details of [false, true]) {
      const expected = (await reader.list(address)).items.map((item) => metadataOf(item, details));
      expect((await reader.listMetadata(address, same, { details })).items).toEqual(expected);
    }
  }
  const { items } = await reader.listMetadata(secrets, same, { fieldSelector: 'metadata.name=held' });
  expect(items).toMatchObject([{ deletionGracePeriodSeconds: 0, managedFields: [{ operation: 'Update' }] }]);
  expect(items[0].annotations).toEqual({ note: 'żółw' });
});

test('protobuf pages combine into the full list', async () => {
  const { reader, connection } = await open(cluster.kubeconfig);
  const paged = await listAll(
    connection.transport,
    roles,
    {},
    {
      accept: 'application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1',
      pageSize: 7,
      sink: () => protobufListSink(({ name }) => name, false),
    },
  );
  expect(paged.items).toEqual((await reader.list(roles)).items.map(({ metadata }) => metadata.name));
});

test('an error in protobuf reads like the one in JSON', async () => {
  const { reader } = await open(cluster.kubeconfig, { as: 'nobody' });
  const error = await failureOf(reader.listMetadata(secrets, same));
  expect(error).toMatchObject({ status: 403, reason: 'Forbidden', details: { kind: 'secrets' } });
  expect(error.message).toBe((await failureOf(reader.list(secrets))).message);
});

test('dry runs change nothing, and real writes do', async () => {
  const { reader, writer } = await open(cluster.kubeconfig);
  const address = { ...secrets, name: 'target' };
  const created = await writer.send(
    { method: 'POST', address: secrets, body: secret('target') },
    { dryRun: false },
  );
  const patch = [{ op: 'add', path: '/metadata/labels', value: { a: 'b' } }];
  const removal = { method: 'DELETE', address, body: { preconditions: { uid: created.metadata.uid } } };

  expect((await reader.dryRunPatch(address, patch)).metadata.labels).toEqual({ a: 'b' });
  await reader.dryRunDelete(address, created.metadata.uid);
  await writer.send(removal, { dryRun: true });
  expect(await failureOf(reader.dryRunDelete(address, 'other'))).toMatchObject({ status: 409 });
  const denied = await failureOf(reader.dryRunPatch(address, patch, { user: 'zoë', groups: ['ops'] }));
  expect(denied.message).toContain('User "zoë" cannot patch');
  expect(await reader.get(address)).toEqual(created);

  const patched = await writer.send({ method: 'PATCH', address, body: patch }, { dryRun: false });
  expect(patched.metadata.managedFields[0].manager).toBe('stuckctl');
  await writer.send(removal, { dryRun: false });
  expect(await failureOf(reader.get(address))).toMatchObject({ status: 404, details: { name: 'target' } });
});

test('all three access reviews answer', async () => {
  const { reader } = await open(cluster.kubeconfig);
  const resourceAttributes = { namespace: 'default', verb: 'get', resource: 'secrets' };
  expect(await reader.review('selfsubjectaccessreviews', { resourceAttributes })).toMatchObject({
    allowed: true,
  });
  for (const kind of ['subjectaccessreviews', 'localsubjectaccessreviews']) {
    expect(await reader.review(kind, { user: 'nobody', resourceAttributes }, 'default')).toEqual({
      allowed: false,
    });
  }
});

test('aggregated and legacy discovery agree, also on a dead APIService', async () => {
  const { reader, writer } = await open(cluster.kubeconfig);
  const dead = { group: 'dead.example.com', version: 'v1' };
  const spec = {
    ...dead,
    groupPriorityMinimum: 1,
    versionPriority: 1,
    service: { namespace: 'default', name: 'none' },
  };
  const address = { group: 'apiregistration.k8s.io', version: 'v1', resource: 'apiservices' };
  await writer.send(
    { method: 'POST', address, body: { metadata: { name: 'v1.dead.example.com' }, spec } },
    { dryRun: false },
  );
  await until('discovery to fail', async () => (await discover(reader)).failures.length > 0);

  const aggregated = await discover(reader);
  const legacy = await discover({ getPath: (path) => reader.getPath(path) });
  const byName = ({ types }) =>
    Object.fromEntries(types.map((type) => [`${type.resource}.${type.group}`, type]));
  expect(byName(legacy)).toEqual(byName(aggregated));
  expect(byName(legacy)['horizontalpodautoscalers.autoscaling'].versions.slice(0, 2)).toEqual(['v2', 'v1']);
  expect(byName(legacy)['events.events.k8s.io']).toBeUndefined();
  for (const { failures, types, serverVersion } of [aggregated, legacy]) {
    expect(failures).toMatchObject([dead]);
    expect(types[0].group).toBe('');
    expect(serverVersion).toMatch(/^v1\./);
  }
});

test('reads survive a restart of the API server', async () => {
  const { reader } = await open(await cluster.userKubeconfig('lister', { clusterRoles: ['cluster-admin'] }));
  const before = await reader.list(secrets);
  await cluster.apiServer.stop();
  const [after] = await Promise.all([reader.list(secrets), cluster.apiServer.start()]);
  expect(after.items).toEqual(before.items);
});
