import { createNamespace, pod, runPod } from '../manifests/core.ts';
import { lease } from '../manifests/lease.ts';
import { runSlowPod, slowPod } from '../manifests/slow-pod.ts';
import { node } from '../node/heartbeat.ts';
import { defineScenario } from '../scenario.ts';

const image = 'registry.example/kiosk/till:v1';
const till = pod('kiosk', 'till', { image, nodeName: 'kiosk-1', terminationGracePeriodSeconds: 1 });
const healthy = slowPod('kiosk', 'display', { nodeName: 'worker-1' });
const state = {};

/** The container runtime has stopped. The kubelet still renews its Lease, and reports the node as NotReady. */
export const runtimeStopped = defineScenario({
  name: 'runtime-stopped',
  async install(cluster) {
    state.notReady = undefined;
    cluster.kubelet.images.set(image, {
      stopError: () => 'error killing pod: dial unix /run/crio/crio.sock: connect: no such file or directory',
    });
    await Promise.all([createNamespace(cluster, 'kiosk'), cluster.kubelet.addNode('kiosk-1', {}, state)]);
    await Promise.all([runPod(cluster, till), runSlowPod(cluster, healthy)]);
  },
  async trigger(cluster) {
    state.notReady = 'container runtime is down';
    await Promise.all([till, healthy].map((each) => cluster.delete(each)));
    await cluster.waitCondition(node('kiosk-1'), 'Ready', 'False');
    await cluster.waitFor(till, ({ metadata }) => Date.now() > Date.parse(metadata.deletionTimestamp) + 1000);
  },
  expected: [
    {
      code: 'kubelet-error',
      confidence: 'confirmed',
      objects: [till],
      mentions: ['container runtime is down'],
    },
  ],
  twins: [healthy],
  targets: [till],
  clearsAt: 'data-loss',
});

const gauge = pod('buoy', 'gauge', { nodeName: 'buoy-1', terminationGracePeriodSeconds: 1 });
const sibling = slowPod('buoy', 'gauge-2', { nodeName: 'worker-1' });

/** The kubelet has missed its renewals, and the node controller needs some seconds more to notice. */
export const kubeletJustStopped = defineScenario({
  name: 'kubelet-just-stopped',
  async install(cluster) {
    await Promise.all([
      createNamespace(cluster, 'buoy'),
      cluster.kubelet.addNode('buoy-1', {}, { leaseSeconds: 12 }),
    ]);
    await Promise.all([runPod(cluster, gauge), runSlowPod(cluster, sibling)]);
  },
  async trigger(cluster) {
    cluster.kubelet.silence('buoy-1');
    await Promise.all([gauge, sibling].map((each) => cluster.delete(each)));
    await cluster.waitFor(
      lease('kube-node-lease', 'buoy-1'),
      ({ spec }) => Date.now() > Date.parse(spec.renewTime) + 8000,
    );
  },
  expected: [{ code: 'node-unreachable', objects: [gauge], mentions: ['buoy-1'] }],
  twins: [sibling],
  targets: [gauge],
});
