import { createNamespace, manifest, pod, runPod, service } from '../manifests/core.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

const namespace = 'render';
const range = (name, cidr) =>
  manifest('networking.k8s.io/v1', 'ServiceCIDR', undefined, name, { spec: { cidrs: [cidr] } });
const tier = (name) =>
  manifest('storage.k8s.io/v1', 'VolumeAttributesClass', undefined, name, {
    driverName: 'disks.example.com',
    parameters: { iops: '3000' },
  });
const claimOf = (name, volumeAttributesClassName) =>
  manifest('v1', 'PersistentVolumeClaim', namespace, name, {
    spec: {
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '1Gi' } },
      volumeAttributesClassName,
    },
  });

const [annex, spare] = [range('annex', '127.97.0.0/24'), range('spare', '127.98.0.0/24')];
const ports = [{ port: 80 }];
const [inAnnex, inSpare] = [
  service(namespace, 'preview', { clusterIP: '127.97.0.20', ports }),
  service(namespace, 'queue', { clusterIP: '127.98.0.20', ports }),
];
const [turbo, thrifty] = [tier('turbo'), tier('thrifty')];
const [frames, proxies] = [claimOf('frames', 'turbo'), claimOf('proxies', 'thrifty')];
const device = manifest('resource.k8s.io/v1', 'ResourceClaim', namespace, 'accelerator', {
  metadata: { finalizers: ['resource.kubernetes.io/delete-protection'] },
  spec: { devices: { requests: [{ name: 'card', exactly: { deviceClassName: 'cards' } }] } },
});
const tracer = pod(namespace, 'tracer');

/**
 * Built-in finalizers protect a ServiceCIDR, a VolumeAttributesClass and a ResourceClaim in use. The twins use
 * others.
 */
export const guarded = defineScenario({
  name: 'guarded',
  minVersion: 34,
  async install(cluster) {
    await createNamespace(cluster, namespace);
    await cluster.apply(annex, spare, turbo, thrifty, frames, proxies, device);
    for (const object of [annex, turbo]) await cluster.waitFor(object, ({ metadata }) => metadata.finalizers);
    // The allocator takes up a new range a moment later.
    for (const each of [inAnnex, inSpare])
      await until('the range to be usable', () => cluster.apply(each).catch(() => false));
    await runPod(cluster, tracer);
    const { uid } = (await cluster.get(tracer)).metadata;
    const results = [{ request: 'card', driver: 'cards.example.com', pool: 'rack', device: 'card-0' }];
    const status = {
      allocation: { devices: { results } },
      reservedFor: [{ resource: 'pods', name: 'tracer', uid }],
    };
    await cluster.patch(device, { status }, 'status');
  },
  async trigger(cluster) {
    for (const object of [annex, turbo, device]) await cluster.delete(object);
    await cluster.waitCondition(annex, 'Ready', 'False');
  },
  expected: [
    { code: 'in-use', confidence: 'confirmed', objects: [annex], mentions: ['Service render/preview'] },
    {
      code: 'in-use',
      confidence: 'confirmed',
      objects: [turbo],
      mentions: ['PersistentVolumeClaim render/frames'],
    },
    { code: 'in-use', confidence: 'confirmed', objects: [device], mentions: ['Pod render/tracer'] },
  ],
  twins: [inSpare, proxies],
  targets: [annex, turbo, device],
});
