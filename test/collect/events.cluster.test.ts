import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { configMap, createNamespace, namespace, withMetadata } from '../cluster/manifests/core.ts';
import { addEvents, podEvent } from '../cluster/manifests/events.ts';
import { diagnose } from '../diagnosis/commands.ts';
import { withProxy } from '../faults/proxy.ts';

// The cluster has more Events than the scan lists, and the first of them by key are all in `a-noisy`.

const FINALIZER = 'example.net/archive';
const archived = (space) => withMetadata(podEvent('zz-archived', space), { finalizers: [FINALIZER] });
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster();
  await addEvents(cluster, 'a-noisy');
});
afterAll(() => cluster?.stop());

/** Runs a command, and adds the Event list requests that it sent to its result. */
async function eventLists(command) {
  return withProxy(
    cluster,
    () => undefined,
    async ({ kubeconfig, calls }) => ({
      ...(await command({ kubeconfig })),
      lists: calls.filter(({ type }) => type === 'events').map(({ url }) => url.pathname + url.search),
    }),
  );
}

test('a healthy cluster costs one page of Events, and the report says so', async () => {
  const { code, coverage, lists } = await eventLists((options) => diagnose(cluster, [], options));
  expect(lists).toEqual(['/api/v1/events?limit=500']);
  expect(code).toBe(0);
  expect(coverage).toMatchObject({ complete: true, eventsOnDemand: true, typesRead: coverage.typesTotal });
  expect((await cluster.stuckctl(['diagnose'])).stdout).toMatch(/\(not\s+all\s+Events\)/);
});

test.for([
  ['few', (space) => createNamespace(cluster, space)],
  ['many', (space) => addEvents(cluster, space)],
])('preflight and diagnose find the Event that blocks a namespace with %s Events', async ([space, fill]) => {
  await fill(space);
  await cluster.create(archived(space));
  const preflight = await cluster.stuckctl(['preflight', `ns/${space}`, '-ojson']);
  expect(preflight.stdout).toContain(`events/${space}/zz-archived`);

  await cluster.delete(namespace(space));
  await cluster.waitTerminating(archived(space));
  const file = join(cluster.directory, `${space}.json`);
  const { lists, ...report } = await eventLists((options) =>
    diagnose(cluster, [`ns/${space}`, `--report=snapshot=${file}`], options),
  );
  expect(report.edges).toContainEqual(
    expect.objectContaining({ from: `namespaces/${space}`, to: `events/${space}/zz-archived` }),
  );
  expect(report.causes.map(({ summary }) => summary)).toEqual([expect.stringContaining(FINALIZER)]);
  const unselective = lists.filter((path) => !/namespaces\/(few|many|default)\/|fieldSelector/.test(path));
  expect(unselective).toEqual(['/api/v1/events?limit=500']);
  expect(await diagnose(cluster, [`ns/${space}`, '--from', file])).toEqual(report);

  const force = ['--yes', '--force-finalizer=kubernetes', '--max-risk=data-loss', '--stuck-after=0s'];
  expect((await cluster.stuckctl(['unblock', `ns/${space}`, '--timeout=1s', ...force])).code).toBe(2);
  expect(await cluster.exists(namespace(space))).toBe(true);
});

test('a stuck Event in a live namespace is found with -n or by type, and a snapshot without it exits 3', async () => {
  await createNamespace(cluster, 'quiet');
  await cluster.create(archived('quiet'));
  await cluster.delete(archived('quiet'));
  for (const scope of [
    ['events', '-A'],
    ['-n', 'quiet'],
  ]) {
    const { code, objects } = await diagnose(cluster, scope);
    expect([code, objects.map(({ id }) => id)]).toEqual([
      2,
      expect.arrayContaining(['events/quiet/zz-archived']),
    ]);
  }
  const file = join(cluster.directory, 'partial.json');
  await cluster.stuckctl(['snapshot', file]);
  for (const target of ['events', 'event/zz-archived'])
    expect((await diagnose(cluster, [target, '-n', 'quiet', '--from', file])).code).toBe(3);
});

test('delete reports whether a named Event finished deleting', async () => {
  const event = await cluster.create(podEvent('zz-unwanted', 'a-noisy'));
  const { code, stderr } = await cluster.stuckctl(['delete', 'event/zz-unwanted', '-n', 'a-noisy', '--yes']);
  expect([code, await cluster.exists(event)], stderr).toEqual([0, false]);
  const stuck = await cluster.create(archived('a-noisy'));
  const words = ['delete', 'event/zz-archived', '-n', 'a-noisy', '--yes', '--timeout=2s'];
  expect((await cluster.stuckctl(words)).code).toBe(2);
  await cluster.patch(stuck, { metadata: { finalizers: null } });
});

test("an object's own Events are read in a namespace that is crowded with others", async () => {
  const stuck = await cluster.create(
    configMap('a-noisy', 'held', { metadata: { finalizers: ['example.net/keep'] } }),
  );
  await cluster.delete(stuck);
  await cluster.create({
    ...podEvent('zz-refusal', 'a-noisy'),
    involvedObject: {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      namespace: 'a-noisy',
      name: 'held',
      uid: stuck.metadata.uid,
    },
    type: 'Warning',
    reason: 'CleanupFailed',
    message: 'failed to delete the bucket: access denied',
    source: { component: 'archiver' },
    lastTimestamp: new Date(Date.now() + 1000).toISOString(),
  });
  const { causes } = await diagnose(cluster, ['cm/held', '-n', 'a-noisy']);
  expect(JSON.stringify(causes)).toContain('failed to delete the bucket');
});
