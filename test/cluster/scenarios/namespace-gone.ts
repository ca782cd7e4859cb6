import { objectPath } from '../api/ref.ts';
import { createNamespace, namespace } from '../manifests/core.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('sites', 'Site', { elects: false });
const forced = namespace('campaign');
const site = project.type.named('landing', 'campaign', { spec: { drainSeconds: 15 } });
const slow = project.object('blog', slowly);

/** Someone force-deleted the namespace during a cleanup. The operator can no longer update the remaining object. */
export const namespaceGone = defineScenario({
  name: 'namespace-gone',
  crds: project.crds,
  async install(cluster) {
    await createNamespace(cluster, 'campaign');
    await project.install(cluster, site, slow);
  },
  async trigger(cluster) {
    await cluster.delete(slow);
    await cluster.delete(forced);
    await cluster.waitTerminating(site);
    const { metadata, ...terminating } = await cluster.get(forced);
    const emptied = {
      ...terminating,
      metadata: { ...metadata, resourceVersion: undefined },
      spec: { finalizers: [] },
    };
    await cluster.request('PUT', objectPath(forced, 'finalize'), emptied);
    await cluster.waitGone(forced);
    await project.operator.logged(cluster, 'namespaces', 'not found');
  },
  expected: [{ code: 'namespace-gone', confidence: 'confirmed', objects: [site], mentions: ['campaign'] }],
  twins: [slow],
  targets: [site],
  clearsAt: 'skip-cleanup',
});
