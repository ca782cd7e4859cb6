import { ref } from '../api/ref.ts';
import { customType } from '../manifests/custom-type.ts';
import { drainNode, drainRules, runUnevictable } from '../operator/node-drain.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('capi', 'Machine', {
  type: customType('cluster.x-k8s.io', 'Machine', { version: 'v1beta1' }),
  name: 'capi-controller-manager',
  finalizer: 'machine.cluster.x-k8s.io',
  logShape: 'klog-keyed',
  extraRules: drainRules,
  controller: {
    cleanup: ({ status }, { api }) => drainNode(api, status.nodeRef.name),
    reports: ['log', 'condition'],
  },
});
const machine = project.object('md-0-x2k8q');
const kept = project.object('md-0-p7w4z');

/** A Machine waits for the drain of the live Node in its `status.nodeRef`. */
export const drainBlockedMachine = defineScenario({
  name: 'drain-blocked-machine',
  crds: project.crds,
  async install(cluster) {
    const node = await cluster.kubelet.addNode('pool-1');
    await Promise.all([
      project.install(cluster, machine, kept),
      runUnevictable(cluster, 'checkout', 'cart', 'pool-1'),
    ]);
    await cluster.patch(machine, { status: { nodeRef: ref(node) } }, 'status');
  },
  async trigger(cluster) {
    await cluster.delete(machine);
    await cluster.waitCondition(machine, 'Ready', 'False');
  },
  expected: [{ code: 'drain-blocked', objects: [machine], mentions: ['cart-budget'] }],
  twins: [kept],
  targets: [machine],
});
