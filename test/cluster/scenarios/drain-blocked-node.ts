import { manifest, pod, runPod } from '../manifests/core.ts';
import { node } from '../node/heartbeat.ts';
import { drainNode, drainRules, runUnevictable } from '../operator/node-drain.ts';
import { defineOperator } from '../operator/operator.ts';
import { defineScenario } from '../scenario.ts';

const labels = { 'karpenter.sh/nodepool': 'default' };
const [blocked, draining, contested] = [node('spot-1'), node('spot-2'), node('spot-3')];
const image = 'registry.example/quorum/compactor:v1';
const compactor = pod('quorum', 'compactor', {
  image,
  nodeName: 'spot-2',
  terminationGracePeriodSeconds: 7000,
});
const relay = pod('quorum', 'relay', { nodeName: 'spot-3' });
relay.metadata.labels = { app: 'relay' };
// Either alone would allow the eviction.
const lenient = ['by-team', 'by-platform'].map((name) =>
  manifest('policy/v1', 'PodDisruptionBudget', 'quorum', name, {
    spec: { minAvailable: 0, selector: { matchLabels: relay.metadata.labels } },
  }),
);
const karpenter = defineOperator({
  namespace: 'karpenter',
  name: 'karpenter',
  manager: 'karpenter',
  leaseName: 'karpenter-leader-election',
  extraRules: drainRules,
  controllers: [
    {
      type: blocked,
      finalizer: 'karpenter.sh/termination',
      covers: ({ metadata }) => metadata.labels?.['karpenter.sh/nodepool'],
      cleanup: ({ metadata }, { api }) => drainNode(api, metadata.name),
      reports: ['log', 'event'],
    },
  ],
});

/** One drain is blocked by a PodDisruptionBudget, and another by two that overlap. The twin's drain is only slow. */
export const drainBlockedNode = defineScenario({
  name: 'drain-blocked-node',
  async install(cluster) {
    cluster.kubelet.images.set(image, { ignoresSigterm: true });
    for (const name of ['spot-1', 'spot-2', 'spot-3']) await cluster.kubelet.addNode(name, { labels });
    await Promise.all([karpenter.install(cluster), runUnevictable(cluster, 'quorum', 'zookeeper', 'spot-1')]);
    await runPod(cluster, compactor);
    await runPod(cluster, relay);
    await cluster.apply(lenient);
    for (const managed of [blocked, draining, contested])
      await cluster.waitFor(managed, ({ metadata }) => metadata.finalizers);
  },
  async trigger(cluster) {
    await cluster.delete(blocked);
    await cluster.delete(draining);
    await cluster.delete(contested);
    await karpenter.logged(cluster, 'disruption budget');
    await karpenter.logged(cluster, 'more than one PodDisruptionBudget');
    await cluster.waitTerminating(compactor);
  },
  expected: [
    { code: 'drain-blocked', objects: [blocked], mentions: ['zookeeper-budget'] },
    { code: 'drain-blocked', objects: [contested], mentions: ['by-team', 'by-platform'] },
  ],
  twins: [draining, compactor],
  targets: [blocked],
});
