import { customType } from './custom-type.ts';

const annotations = { 'api-approved.kubernetes.io': 'unapproved, a stand-in for tests' };

/** As in the real CRDs, `spec.source` has exactly one of two fields, and never changes. */
function snapshotApi(kind, scope, [first, second]) {
  const type = customType('snapshot.storage.k8s.io', kind, { scope, annotations });
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const source = {
    type: 'object',
    properties: { [first]: { type: 'string' }, [second]: { type: 'string' } },
    'x-kubernetes-validations': [
      { rule: `has(self.${first}) != has(self.${second})` },
      { rule: 'self == oldSelf' },
    ],
  };
  const spec = { ...open, required: ['source'], properties: { source } };
  type.crd.spec.versions[0].schema = {
    openAPIV3Schema: { type: 'object', properties: { spec, status: open } },
  };
  return type;
}

export const volumeSnapshots = snapshotApi('VolumeSnapshot', 'Namespaced', [
  'persistentVolumeClaimName',
  'volumeSnapshotContentName',
]);
export const snapshotContents = snapshotApi('VolumeSnapshotContent', 'Cluster', [
  'volumeHandle',
  'snapshotHandle',
]);
