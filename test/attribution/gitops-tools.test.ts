import { expect, test } from 'vitest';
import { planFor } from '../../src/plan/plan.ts';
import * as harbour from '../plan/harbour.ts';
import { addedBy, diagnosisOf, object, rule, terminating } from '../snapshot/build.ts';
import { anything, counted, edit, judge, manages, operator, sceneOf, widget } from './parts.ts';

const gears = rule('core.acme.io', ['gears', 'gears/status'], ['get', 'list', 'watch', 'update']);
const helm = (name) => ({ 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': 'ops' });
test('a retired operator is not scaled up while its successor runs', () => {
  const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'gears.core.acme.io', {
    metadata: { annotations: helm('acme') },
  });
  const next = edit(
    operator('ops/acme-operator', [gears, rule('acme.io', ['*'], ['*'])], { age: 3000 }),
    'Deployment',
    (each) => {
      each.metadata.annotations = helm('acme');
    },
  );
  const scene = sceneOf(
    [widget({ by: 'manager' }), operator('ops/old', manages, { replicas: 0 }), next, crd],
    counted(2),
  );
  scene.objects.find(({ name }) => name === 'widgets.acme.io').annotations = helm('widgets');
  const { steps } = planFor(diagnosisOf(scene), { ...harbour.policy, maxRisk: 'repair' });
  expect(steps).toEqual([]);
});

test('a GitOps tool that applies a manifest is not the controller of a finalizer in that manifest', () => {
  const applied = { ...addedBy('kustomize-controller', 'backup.example.com/protect'), operation: 'Apply' };
  applied.fieldsV1['f:data'] = {};
  const map = terminating(object('v1', 'ConfigMap', 'shop/settings'), ['backup.example.com/protect'], {
    managedFields: [applied],
  });
  const syncer = operator('flux-system/kustomize-controller', anything, { program: 'kustomize-controller' });
  expect(judge(sceneOf([map, syncer])).causes).toMatchObject([
    { code: 'controller-missing', confidence: 'possible' },
  ]);
});

test("a Helm installer is not the controller of a chart's finalizer, even on an object with no spec", () => {
  const applied = { ...addedBy('helm-controller', 'backup.example.com/protect'), operation: 'Apply' };
  applied.fieldsV1['f:metadata']['f:annotations'] = { 'f:meta.helm.sh/release-name': {} };
  const map = terminating(object('v1', 'ConfigMap', 'shop/ledger'), ['backup.example.com/protect'], {
    managedFields: [applied],
  });
  const installer = operator('flux-system/helm-controller', anything, { program: 'helm-controller' });
  expect(judge(sceneOf([map, installer])).causes).toMatchObject([
    { code: 'controller-missing', confidence: 'possible' },
  ]);
});
