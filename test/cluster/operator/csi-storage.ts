import { manifest } from '../manifests/core.ts';
import { controllerRules, read, rule } from '../manifests/rbac.ts';
import { snapshotContents, volumeSnapshots } from '../manifests/snapshots.ts';
import { provisionedVolume } from '../manifests/storage.ts';
import { defineOperator } from './operator.ts';

// The parts of a CSI driver that destroy data, in the order in which the real sidecars and snapshot-controller act.

const volumeType = { apiVersion: 'v1', kind: 'PersistentVolume' };
const claimType = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
const PROVISIONER = 'external-provisioner.volume.kubernetes.io/finalizer';
const [BOUND, AS_SOURCE, CONTENT, BEING_DELETED] = [
  'volumesnapshot-bound-protection',
  'volumesnapshot-as-source-protection',
  'volumesnapshotcontent-bound-protection',
  'volumesnapshot-being-deleted',
].map((name) => `snapshot.storage.kubernetes.io/${name}`);

const has = ({ metadata }, finalizer) => !!metadata.finalizers?.includes(finalizer);
function setFinalizers(api, object, add, remove = []) {
  const { finalizers: before = [], resourceVersion } = object.metadata;
  const finalizers = [...new Set([...before, ...add])].filter((name) => !remove.includes(name));
  return `${finalizers}` === `${before}`
    ? object
    : api.patch(object, { metadata: { finalizers, resourceVersion } });
}

/**
 * `stored` has the handles of the disks and snapshots that exist, and the driver fails to delete those in `locked`.
 * Without `mayDelete`, the provisioner lacks the right to delete a PersistentVolume. Without `lists`, the driver cannot
 * look a snapshot up, so the sidecar calls any handle ready, with no size.
 */
export function csiStorage(stem, { mayDelete = true, lists = true } = {}) {
  const driver = `${stem}.csi.example.com`;
  const [stored, locked] = [new Set(), new Set()];
  function destroy(handle) {
    if (locked.has(handle)) throw new Error('rpc error: code = Unavailable desc = the storage array is busy');
    stored.delete(handle);
  }

  async function provision(volume, { api, log }) {
    const { metadata, spec, status } = volume;
    if (spec.persistentVolumeReclaimPolicy !== 'Delete') return setFinalizers(api, volume, [], [PROVISIONER]);
    if (status.phase === 'Bound' && !metadata.deletionTimestamp)
      return setFinalizers(api, volume, [PROVISIONER]);
    if (status.phase !== 'Released' || (metadata.deletionTimestamp && !has(volume, PROVISIONER))) return true;
    destroy(spec.csi.volumeHandle);
    const deleted = await api.delete(volume).catch((error) => {
      log({ object: volume, message: 'Failed to delete persistentvolume', error: error.message });
    });
    return !!deleted && setFinalizers(api, deleted, [], [PROVISIONER]);
  }

  async function takeOrDelete(content, { api }) {
    const { metadata, spec, status } = content;
    const isUnbound = spec.source.snapshotHandle && !spec.volumeSnapshotRef.uid;
    if (metadata.deletionTimestamp && (isUnbound || metadata.annotations?.[BEING_DELETED])) {
      if (spec.deletionPolicy === 'Retain' || !status?.snapshotHandle)
        return setFinalizers(api, content, [], [CONTENT]);
      destroy(status.snapshotHandle);
      return api.patch(
        content,
        { status: { snapshotHandle: null, readyToUse: null, restoreSize: null } },
        'status',
      );
    }
    if (status?.readyToUse) return true;
    const snapshotHandle = spec.source.snapshotHandle ?? `snap-${metadata.uid}`;
    if (spec.source.volumeHandle) stored.add(snapshotHandle);
    if (lists && !stored.has(snapshotHandle))
      throw new Error(`can not find snapshot for snapshotID ${snapshotHandle}`);
    const restoreSize = lists || spec.source.volumeHandle ? 2 ** 30 : undefined;
    return api.patch(content, { status: { snapshotHandle, readyToUse: true, restoreSize } }, 'status');
  }

  const operator = defineOperator({
    namespace: `${stem}-csi`,
    name: `${stem}-csi-controller`,
    manager: 'csi-provisioner',
    logShape: 'klog-keyed',
    elects: false,
    rules: [
      rule(volumeType, [...read, 'patch', ...(mayDelete ? ['delete'] : [])]),
      ...controllerRules(snapshotContents),
    ],
    controllers: [
      { type: volumeType, covers: ({ spec }) => spec.csi?.driver === driver, step: provision },
      { type: snapshotContents, covers: ({ spec }) => spec.driver === driver, step: takeOrDelete },
    ],
  });

  /** A bound PVC, and a disk behind its PV. */
  async function provide(cluster, namespace, name) {
    const disk = provisionedVolume(namespace, name, { driver });
    stored.add(disk.handle);
    await disk.install(cluster);
    await cluster.waitFor(disk.volume, (volume) => has(volume, PROVISIONER));
    return disk;
  }

  return { driver, operator, stored, locked, provide };
}

const contentNamed = (name, fields) => snapshotContents.named(name, undefined, fields);

async function release(snapshot, content, api) {
  const { namespace, name, uid } = snapshot.metadata;
  const own = content?.spec.volumeSnapshotRef.uid === uid ? content : undefined;
  const claims = own ? await api.list(claimType, { namespace }) : [];
  if (claims.some(({ spec, status }) => spec.dataSource?.name === name && status.phase === 'Pending'))
    return false;
  if (own) await api.patch(own, { metadata: { annotations: { [BEING_DELETED]: 'yes' } } });
  const waits = own?.spec.deletionPolicy === 'Delete';
  if (waits) await api.delete(own);
  await setFinalizers(api, snapshot, [], waits ? [AS_SOURCE] : [AS_SOURCE, BOUND]);
  return !waits;
}

async function bind(snapshot, { api }) {
  const { metadata, spec, status } = snapshot;
  const { namespace, name, uid } = metadata;
  const { persistentVolumeClaimName: claimName, volumeSnapshotContentName: wanted } = spec.source;
  const contentName = status?.boundVolumeSnapshotContentName ?? wanted ?? `snapcontent-${uid}`;
  const content = await api.get(contentNamed(contentName));
  if (metadata.deletionTimestamp) return release(snapshot, content, api);
  const fail = async (message) => {
    if (status?.error?.message !== message)
      await api.patch(snapshot, { status: { readyToUse: false, error: { message } } }, 'status');
    return false;
  };
  if (!content && (wanted || status?.readyToUse)) return fail('the content is missing');
  if (!content) {
    const claim = await api.get(manifest('v1', claimType.kind, namespace, claimName));
    const { csi } = (await api.get(manifest('v1', volumeType.kind, undefined, claim.spec.volumeName))).spec;
    const volumeSnapshotRef = { apiVersion: snapshot.apiVersion, kind: snapshot.kind, namespace, name, uid };
    const source = { volumeHandle: csi.volumeHandle };
    await api.create(
      contentNamed(contentName, {
        spec: { driver: csi.driver, deletionPolicy: 'Delete', source, volumeSnapshotRef },
      }),
    );
    return bind(snapshot, { api });
  }
  const reference = content.spec.volumeSnapshotRef;
  if (!!wanted !== !!content.spec.source.snapshotHandle)
    return fail('the content is provisioned the other way');
  if (reference.name !== name || (reference.uid ?? uid) !== uid) return fail('SnapshotMisbound');
  if (!has(content, CONTENT) && !content.metadata.deletionTimestamp)
    await api.patch(content, { metadata: { finalizers: [CONTENT] }, spec: { volumeSnapshotRef: { uid } } });
  await setFinalizers(
    api,
    snapshot,
    content.spec.deletionPolicy === 'Delete' ? [AS_SOURCE, BOUND] : [AS_SOURCE],
  );
  const readyToUse = !!content.status?.readyToUse;
  if (status?.readyToUse !== readyToUse)
    await api.patch(
      snapshot,
      { status: { boundVolumeSnapshotContentName: contentName, readyToUse, error: null } },
      'status',
    );
  return readyToUse;
}

export const snapshotController = defineOperator({
  namespace: 'snapshot-system',
  name: 'snapshot-controller',
  manager: 'snapshot-controller',
  logShape: 'klog',
  elects: false,
  rules: [
    ...[volumeSnapshots, snapshotContents].flatMap(controllerRules),
    rule(claimType, read),
    rule(volumeType, read),
  ],
  controllers: [{ type: volumeSnapshots, step: bind }],
});
