import { customType } from '../manifests/custom-type.ts';
import { read, rule } from '../manifests/rbac.ts';
import { defineOperator } from './operator.ts';

// Each finalizer is added and removed by the same component as in external-snapshotter and external-provisioner.

const group = 'snapshot.storage.k8s.io';
const annotations = { 'api-approved.kubernetes.io': 'unapproved, a stand-in for tests' };
export const snapshotType = customType(group, 'VolumeSnapshot', { annotations });
export const contentType = customType(group, 'VolumeSnapshotContent', { annotations, scope: 'Cluster' });
const claimType = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };
const contentFinalizer = 'snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection';

export const contentOf = ({ metadata }, fields) =>
  contentType.named(`snapcontent-${metadata.namespace}-${metadata.name}`, undefined, fields);

/** RBAC for these objects alone, so that other scenarios in the cluster do not meet a second controller. */
const rulesFor = (objects) => [
  ...[snapshotType, contentType, claimType].map((type) => rule(type, read)),
  ...objects.map((object) =>
    rule(object, ['update', 'patch', 'delete'], { resourceNames: [object.metadata.name] }),
  ),
];
const among = (objects) => (object) =>
  objects.some(({ kind, metadata }) => kind === object.kind && metadata.name === object.metadata.name);

async function hasNoPendingCopy({ kind, metadata }, { api }) {
  const claims = await api.list(claimType, { namespace: metadata.namespace });
  return !claims.some(
    ({ spec, status }) =>
      status.phase === 'Pending' && spec.dataSource?.kind === kind && spec.dataSource.name === metadata.name,
  );
}

/** snapshot-controller adds a VolumeSnapshotContent's finalizer, and the driver's csi-snapshotter removes it. */
export function snapshotController(namespace, snapshots, sources) {
  const contents = snapshots.map((each) => contentOf(each));
  const inNamespace = { namespace, covers: among([...snapshots, ...sources]) };
  return defineOperator({
    namespace: `${namespace}-system`,
    name: 'snapshot-controller',
    manager: 'snapshot-controller',
    logShape: 'klog',
    leaseName: 'snapshot-controller-leader',
    rules: rulesFor([...snapshots, ...contents, ...sources]),
    controllers: [
      {
        type: contentType,
        finalizer: contentFinalizer,
        covers: (content) => among(contents)(content) && !content.metadata.deletionTimestamp,
      },
      {
        ...inNamespace,
        type: snapshotType,
        finalizer: 'snapshot.storage.kubernetes.io/volumesnapshot-bound-protection',
        reports: ['log', 'event'],
        async cleanup(snapshot, context) {
          if (!(await hasNoPendingCopy(snapshot, context)))
            throw Object.assign(new Error('Snapshot is being used to restore a PVC'), {
              eventReason: 'SnapshotDeletePending',
            });
          const content = await context.api.get(contentOf(snapshot));
          if (content?.spec.deletionPolicy !== 'Delete') return true;
          context.log({ object: content, message: 'set DeletionTimeStamp on content' });
          await context.api.delete(content);
          return false;
        },
      },
      {
        ...inNamespace,
        type: claimType,
        finalizer: 'snapshot.storage.kubernetes.io/pvc-as-source-protection',
        cleanup: async ({ metadata }, { api }) =>
          (await api.list(snapshotType, { namespace })).every(
            ({ spec, status }) =>
              status?.readyToUse || spec.source.persistentVolumeClaimName !== metadata.name,
          ),
      },
    ],
  });
}

/**
 * The csi-provisioner and csi-snapshotter of one driver, in one pod. It protects `sources` while a PVC is made from
 * them, and fails every such PVC of `storageClass` with `error`. Deleting a snapshot takes it longer than any test.
 */
export function sidecarsOf(driver, { namespace, objects, sources, storageClass, error }) {
  const [stem] = driver.split('.');
  const protects = (type, name) => ({
    type,
    namespace,
    finalizer: `provisioner.storage.kubernetes.io/${name}-protection`,
    covers: among(sources),
    cleanup: hasNoPendingCopy,
  });
  const operator = defineOperator({
    namespace: 'studio-csi',
    name: `${stem}-controller`,
    manager: 'csi-provisioner',
    component: driver,
    logShape: 'klog',
    leaseName: `external-snapshotter-leader-${driver.replaceAll('.', '-')}`,
    rules: rulesFor(objects),
    controllers: [
      protects(claimType, 'cloning'),
      protects(snapshotType, 'volumesnapshot-as-source'),
      {
        type: contentType,
        finalizer: contentFinalizer,
        covers: ({ metadata, spec }) => spec.driver === driver && metadata.deletionTimestamp,
        cleanup: () => false,
      },
    ],
    async background({ api, record }) {
      for (const claim of await api.list(claimType, { namespace })) {
        const { storageClassName, dataSource } = claim.spec;
        if (!dataSource || storageClassName !== storageClass) continue;
        const source =
          dataSource.kind === claimType.kind &&
          (await api.get({ ...claimType, metadata: { namespace, name: dataSource.name } }));
        const refusal =
          source?.metadata?.deletionTimestamp &&
          `the PVC DataSource ${dataSource.name} is currently being deleted`;
        await record(
          { ...claimType, ...claim },
          'Provisioning',
          'External provisioner is provisioning volume',
          'Normal',
        );
        await record({ ...claimType, ...claim }, 'ProvisioningFailed', refusal || error);
      }
    },
  });
  operator.deployment.spec.template.spec.containers.push({
    name: 'csi-snapshotter',
    image: 'registry.example/sig-storage/csi-snapshotter:v8',
  });
  return operator;
}
