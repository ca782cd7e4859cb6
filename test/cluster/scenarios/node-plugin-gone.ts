import { createNamespace, manifest, namespace, pod, runPod } from '../manifests/core.ts';
import { runSlowPod, slowPod } from '../manifests/slow-pod.ts';
import { provisionedVolume } from '../manifests/storage.ts';
import { node } from '../node/heartbeat.ts';
import { defineScenario } from '../scenario.ts';

const [nodeName, image] = ['quarry-1', 'registry.example/quarry/crusher:v1'];
const [gone, staying] = ['slate.csi.example.com', 'chalk.csi.example.com'];
const csiNode = (...drivers) =>
  manifest('storage.k8s.io/v1', 'CSINode', undefined, nodeName, {
    spec: { drivers: drivers.map((name) => ({ name, nodeID: nodeName })) },
  });

const used = provisionedVolume('quarry', 'seam', { driver: gone });
const crusher = pod('quarry', 'crusher', { image, nodeName, volumes: [used.mount] });
const sound = provisionedVolume('quarry-office', 'maps', { driver: staying });
const twin = slowPod('quarry-office', 'surveyor', { nodeName, volumes: [sound.mount] });

// This PV's pod was force-deleted, and the PV is still mounted.
const left = provisionedVolume('quarry-office', 'spoil', {
  driver: gone,
  finalizers: ['external-attacher/slate-csi-example-com'],
});
const attachment = manifest('storage.k8s.io/v1', 'VolumeAttachment', undefined, 'spoil-on-quarry-1', {
  spec: { attacher: gone, nodeName, source: { persistentVolumeName: left.volume.metadata.name } },
});

/** One of a node's two CSI plugins was removed, so the kubelet cannot unmount that driver's volumes. */
export const nodePluginGone = defineScenario({
  name: 'node-plugin-gone',
  async install(cluster) {
    const unmounts = async () =>
      (await cluster.get(csiNode())).spec.drivers.some(({ name }) => name === gone);
    cluster.kubelet.images.set(image, { unmounts });
    await cluster.kubelet.addNode(nodeName);
    await Promise.all(['quarry', 'quarry-office'].map((name) => createNamespace(cluster, name)));
    await Promise.all([used, sound, left].map((each) => each.install(cluster)));
    await cluster.apply(csiNode(gone, staying), attachment);
    await Promise.all([runPod(cluster, crusher), runSlowPod(cluster, twin)]);
    const volumesInUse = [used, sound, left].map(
      ({ volume, handle }) => `kubernetes.io/csi/${volume.spec.csi.driver}^${handle}`,
    );
    await cluster.patch(node(nodeName), { status: { volumesInUse } }, 'status');
  },
  async trigger(cluster) {
    await cluster.apply(csiNode(staying));
    for (const each of [namespace('quarry'), twin, left.claim, left.volume]) await cluster.delete(each);
    await cluster.waitFor(crusher, ({ status }) => status.phase === 'Succeeded');
    await cluster.waitFor(left.volume, ({ metadata }) => metadata.finalizers.length === 1);
  },
  expected: [
    {
      code: 'kubelet-error',
      confidence: 'confirmed',
      objects: [namespace('quarry'), crusher],
      mentions: [gone, 'have exited'],
      omits: [staying, 'still run'],
    },
    {
      code: 'kubelet-error',
      objects: [left.volume],
      mentions: ['still mounted', 'can corrupt'],
      omits: ['stops using the terminating object', 'Wait for kube-controller-manager'],
    },
  ],
  twins: [twin],
  targets: [crusher, left.volume],
});
