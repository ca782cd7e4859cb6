import { eventsAbout } from '../api/events.ts';
import { createNamespace, manifest } from '../manifests/core.ts';
import { read, rule } from '../manifests/rbac.ts';
import { provisionedVolume } from '../manifests/storage.ts';
import { node } from '../node/heartbeat.ts';
import { defineOperator } from '../operator/operator.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

const namespace = 'darkroom';
const [negatives, slides, prints] = ['negatives', 'slides', 'prints'].map((name) =>
  provisionedVolume(namespace, name),
);
const copyOf = ({ claim }, storageClassName) =>
  manifest('v1', 'PersistentVolumeClaim', namespace, `${claim.metadata.name}-copy`, {
    spec: {
      ...claim.spec,
      volumeName: undefined,
      storageClassName,
      dataSource: { kind: 'PersistentVolumeClaim', name: claim.metadata.name },
    },
  });
const glossy = manifest('storage.k8s.io/v1', 'StorageClass', undefined, 'glossy', {
  provisioner: 'film.csi.example.com',
});
const [failing, slow] = [copyOf(negatives, 'glosy'), copyOf(slides, 'glossy')];

const copier = defineOperator({
  namespace,
  name: 'film-provisioner',
  manager: 'film-provisioner',
  logShape: 'klog',
  namespaced: true,
  controllers: [
    {
      type: failing,
      namespace,
      finalizer: 'provisioner.storage.kubernetes.io/cloning-protection',
      covers: ({ metadata }) => ['negatives', 'slides'].includes(metadata.name),
      cleanup: () => false,
    },
  ],
  async background({ api, record }) {
    for (const claim of await api.list(failing, { namespace }))
      if (claim.spec.dataSource) await record(claim, 'Provisioning', 'Looking at the claim', 'Normal');
  },
});

const [loaded, empty] = [node('trolley-1'), node('trolley-2')];
const attachment = manifest('storage.k8s.io/v1', 'VolumeAttachment', undefined, 'prints-on-trolley', {
  spec: {
    attacher: 'film.csi.example.com',
    nodeName: 'trolley-1',
    source: { persistentVolumeName: prints.volume.metadata.name },
  },
});
const trolleys = ['trolley-1', 'trolley-2'];
const porter = defineOperator({
  namespace: 'darkroom-system',
  name: 'trolley-porter',
  manager: 'trolley-porter',
  rules: [rule(loaded, read), rule(loaded, ['update'], { resourceNames: trolleys }), rule(attachment, read)],
  controllers: [
    {
      type: loaded,
      finalizer: 'darkroom.example.com/park',
      covers: ({ metadata }) => trolleys.includes(metadata.name),
      cleanup(object, { log }) {
        log({ object, message: 'Reconciling node' });
        return false;
      },
    },
  ],
});

/** One clone fails and one is only slow. A Node with no pods waits for its VolumeAttachment, and its twin has none. */
export const storageBlockers = defineScenario({
  name: 'storage-blockers',
  async install(cluster) {
    await createNamespace(cluster, namespace);
    for (const name of trolleys) await cluster.kubelet.addNode(name, {});
    await Promise.all([copier, porter, negatives, slides, prints].map((each) => each.install(cluster)));
    await cluster.apply(glossy, failing, slow, attachment);
    for (const { claim } of [negatives, slides])
      await cluster.waitFor(claim, ({ metadata }) => metadata.finalizers.length === 2);
    for (const each of [loaded, empty]) await cluster.waitFor(each, ({ metadata }) => metadata.finalizers);
  },
  async trigger(cluster) {
    await until('the slow clone to start', async () => (await eventsAbout(cluster, slow, 'Provisioning'))[0]);
    for (const object of [negatives.claim, slides.claim, loaded, empty]) await cluster.delete(object);
    for (const { claim } of [negatives, slides])
      await cluster.waitFor(claim, ({ metadata }) => metadata.finalizers.length === 1);
    await until(
      'the clone to fail',
      async () => (await eventsAbout(cluster, failing, 'ProvisioningFailed'))[0],
    );
  },
  expected: [
    { code: 'in-use', objects: [negatives.claim], mentions: ['negatives-copy is failing', 'glosy'] },
    { code: 'in-use', objects: [slides.claim], mentions: ['slides-copy'] },
    { code: 'in-use', objects: [loaded], mentions: ['VolumeAttachment prints-on-trolley'] },
  ],
  twins: [empty, prints.claim],
  targets: [negatives.claim, slides.claim, loaded],
});
