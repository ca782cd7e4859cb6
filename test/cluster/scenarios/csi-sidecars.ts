import { eventsAbout } from '../api/events.ts';
import { createNamespace, manifest } from '../manifests/core.ts';
import { provisionedVolume } from '../manifests/storage.ts';
import {
  contentOf,
  contentType,
  sidecarsOf,
  snapshotController,
  snapshotType,
} from '../operator/csi-sidecars.ts';
import { createManaged } from '../operator/operator.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

/** Waiting is the wrong advice when the blocker is failing. */
const WAIT_ADVICE = 'stops using the terminating object';
const namespace = 'screening';
const [reel, vault] = ['reel', 'vault'].map((stem) => `${stem}.csi.studio.example.com`);
const [edit, cut] = ['edit', 'cut'].map((name) => provisionedVolume(namespace, name, { driver: vault }));

function snapshotBy(driver, name, { deletionPolicy = 'Delete', source = 'long-gone', error } = {}) {
  const snapshot = snapshotType.named(name, namespace, {
    spec: { source: { persistentVolumeClaimName: source } },
  });
  const content = contentOf(snapshot, {
    spec: { driver, deletionPolicy, volumeSnapshotRef: { kind: snapshot.kind, namespace, name } },
  });
  const status = {
    boundVolumeSnapshotContentName: content.metadata.name,
    readyToUse: !error,
    error: error && { message: error },
  };
  return { snapshot, content, status };
}
const rushes = snapshotBy(reel, 'rushes');
const trailer = snapshotBy(reel, 'trailer', { deletionPolicy: 'Retain' });
const archive = snapshotBy(vault, 'archive');
const master = snapshotBy(vault, 'master');
const draft = snapshotBy(vault, 'draft', {
  source: 'edit',
  error: 'Failed to create snapshot: the pool is full',
});
const all = [rushes, trailer, archive, master, draft];

const storageClass = manifest('storage.k8s.io/v1', 'StorageClass', undefined, 'vault-fast', {
  provisioner: vault,
});
const copyOf = ({ kind, metadata }, apiGroup) =>
  manifest('v1', 'PersistentVolumeClaim', namespace, `${metadata.name}-copy`, {
    spec: {
      ...cut.claim.spec,
      volumeName: undefined,
      storageClassName: 'vault-fast',
      dataSource: { apiGroup, kind, name: metadata.name },
    },
  });
const [clone, restore] = [copyOf(cut.claim), copyOf(master.snapshot, snapshotType.group)];

const objects = [...all.flatMap(({ snapshot, content }) => [snapshot, content]), cut.claim];
const controller = snapshotController(
  namespace,
  all.map(({ snapshot }) => snapshot),
  [edit.claim],
);
const leaving = sidecarsOf(reel, { namespace, objects, sources: [trailer.snapshot] });
// This provisioner predates the finalizer on VolumeSnapshots, so it never removes one.
const staying = sidecarsOf(vault, {
  namespace,
  objects,
  sources: [cut.claim],
  storageClass: 'vault-fast',
  error: 'rpc error: code = ResourceExhausted desc = no free extents',
});

/**
 * Two CSI drivers of one vendor. One is uninstalled, while snapshot-controller and the other's sidecars keep running.
 * The other is slow to delete a VolumeSnapshot, which is not a fault, and fails a snapshot, a clone and a restore.
 */
export const csiSidecars = defineScenario({
  name: 'csi-sidecars',
  crds: [snapshotType.crd, contentType.crd],
  async install(cluster) {
    await Promise.all([namespace, leaving.namespace].map((name) => createNamespace(cluster, name)));
    await Promise.all([controller, leaving, staying, edit, cut].map((each) => each.install(cluster)));
    await cluster.apply(storageClass, clone, restore);
    await createManaged(
      cluster,
      all.map(({ content }) => content),
    );
    await createManaged(
      cluster,
      all.map(({ snapshot }) => snapshot),
    );
    for (const { snapshot, status } of all) await cluster.patch(snapshot, { status }, 'status');
    await cluster.waitFor(trailer.snapshot, ({ metadata }) => metadata.finalizers.length === 2);
    for (const { claim } of [edit, cut])
      await cluster.waitFor(claim, ({ metadata }) => metadata.finalizers.length === 2);
    await until(
      'the clone to fail',
      async () => (await eventsAbout(cluster, clone, 'ProvisioningFailed'))[0],
    );
  },
  async trigger(cluster) {
    await leaving.uninstall(cluster);
    for (const { snapshot } of [rushes, trailer, archive, master]) await cluster.delete(snapshot);
    for (const { claim } of [edit, cut]) await cluster.delete(claim);
    for (const { content } of [rushes, archive])
      await cluster.waitFor(content, ({ metadata }) => metadata.deletionTimestamp);
    for (const each of [rushes.snapshot, trailer.snapshot, edit.claim, cut.claim])
      await cluster.waitFor(each, ({ metadata }) => metadata.finalizers.length === 1);
    await until('the refusal', async () => (await eventsAbout(cluster, clone, 'ProvisioningFailed'))[1]);
    await leaving.silent(cluster);
  },
  expected: [
    {
      code: 'controller-missing',
      confidence: 'possible',
      objects: [rushes.snapshot, rushes.content],
      mentions: [`csi-snapshotter sidecar of CSI driver ${reel}`],
    },
    {
      code: 'controller-missing',
      confidence: 'possible',
      objects: [trailer.snapshot],
      mentions: [`csi-provisioner sidecar of CSI driver ${reel}`],
      omits: ['Pending PVC'],
    },
    {
      code: 'in-use',
      objects: [cut.claim],
      mentions: ['no free extents'],
      omits: [WAIT_ADVICE, 'so that it can finish'],
    },
    { code: 'in-use', objects: [edit.claim], mentions: ['the pool is full'], omits: [WAIT_ADVICE] },
    { code: 'in-use', objects: [master.snapshot], mentions: ['no free extents'], omits: [WAIT_ADVICE] },
  ],
  twins: [archive.snapshot, archive.content],
  targets: [rushes.snapshot, trailer.snapshot, master.snapshot, cut.claim, edit.claim],
});
