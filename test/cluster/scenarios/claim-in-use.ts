import { createNamespace, pod, runPod } from '../manifests/core.ts';
import { provisionedVolume } from '../manifests/storage.ts';
import { defineScenario } from '../scenario.ts';

const disk = provisionedVolume('wiki', 'data');
const user = pod('wiki', 'wiki-0', { volumes: [disk.mount] });
const otherDisk = provisionedVolume('wiki', 'uploads');
const otherUser = pod('wiki', 'wiki-1', { volumes: [otherDisk.mount] });

export const claimInUse = defineScenario({
  name: 'claim-in-use',
  parts: { claim: disk.claim, volume: disk.volume, pod: user },
  async install(cluster) {
    await createNamespace(cluster, 'wiki');
    await Promise.all([disk.install(cluster), otherDisk.install(cluster)]);
    await Promise.all([runPod(cluster, user), runPod(cluster, otherUser)]);
  },
  trigger: (cluster) => cluster.delete(disk.claim),
  expected: [{ code: 'in-use', confidence: 'confirmed', objects: [disk.claim], mentions: ['wiki-0'] }],
  twins: [otherDisk.claim, otherUser],
  targets: [disk.claim],
  clearsAt: 'data-loss',
});
