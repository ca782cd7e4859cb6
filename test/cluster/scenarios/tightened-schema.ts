import { openSchema } from '../manifests/custom-type.ts';
import { sampleProject, slowly } from '../operator/sample.ts';
import { admissionShows } from '../operator/webhook.ts';
import { defineScenario } from '../scenario.ts';

const project = sampleProject('caches', 'Cache', { elects: false });
const cache = project.object('sessions');
const valid = project.object('pages', { ...slowly, tier: 'gold' });

// Ratcheting forgives an unchanged field, but not a rule at the root, since the metadata changes.
const tightened = {
  ...openSchema,
  properties: {
    ...openSchema.properties,
    spec: { ...openSchema.properties.spec, properties: { tier: { type: 'string' } } },
  },
  'x-kubernetes-validations': [{ rule: 'has(self.spec.tier)', message: 'spec.tier is required' }],
};

/** An upgraded CRD no longer accepts an old object, not even to remove its finalizer. */
export const tightenedSchema = defineScenario({
  name: 'tightened-schema',
  crds: project.crds,
  async install(cluster) {
    await project.install(cluster, cache, valid);
    const path = '/spec/versions/0/schema/openAPIV3Schema';
    await cluster.patch(project.type.crd, [{ op: 'replace', path, value: tightened }]);
    await admissionShows(cluster, cache, 'spec.tier is required');
  },
  async trigger(cluster) {
    await cluster.delete(cache);
    await cluster.delete(valid);
    await project.operator.logged(cluster, 'is invalid');
  },
  expected: [
    {
      code: 'admission-denied',
      confidence: 'confirmed',
      objects: [cache],
      mentions: ['spec.tier is required'],
    },
  ],
  twins: [valid],
  targets: [cache],
});
