import { ownerReference } from '../api/ref.ts';
import { pod, withMetadata } from '../manifests/core.ts';
import { read, rule } from '../manifests/rbac.ts';
import { runSlowPod, slowPod } from '../manifests/slow-pod.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

const namespace = 'runners';
const image = 'registry.example/runners/runner:v1';
const podType = { apiVersion: 'v1', kind: 'Pod' };
const runnersIn = async (api) =>
  (await api.list(podType, { namespace })).filter(({ metadata }) => metadata.name.startsWith('linux-'));

// The bug: the operator never checks the pool's deletionTimestamp.
async function background({ api, log }) {
  const owner = await api.get(pool);
  const pods = await runnersIn(api);
  if (!owner || pods.some(({ metadata }) => !metadata.deletionTimestamp)) return;
  const metadata = { generateName: 'linux-', ownerReferences: [ownerReference(owner, { controller: true })] };
  // Each pod is still stopping when the next arrives, so the garbage collector never finds the pool empty.
  const spec = { image, nodeName: 'worker-1', terminationGracePeriodSeconds: 15 };
  const created = await api.create(pod(namespace, undefined, { metadata, ...spec }));
  log({ object: owner, message: `Created runner pod ${created.metadata.name}` });
}

const project = sampleProject(namespace, 'RunnerPool', {
  controller: { finalizer: undefined },
  extraRules: [rule(podType, [...read, 'create', 'delete'])],
  background,
});
const pool = project.object('linux');
// This pool waits for a pod too, but nothing replaces it.
const retired = project.object('windows');
const lastRunner = slowPod(namespace, 'windows-0');

/** An operator recreates each dependent that a foreground deletion deletes. */
export const recreateLoop = defineScenario({
  name: 'recreate-loop',
  crds: project.crds,
  async install(cluster) {
    cluster.kubelet.images.set(image, { ignoresSigterm: true });
    await project.install(cluster);
    const ownerReferences = [ownerReference(await cluster.apply(retired), { controller: true })];
    await runSlowPod(cluster, withMetadata(lastRunner, { ownerReferences }));
    await cluster.apply(pool);
    await until('a runner', async () =>
      (await runnersIn(cluster)).some(({ status }) => status.phase === 'Running'),
    );
  },
  async trigger(cluster) {
    await cluster.delete(pool, { propagationPolicy: 'Foreground' });
    const { deletionTimestamp } = (await cluster.get(pool)).metadata;
    await until('a replacement pod to be deleted and replaced again', async () => {
      const pods = await runnersIn(cluster);
      return pods.filter(({ metadata }) => metadata.creationTimestamp >= deletionTimestamp).length >= 2;
    });
    await cluster.delete(retired, { propagationPolicy: 'Foreground' });
    await cluster.waitTerminating(lastRunner);
  },
  expected: [{ code: 'recreate-loop', objects: [pool], mentions: ['Pod'] }],
  twins: [retired, lastRunner],
  targets: [pool],
});
