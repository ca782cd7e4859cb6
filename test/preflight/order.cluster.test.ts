import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ownerReference } from '../cluster/api/ref.ts';
import { startCluster } from '../cluster/cluster.ts';
import { createNamespace, deployment, namespace } from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { read, rule } from '../cluster/manifests/rbac.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { csiDriver } from '../cluster/operator/csi-driver.ts';
import { createManaged, defineOperator } from '../cluster/operator/operator.ts';
import { sampleProject } from '../cluster/operator/sample.ts';

const stores = Object.fromEntries(
  ['vault', 'cellar', 'ledger'].map((name) => [name, sampleProject(name, 'Store', { elects: false })]),
);

/**
 * The names sort each used object before its users, which is the wrong order. A Lane is blocked by a Ticket, which
 * has no finalizer, and by a Voyage, which has no field that refers to the Lane.
 */
function harbour() {
  const group = 'harbour.example.com';
  const [berths, lanes] = ['Berth', 'Lane'].map((kind) => customType(group, kind, { scope: 'Cluster' }));
  const [tickets, voyages] = ['Ticket', 'Voyage'].map((kind) => customType(group, kind));
  const blockedBy = (type, ...users) => ({
    type,
    finalizer: `${group}/in-use`,
    async cleanup(_, { api }) {
      const all = await Promise.all(users.map((user) => api.list(user)));
      return all.flat().length === 0;
    },
  });
  const operator = defineOperator({
    namespace: 'harbour-system',
    elects: false,
    extraRules: [rule(tickets, read)],
    controllers: [blockedBy(berths, lanes), blockedBy(lanes, tickets, voyages), blockedBy(voyages)],
  });
  const managed = [
    berths.named('north'),
    lanes.named('deep', undefined, { spec: { endsAt: 'north' } }),
    voyages.named('maiden', 'harbour'),
  ];
  const ticket = tickets.named('season', 'harbour', { spec: { goodFor: 'deep' } });
  return { operator, managed, ticket, crds: [berths, lanes, tickets, voyages].map(({ crd }) => crd) };
}
const port = harbour();
let cluster = null;

beforeAll(async () => {
  cluster = await startCluster({ crds: [...Object.values(stores), port].flatMap(({ crds }) => crds) });
});
afterAll(() => cluster?.stop());

async function preflight(manifests, ...flags) {
  const stdin = manifests.map((each) => JSON.stringify(each)).join('\n---\n');
  const run = (...more) => cluster.stuckctl(['preflight', '-f', '-', ...flags, ...more], { stdin });
  const { stdout, stderr } = await run('-ojson');
  expect(stderr).toBe('');
  return { ...JSON.parse(stdout), text: async () => (await run()).stdout.replace(/\s+/g, ' ') };
}

async function paste(commands) {
  expect(commands).not.toEqual([]);
  const env = {
    PATH: `${dirname(cluster.binaries.kubectl)}:${process.env.PATH}`,
    KUBECACHEDIR: join(cluster.directory, 'kubectl-cache'),
  };
  const { code, stderr } = await cluster.run('sh', ['-ec', commands.join('\n')], { env });
  expect(code, stderr).toBe(0);
}

async function storeWithDisk(name) {
  const project = stores[name];
  const [store, disk] = [project.object('main'), provisionedVolume(name, 'data')];
  await project.install(cluster, store);
  await disk.install(cluster);
  await cluster.patch(disk.claim, {
    metadata: { ownerReferences: [ownerReference(await cluster.get(store))] },
  });
  return { ...project, store, disk };
}

function expectNoOrder({ safeOrder, hazards, noSafeOrder }, reason) {
  expect(noSafeOrder).toMatch(reason);
  expect([...safeOrder, ...hazards.flatMap(({ deleteFirst }) => deleteFirst)]).toEqual([]);
}

describe.concurrent('the printed order', () => {
  test('keeps the disk that --cascade=orphan keeps', async () => {
    const { operator, store, disk } = await storeWithDisk('vault');
    const forecast = await preflight([operator.deployment, store], '--cascade=orphan');
    expect(forecast).toMatchObject({ destroyedVolumes: [], orderDestroys: [], orderRisk: 'repair' });
    await paste(forecast.hazards[0].deleteFirst);
    await paste(forecast.safeOrder);
    expect(await cluster.exists(store)).toBe(false);
    const { metadata } = await cluster.get(disk.claim);
    expect([metadata.deletionTimestamp, metadata.ownerReferences]).toEqual([undefined, undefined]);
  });

  test('adds no risk if the delete itself destroys the disk', async () => {
    const { operator, store, disk } = await storeWithDisk('cellar');
    const forecast = await preflight([operator.deployment, store]);
    expect(forecast).toMatchObject({ destroyedVolumes: [{ handle: disk.handle }], orderRisk: 'repair' });
    await paste(forecast.safeOrder);
    await cluster.waitGone([store, disk.claim, operator.deployment]);
  });

  test('names the disk that it destroys itself, and how to keep it', async () => {
    const { operator, store, disk } = await storeWithDisk('ledger');
    const forecast = await preflight([operator.deployment]);
    const loses = expect.stringContaining(disk.handle);
    expect(forecast).toMatchObject({
      destroyedVolumes: [],
      orderRisk: 'data-loss',
      orderLoses: loses,
      hazards: [{ remedies: [{ risk: 'data-loss', loses }] }],
    });
    expect(await forecast.text()).toContain('destroys 1 disk that your own delete does not');

    await paste(forecast.orderDestroys.map(({ command }) => command));
    const retained = await preflight([operator.deployment]);
    expect(retained.orderDestroys).toEqual([]);
    await paste(retained.safeOrder);
    await cluster.waitGone([store, disk.claim]);
    const volume = await cluster.waitFor(disk.volume, ({ status }) => status.phase === 'Released');
    expect(volume.metadata.deletionTimestamp).toBeUndefined();
  });

  test("never deletes a remaining pod's storage, and waits for a pod that is deleted", async () => {
    const { operator, attachedVolume } = csiDriver('slate');
    const disk = attachedVolume('mill', 'data', 'node-1');
    const container = { name: 'app', image: 'registry.example/app:v1' };
    const app = deployment('mill', 'app', { container, volumes: [disk.mount] });
    await Promise.all([operator.install(cluster), createNamespace(cluster, 'mill')]);
    await disk.install(cluster);
    await cluster.apply(app);
    await cluster.waitFor(app, ({ status }) => status.readyReplicas > 0);

    const alone = await preflight([operator.deployment]);
    expectNoOrder(alone, /while (Pod|PersistentVolumeClaim) mill\/\S+ still uses it/);
    expect(await alone.text()).toMatch(/No order is safe\.(?!.*kubectl delete)/);

    const { safeOrder } = await preflight([operator.deployment, namespace('mill')]);
    const detach = safeOrder.findIndex((command) => /volumeattachments|persistentvolumes\//.test(command));
    await paste(safeOrder.slice(0, detach));
    expect(await cluster.list({ apiVersion: 'v1', kind: 'Pod' }, { namespace: 'mill' })).toEqual([]);
    await paste(safeOrder.slice(detach));
    await cluster.waitGone([disk.volume, disk.attachment, namespace('mill'), operator.deployment]);
  });

  test('deletes users before the objects that they use, and is withheld while a user remains', async () => {
    const { operator, managed, ticket, crds } = port;
    await Promise.all([operator.install(cluster), createNamespace(cluster, 'harbour')]);
    await createManaged(cluster, managed);
    await cluster.apply(ticket);
    expectNoOrder(
      await preflight(operator.manifests),
      /Ticket harbour\/season, which is not being deleted, refers to it/,
    );

    const forecast = await preflight([...crds, ...operator.manifests]);
    expect(forecast).toMatchObject({ orderRisk: 'repair', alsoDeleted: [] });
    await paste(forecast.safeOrder);
    await cluster.waitGone([...crds, operator.deployment]);
  });
});
