import { createNamespace, pod, runPod } from '../manifests/core.ts';
import { node } from '../node/heartbeat.ts';
import { defineScenario } from '../scenario.ts';

const stranded = pod('edge', 'broker-0', { nodeName: 'edge-1', terminationGracePeriodSeconds: 5 });
const elsewhere = pod('edge', 'broker-1');

export const silentNode = defineScenario({
  name: 'silent-node',
  async install(cluster) {
    await createNamespace(cluster, 'edge');
    await cluster.kubelet.addNode('edge-1');
    await Promise.all([runPod(cluster, stranded), runPod(cluster, elsewhere)]);
  },
  async trigger(cluster) {
    cluster.kubelet.silence('edge-1');
    await cluster.delete(stranded);
    await cluster.waitCondition(node('edge-1'), 'Ready', 'Unknown');
  },
  expected: [{ code: 'node-unreachable', objects: [stranded], mentions: ['edge-1'] }],
  twins: [elsewhere],
  targets: [stranded],
  clearsAt: 'data-loss',
});
