export const microTime = () => new Date().toISOString().replace('Z', '000Z');

export const lease = (namespace, name, holderIdentity, leaseDurationSeconds = 15) => ({
  apiVersion: 'coordination.k8s.io/v1',
  kind: 'Lease',
  metadata: { name, namespace },
  spec: { holderIdentity, leaseDurationSeconds, acquireTime: microTime(), renewTime: microTime() },
});

export const hasExpired = ({ spec }) =>
  Date.now() > Date.parse(spec.renewTime) + (spec.leaseDurationSeconds + 1) * 1000;
