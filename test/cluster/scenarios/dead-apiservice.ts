import { configMap, createNamespace, manifest, namespace } from '../manifests/core.ts';
import { sampleProject } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

const group = 'metrics.k8s.io';
const apiService = manifest('apiregistration.k8s.io/v1', 'APIService', undefined, `v1beta1.${group}`, {
  spec: {
    group,
    version: 'v1beta1',
    groupPriorityMinimum: 100,
    versionPriority: 100,
    insecureSkipTLSVerify: true,
    service: { namespace: 'kube-system', name: 'metrics-server' },
  },
});
const preview = namespace('preview-42');

/**
 * An aggregated API has lost its backend. This blocks every namespace deletion, so the scenario needs its own
 * cluster.
 */
export const deadApiService = defineScenario({
  name: 'dead-apiservice',
  shareable: false,
  sibling: sampleProject('previews', 'Preview').sibling('Preview'),
  parts: { apiService, namespace: preview },
  async install(cluster) {
    await createNamespace(cluster, 'preview-42');
    await cluster.apply(configMap('preview-42', 'settings'));
  },
  async trigger(cluster) {
    await cluster.apply(apiService);
    await cluster.waitCondition(apiService, 'Available', 'False');
    await until('discovery to fail', () =>
      cluster.request('GET', `/apis/${group}/v1beta1`).catch((error) => error.code === 503),
    );
    await cluster.delete(preview);
    await cluster.waitCondition(preview, 'NamespaceDeletionDiscoveryFailure');
  },
  expected: [
    {
      code: 'apiservice-unavailable',
      confidence: 'confirmed',
      objects: [preview],
      mentions: [`v1beta1.${group}`],
    },
  ],
  targets: [preview],
  clearsAt: 'skip-cleanup',
});
