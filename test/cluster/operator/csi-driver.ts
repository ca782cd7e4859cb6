import { manifest } from '../manifests/core.ts';
import { controllerRules, read, rule } from '../manifests/rbac.ts';
import { provisionedVolume } from '../manifests/storage.ts';
import { defineOperator } from './operator.ts';

const volumeType = { apiVersion: 'v1', kind: 'PersistentVolume' };
const attachmentType = { apiVersion: 'storage.k8s.io/v1', kind: 'VolumeAttachment' };
const provisionerFinalizer = 'external-provisioner.volume.kubernetes.io/finalizer';

/** A healthy CSI controller: the attacher and provisioner sidecars of the driver `<stem>.csi.example.com`. */
export function csiDriver(stem) {
  const driver = `${stem}.csi.example.com`;
  const attacherFinalizer = `external-attacher/${driver.replaceAll('.', '-')}`;
  const covers = ({ spec }) => (spec.attacher ?? spec.csi?.driver) === driver;
  const attachmentOf = async ({ metadata }, api) =>
    (await api.list(attachmentType)).find(({ spec }) => spec.source.persistentVolumeName === metadata.name);

  async function deleteDisk(volume, { api }) {
    if (volume.spec.persistentVolumeReclaimPolicy === 'Retain') return true;
    if (volume.status.phase !== 'Released') return false;
    const attachment = await attachmentOf(volume, api);
    if (!attachment) return true;
    const message = `persistentvolume ${volume.metadata.name} is still attached to node ${attachment.spec.nodeName}`;
    throw Object.assign(new Error(message), { eventReason: 'VolumeFailedDelete' });
  }

  const detached = async (volume, { api }) => !(await attachmentOf(volume, api));
  const operator = defineOperator({
    namespace: `${stem}-csi`,
    name: `${stem}-csi-controller`,
    manager: 'csi-attacher',
    component: driver,
    logShape: 'klog',
    leaseName: `external-attacher-leader-${driver.replaceAll('.', '-')}`,
    args: [`--drivername=${driver}`],
    rules: [...controllerRules(attachmentType), rule(volumeType, [...read, 'update', 'patch', 'delete'])],
    controllers: [
      { type: attachmentType, finalizer: attacherFinalizer, covers },
      { type: volumeType, finalizer: attacherFinalizer, covers, cleanup: detached },
      {
        type: volumeType,
        finalizer: provisionerFinalizer,
        covers,
        cleanup: deleteDisk,
        reports: ['log', 'event'],
      },
    ],
  });

  /** A bound PV with a VolumeAttachment that a deleted node left behind. */
  function attachedVolume(namespace, name, nodeName) {
    const disk = provisionedVolume(namespace, name, { driver });
    const attachment = manifest(
      attachmentType.apiVersion,
      attachmentType.kind,
      undefined,
      `csi-${namespace}-${name}`,
      {
        metadata: { annotations: { 'csi.alpha.kubernetes.io/node-id': `i-${nodeName}` } },
        spec: { attacher: driver, nodeName, source: { persistentVolumeName: disk.volume.metadata.name } },
      },
    );
    async function install(cluster) {
      await disk.install(cluster);
      await cluster.apply(attachment);
      await cluster.waitFor(attachment, ({ metadata }) => metadata.finalizers);
      await cluster.patch(attachment, { status: { attached: true } }, 'status');
      await cluster.waitFor(disk.volume, ({ metadata }) => metadata.finalizers.length === 3);
    }
    return { ...disk, attachment, install };
  }

  return { driver, operator, attachedVolume };
}
