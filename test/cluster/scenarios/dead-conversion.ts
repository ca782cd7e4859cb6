import { createNamespace, namespace } from '../manifests/core.ts';
import { customType } from '../manifests/custom-type.ts';
import { webhookBackend } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';
import { until } from '../wait.ts';

const type = customType('workflows.example.com', 'Workflow', { version: 'v1alpha1' });
const [stored] = type.crd.spec.versions;
type.crd.spec.versions.push({ ...stored, name: 'v1', storage: false });

const backend = webhookBackend('workflows-system', 'conversion', ({ objects, desiredAPIVersion }) => ({
  result: { status: 'Success' },
  convertedObjects: objects.map((object) => ({ ...object, apiVersion: desiredAPIVersion })),
}));
const workflow = type.named('nightly', 'etl');
const elsewhere = type.named('hourly', 'etl-staging');
const preferred = { ...workflow, apiVersion: `${type.group}/v1` };

/** The namespace controller asks for the preferred version, which needs a conversion webhook that was uninstalled. */
export const deadConversion = defineScenario({
  name: 'dead-conversion',
  crds: [type.crd],
  parts: { crd: type.crd, object: workflow },
  async install(cluster) {
    const [clientConfig] = await Promise.all([
      backend.install(cluster),
      createNamespace(cluster, 'etl'),
      createNamespace(cluster, 'etl-staging'),
    ]);
    const webhook = { clientConfig, conversionReviewVersions: ['v1'] };
    await cluster.patch(type.crd, { spec: { conversion: { strategy: 'Webhook', webhook } } });
    await cluster.apply(workflow, elsewhere);
  },
  async trigger(cluster) {
    await backend.uninstall(cluster);
    await until('conversion to fail', () =>
      cluster.get(preferred).then(
        () => false,
        (error) => error.message.includes('conversion webhook'),
      ),
    );
    await cluster.delete(namespace('etl'));
    await cluster.waitCondition(namespace('etl'), 'NamespaceDeletionContentFailure');
  },
  expected: [
    { code: 'conversion-unavailable', objects: [namespace('etl')], mentions: [type.crd.metadata.name] },
  ],
  twins: [elsewhere, namespace('etl-staging')],
  targets: [namespace('etl')],
  clearsAt: 'skip-cleanup',
});
