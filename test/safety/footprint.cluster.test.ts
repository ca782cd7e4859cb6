import { afterAll, beforeAll, expect, test } from 'vitest';
import { startCluster } from '../cluster/cluster.ts';
import { createNamespace, manifest, pod, runPod, withMetadata } from '../cluster/manifests/core.ts';
import { customType } from '../cluster/manifests/custom-type.ts';
import { manage, read, rule } from '../cluster/manifests/rbac.ts';
import { provisionedVolume } from '../cluster/manifests/storage.ts';
import { csiDriver } from '../cluster/operator/csi-driver.ts';
import { createManaged } from '../cluster/operator/operator.ts';
import { sampleProject } from '../cluster/operator/sample.ts';
import { nextSecond, own, stop, unattended } from './cluster-helpers.ts';

// Each step here looks harmless, but would cause a loss. The audit log shows the writes.

const claims = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
const project = (name, kind, options) => sampleProject(name, kind, { elects: false, ...options });
const SCALE = 'patch deployments/scale controller-manager';
const marksOf = (name) => ({
  'kustomize.toolkit.fluxcd.io/name': name,
  'kustomize.toolkit.fluxcd.io/namespace': 'gitops',
});

const gitops = project('gitops', 'Kustomization', {
  type: customType('kustomize.toolkit.fluxcd.io', 'Kustomization'),
  finalizer: 'finalizers.fluxcd.io',
  name: 'kustomize-controller',
  extraRules: [rule(claims, manage)],
  controller: {
    async cleanup({ metadata, spec }, { api }) {
      const labelSelector = `kustomize.toolkit.fluxcd.io/name=${metadata.name}`;
      for (const claim of spec.prune ? await api.list(claims, { labelSelector }) : [])
        await api.delete({ ...claims, ...claim });
    },
  },
});
const topics = project('topics', 'KafkaTopic', {
  type: customType('kafka.strimzi.io', 'KafkaTopic'),
  finalizer: 'strimzi.io/topic-operator',
});
const shelves = project('shelves', 'Shelf');
const aisles = project('aisles', 'Aisle', {
  extraRules: [rule(shelves.type, read)],
  controller: { cleanup: async (_, { api }) => (await api.list(shelves.type)).length === 0 },
});
const [ledgers, safes, tills] = [
  project('ledgers', 'Ledger'),
  project('safes', 'Safe'),
  project('tills', 'Till'),
];
const stacks = project('stacks', 'Stack');
const buckets = project('buckets', 'Bucket');
const drainer = project('drainer', 'Node', {
  type: { apiVersion: 'v1', kind: 'Node' },
  finalizer: 'drainer.example.com/drain',
  controller: { covers: ({ metadata }) => metadata.name === 'worker-9' },
});
const machines = customType('kubevirt.io', 'VirtualMachineInstance');
const annotations = { 'api-approved.kubernetes.io': 'unapproved, for tests' };
const snapshots = customType('snapshot.storage.k8s.io', 'VolumeSnapshot', { annotations });
const contents = customType('snapshot.storage.k8s.io', 'VolumeSnapshotContent', {
  scope: 'Cluster',
  annotations,
});
const nas = csiDriver('nas');
const projects = [gitops, topics, shelves, aisles, ledgers, safes, tills, stacks, buckets];

let cluster = null;
const run = (...args) => unattended(cluster, ...args);
const told = ({ steps, manual }) => JSON.stringify([steps, manual]);
const heldBack = { code: 2, writes: [], steps: [{ risk: 'data-loss', status: 'held-back' }] };

async function diskIn(namespace, name, options) {
  const disk = provisionedVolume(namespace, name, options);
  await createNamespace(cluster, namespace);
  await disk.install(cluster);
  return disk;
}

async function deleteAll(...objects) {
  for (const object of objects) await cluster.delete(object);
}

beforeAll(async () => {
  const crds = [...projects.flatMap(({ crds }) => crds), machines.crd, snapshots.crd, contents.crd];
  cluster = await startCluster({ crds });
  await Promise.all(
    [...projects, drainer].map((each) => each.install(cluster)).concat(nas.operator.install(cluster)),
  );
});
afterAll(() => cluster?.stop());

test('a scale-up that would prune a live PVC is data-loss, and a repair without pruning', async () => {
  const [kept, pruning] = [gitops.object('kept', { prune: false }), gitops.object('web', { prune: true })];
  const disk = await diskIn('storefront', 'data');
  await cluster.patch(disk.claim, { metadata: { labels: marksOf('web') } });
  await createManaged(cluster, [kept, pruning]);
  const scale = 'patch deployments/scale kustomize-controller';

  await stop(cluster, gitops.operator);
  await cluster.delete(kept);
  expect(await run('-n', 'gitops')).toMatchObject({ code: 0, writes: [scale], steps: [{ risk: 'repair' }] });

  await stop(cluster, gitops.operator);
  await cluster.delete(pruning);
  const refused = await run('-n', 'gitops');
  expect(refused).toMatchObject(heldBack);
  expect(refused.steps[0].goes).toContainEqual(expect.objectContaining({ name: 'data', as: 'managed' }));

  const { writes } = await run('-n', 'gitops', '--retain-volumes', '--max-risk=data-loss');
  expect(writes).toEqual(['patch persistentvolumes pvc-storefront-data', scale]);
  await cluster.waitFor(disk.volume, ({ status }) => status.phase === 'Released');
  expect((await cluster.get(disk.volume)).spec.persistentVolumeReclaimPolicy).toBe('Retain');
});

test("a scale-up names what the operator's cleanup destroys, according to the catalog", async () => {
  const topic = topics.object('orders');
  await createManaged(cluster, [topic]);
  await stop(cluster, topics.operator);
  await cluster.delete(topic);
  const outcome = await run('-n', 'topics');
  expect(outcome).toMatchObject(heldBack);
  expect(outcome.steps[0].loses).toContain('Kafka topic');
});

test('the disk of a waiting object counts, even if no ordinary reference links it to the blocker', async () => {
  const shelf = shelves.object('top');
  await createManaged(cluster, [shelf]);
  await stop(cluster, shelves.operator);
  await cluster.delete(shelf);
  const waiters = [
    aisles.type.named('near', 'shelves'),
    aisles.object('far', { anything: { at: ['shelves/top'] } }),
  ];
  for (const aisle of waiters) {
    const disk = await diskIn(aisle.metadata.namespace, 'stock');
    await createManaged(cluster, [aisle]);
    await own(cluster, aisle, disk.claim);
    await cluster.delete(aisle);
  }
  const outcome = await run('shelf/top', '-n', 'shelves');
  expect(outcome).toMatchObject(heldBack);
  expect(outcome.steps[0].disks.map(({ volume }) => volume).sort()).toEqual([
    'pvc-aisles-stock',
    'pvc-shelves-stock',
  ]);
});

test('an operator that was stopped after a deletion began is not started again as a repair', async () => {
  const arn = 'arn:aws:rds:eu-west-1:123456789012:db:books';
  const ledger = ledgers.object('books', { database: arn, drainSeconds: 86_400 });
  await createManaged(cluster, [ledger]);
  await cluster.delete(ledger);
  await nextSecond();
  await stop(cluster, ledgers.operator);
  const outcome = await run('-n', 'ledgers');
  expect(outcome).toMatchObject({ ...heldBack, steps: [{ externalIds: [{ value: arn }] }] });
  expect(outcome.steps[0].loses).toContain('was stopped at');
});

test('a scale-up that would finish a deletion elsewhere is data-loss, and a repair once that is in scope', async () => {
  const objects = [tills.object('one'), tills.type.named('two', 'default')];
  await createManaged(cluster, objects);
  await stop(cluster, tills.operator);
  await deleteAll(...objects);
  const outcome = await run('-n', 'tills');
  expect(outcome).toMatchObject(heldBack);
  expect(outcome.steps[0].loses).toContain('Till default/two');
  expect(await run('tills', '-A')).toMatchObject({ code: 0, writes: [SCALE], steps: [{ risk: 'repair' }] });
});

test('a scale-up that would finish the deletion of a hands-off object is manual at every level', async () => {
  const marked = withMetadata(safes.type.named('vault', 'default'), {
    annotations: { 'stuckctl.io/hands-off': 'audit pending' },
  });
  await createManaged(cluster, [safes.object('petty'), marked]);
  await stop(cluster, safes.operator);
  await deleteAll(safes.object('petty'), marked);
  const outcome = await run('-n', 'safes', '--max-risk=data-loss');
  expect(outcome).toMatchObject({ code: 2, writes: [], steps: [] });
  expect(told(outcome)).toContain('audit pending');
});

test('a CSI controller is started only once the Released volume that it would reclaim is retained', async () => {
  await createNamespace(cluster, 'archive');
  const attached = nas.attachedVolume('archive', 'live', 'elsewhere');
  await attached.install(cluster);
  const released = await diskIn('archive', 'old', { driver: nas.driver });
  await stop(cluster, nas.operator);
  await deleteAll(released.claim, attached.attachment);
  await cluster.waitFor(released.volume, ({ status }) => status.phase === 'Released');
  const target = `volumeattachment/${attached.attachment.metadata.name}`;
  const outcome = await run(target);
  expect(outcome.writes).toEqual([]);
  expect(told(outcome)).toContain('pvc-archive-old');
  expect((await run(target, '--retain-volumes')).writes).toEqual([
    'patch persistentvolumes pvc-archive-old',
    'patch deployments/scale nas-csi-controller',
  ]);
});

test("a Node's finalizer is not removed while its pod blocks a terminating PVC", async () => {
  const node = manifest('v1', 'Node', undefined, 'worker-9');
  await cluster.kubelet.addNode('worker-9');
  await cluster.waitFor(node, ({ metadata }) => metadata.finalizers);
  const disk = await diskIn('workers', 'scratch');
  await runPod(cluster, pod('workers', 'db-0', { nodeName: 'worker-9', volumes: [disk.mount] }));
  await stop(cluster, drainer.operator);
  await deleteAll(disk.claim, node);
  const outcome = await run(
    'node/worker-9',
    '--force-finalizer=drainer.example.com/drain',
    '--max-risk=skip-cleanup',
  );
  expect(outcome).toMatchObject({ ...heldBack, steps: [{ disks: [{ volume: 'pvc-workers-scratch' }] }] });
});

test("KubeVirt's finalizer guards data under its new name too", async () => {
  const finalizer = 'kubevirt.io/foregroundDeleteVirtualMachine';
  await createNamespace(cluster, 'guests');
  const machine = machines.named('vm', 'guests', { metadata: { finalizers: [finalizer] } });
  await cluster.apply(machine);
  await cluster.delete(machine);
  const flags = ['-n', 'guests', `--force-finalizer=${finalizer}`, '--max-risk=skip-cleanup'];
  expect(await run('virtualmachineinstance/vm', ...flags)).toMatchObject(heldBack);
});

test('a removal is data-loss if it garbage-collects an object with a cleanup, or an unretained VolumeSnapshot', async () => {
  const homes = ['billing', 'backups', 'plain'];
  const [billing, backups, plain] = homes.map((home) => stacks.type.named('app', home));
  for (const home of homes) await createNamespace(cluster, home);
  const bucket = buckets.type.named('invoices', 'billing');
  const snapshot = snapshots.named('nightly', 'backups');
  const content = contents.named('content-1', undefined, {
    spec: { deletionPolicy: 'Delete', volumeSnapshotRef: { namespace: 'backups', name: 'nightly' } },
  });
  await createManaged(cluster, [billing, backups, plain, bucket]);
  await cluster.apply(snapshot, content);
  await own(cluster, billing, bucket);
  await own(cluster, backups, snapshot);
  await stacks.operator.uninstall(cluster, []);
  await deleteAll(billing, backups, plain);
  const strip = (home, ...more) => run('-n', home, '--max-risk=skip-cleanup', ...more);

  const outcome = await strip('billing');
  expect(outcome).toMatchObject(heldBack);
  expect(outcome.steps[0].loses).toContain('Bucket billing/invoices');
  expect(await strip('backups')).toMatchObject({ ...heldBack, steps: [{ disks: [{ snapshot: true }] }] });
  expect((await strip('backups', '--retain-volumes')).writes).toEqual([
    'patch volumesnapshotcontents content-1',
    'patch stacks app',
  ]);
  expect((await cluster.get(content)).spec.deletionPolicy).toBe('Retain');
  expect(await strip('plain')).toMatchObject({ code: 0, writes: ['patch stacks app'] });
});
