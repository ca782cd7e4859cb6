import { expect, test } from 'vitest';
import { under } from '../plan/harbour.ts';
import { diagnosisOf, object, snapshotOf, terminating } from '../snapshot/build.ts';

const deployment = object('apps/v1', 'Deployment', 'shop/web');

test.each([
  ['Deployment web', under(deployment)],
  ['ReplicaSet web-7c', {}],
])('the fix that deletes a pod that uses a PVC warns that %s will recreate it', (name, metadata) => {
  const replicaSet = object('apps/v1', 'ReplicaSet', 'shop/web-7c', { metadata });
  const pod = object('v1', 'Pod', 'shop/web-7c-a', {
    metadata: under(replicaSet),
    spec: { nodeName: 'node', volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] },
    status: { phase: 'Running' },
  });
  const claim = terminating(object('v1', 'PersistentVolumeClaim', 'shop/data'), [
    'kubernetes.io/pvc-protection',
  ]);
  const [{ remedies }] = diagnosisOf(snapshotOf([deployment, replicaSet, pod, claim])).report.causes;
  expect(remedies.at(-1).summary).toContain(`${name} will recreate the Pod`);
});
