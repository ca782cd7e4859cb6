import { expect, test } from 'vitest';
import { addedBy, object, terminating } from '../snapshot/build.ts';
import { anything, diagnoseAndPlan, operator, widgetSnapshot } from './builders.ts';

test('a GitOps tool that applies a manifest is not the controller of a finalizer in that manifest', () => {
  const applied = { ...addedBy('kustomize-controller', 'backup.example.com/protect'), operation: 'Apply' };
  applied.fieldsV1['f:data'] = {};
  const map = terminating(object('v1', 'ConfigMap', 'shop/settings'), ['backup.example.com/protect'], {
    managedFields: [applied],
  });
  const syncer = operator('flux-system/kustomize-controller', anything, { program: 'kustomize-controller' });
  expect(diagnoseAndPlan(widgetSnapshot([map, syncer])).causes).toMatchObject([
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
  expect(diagnoseAndPlan(widgetSnapshot([map, installer])).causes).toMatchObject([
    { code: 'controller-missing', confidence: 'possible' },
  ]);
});
