import { controllerManagerLease } from '../control-plane/controller-manager.ts';
import { configMap, createNamespace, namespace } from '../manifests/core.ts';
import { hasExpired } from '../manifests/lease.ts';
import { provisionedVolume } from '../manifests/storage.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const disk = provisionedVolume('reports', 'exports');
const owner = configMap('reports', 'layout');
const empty = namespace('reports-preview');

/** Three deletions that only kube-controller-manager can finish. `controllerManager.start()` unblocks them. */
export const controllerManagerDown = defineScenario({
  name: 'controller-manager-down',
  shareable: false,
  sibling: sampleProject('reports', 'Report').sibling('Report'),
  async install(cluster) {
    await createNamespace(cluster, 'reports');
    await cluster.apply(owner, empty);
    await disk.install(cluster);
  },
  async trigger(cluster) {
    await cluster.controllerManager.stop();
    await cluster.delete(disk.claim);
    await cluster.delete(owner, { propagationPolicy: 'Foreground' });
    await cluster.delete(empty);
    await cluster.waitFor(controllerManagerLease, hasExpired);
  },
  expected: [
    { code: 'controller-down', objects: [disk.claim, owner, empty], mentions: ['kube-controller-manager'] },
  ],
  targets: [disk.claim, owner, empty],
});
