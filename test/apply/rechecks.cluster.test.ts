import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ownerReference } from '../cluster/api/ref.ts';
import { startCluster } from '../cluster/cluster.ts';
import { configMap, createNamespace, withMetadata } from '../cluster/manifests/core.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { createManaged } from '../cluster/operator/operator.ts';
import { sampleProject, slowly } from '../cluster/operator/sample.ts';
import { finalizersOf, unblock } from '../diagnosis/commands.ts';
import { withProxy } from '../faults/proxy.ts';

// Each namespace has three causes, and so three steps.

const NAMESPACES = ['quiet', 'owning', 'stale', 'returning'];
const projects = ['anchors', 'beacons', 'cranes'].map((name) =>
  sampleProject(name, `${name[0].toUpperCase()}${name.slice(1, -1)}`, { elects: false }),
);
const objectsIn = (namespace) => projects.map(({ type }) => type.named('one', namespace, { spec: slowly }));
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ crds: projects.flatMap(({ crds }) => crds) });
  await Promise.all(projects.map(({ operator }) => operator.install(cluster)));
  for (const namespace of NAMESPACES) await createNamespace(cluster, namespace);
  await createManaged(cluster, NAMESPACES.flatMap(objectsIn));
  await Promise.all(projects.map(({ operator }) => operator.uninstall(cluster, [])));
  for (const object of NAMESPACES.flatMap(objectsIn)) await cluster.delete(object);
});
afterAll(() => cluster?.stop());

/** Runs `change` during the first step's write, and delays that write until the scan is too old for the next step. */
function clear(namespace, change, faultAfterwards) {
  let changed = null;
  const inject = async (call) => {
    if (call.verb === 'write' && change) changed ??= Promise.all([change(), sleep(10_100)]);
    await changed;
    return changed && faultAfterwards?.(call);
  };
  return withProxy(cluster, inject, async ({ kubeconfig, calls }) => {
    const flags = ['-n', namespace, '--yes', '--max-risk=skip-cleanup', '--timeout=1s'];
    const outcome = await unblock(cluster, flags, { kubeconfig });
    return { ...outcome, calls, statuses: outcome.steps.slice(0, 3).map(({ status }) => status) };
  });
}

const expectLastFinalizerKept = async (namespace) =>
  expect(await finalizersOf(cluster, [objectsIn(namespace)[2]])).toEqual([[projects[2].finalizer]]);

test('if the cluster does not change, each step is applied', async () => {
  expect((await clear('quiet')).statuses).toEqual(['applied', 'applied', 'applied']);
});

test('a PVC that becomes an indirect dependent of an object cancels the steps that may delete it', async () => {
  const ownedBy = (owner, object) => withMetadata(object, { ownerReferences: [ownerReference(owner)] });
  const { code, statuses } = await clear('owning', async () => {
    const link = await cluster.create(
      ownedBy(await cluster.get(objectsIn('owning')[2]), configMap('owning', 'link')),
    );
    await cluster.create(ownedBy(link, provisionedVolume('owning', 'data').claim));
  });
  expect([code, statuses]).toEqual([2, ['applied', 'cancelled', 'cancelled']]);
  await expectLastFinalizerKept('owning');
});

test('a cache that has become stale cancels the remaining steps', async () => {
  const cachedOnly = configMap('stale', 'ghost', { metadata: { finalizers: ['example.com/hold'] } });
  await cluster.create(cachedOnly);
  await cluster.delete(cachedOnly);
  const empty = { kind: 'PartialObjectMetadataList', metadata: { resourceVersion: '1' }, items: [] };
  const emptyList = ({ response }) =>
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(empty));
  const { statuses } = await clear(
    'stale',
    async () => undefined,
    ({ kind }) => kind === 'list-exact configmaps' && emptyList,
  );
  expect(statuses).toEqual(['applied', 'cancelled', 'cancelled']);
  await expectLastFinalizerKept('stale');
});

test('a controller that comes back between two steps cancels the removal of its finalizer', async () => {
  const { code, statuses } = await clear('returning', () => projects[2].operator.install(cluster));
  expect([code, statuses[0], statuses[2]]).toEqual([2, 'applied', 'cancelled']);
  await expectLastFinalizerKept('returning');
});
