import { configMap, createNamespace, namespace, pod } from '../manifests/core.ts';
import { runSlowPod, slowPod } from '../manifests/slow-pod.ts';
import { createManaged, defineOperator } from '../operator/operator.ts';
import { defineScenario } from '../scenario.ts';

const batch = namespace('batch');
const worker = pod('batch', 'worker');
const finalizer = 'usage.example.org/record-usage';
const meter = defineOperator({
  namespace: 'usage-system',
  name: 'usage-meter',
  manager: 'usage-meter',
  controllers: [{ type: worker, finalizer, namespace: 'batch' }],
});
// This namespace has the same conditions, but its pod has no finalizer and is within its grace period.
const nightly = namespace('batch-nightly');
const finishing = slowPod('batch-nightly', 'worker');

/** Pods are deleted first. While one remains nothing else is touched, and every condition looks healthy. */
export const namespaceHeldByPod = defineScenario({
  name: 'namespace-held-by-pod',
  minVersion: 33,
  async install(cluster) {
    await Promise.all([meter.install(cluster), createNamespace(cluster, 'batch')]);
    await cluster.apply(configMap('batch', 'settings'));
    await createManaged(cluster, [worker]);
    await createNamespace(cluster, 'batch-nightly');
    await runSlowPod(cluster, finishing);
  },
  async trigger(cluster) {
    await meter.uninstall(cluster, []);
    await cluster.delete(batch);
    await cluster.delete(nightly);
    await cluster.waitTerminating(finishing);
    await cluster.waitFor(worker, ({ metadata }) => metadata.deletionGracePeriodSeconds === 0);
    await meter.silent(cluster);
  },
  expected: [{ code: 'controller-missing', objects: [batch, worker], mentions: [finalizer] }],
  twins: [nightly, finishing],
  targets: [batch],
  clearsAt: 'skip-cleanup',
});
